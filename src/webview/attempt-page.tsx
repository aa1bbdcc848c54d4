import type { VNode } from 'preact';
import { Activity } from './activity.tsx';
import { useAnswer } from './answer.ts';
import { CompactedLog, Matches } from './compacted-log.tsx';
import { Button, Fold, Header, Icon, ToneIcon } from './controls.tsx';
import { ask, tell, useSaved } from './host.ts';
import type { AttemptPage, Checks, VerdictView } from './protocol.ts';

export const verdictId = (name: string, recheck: boolean): string =>
  `${recheck ? 'recheck' : 'check'} ${name}`;

export function Attempt({ page }: { page: AttemptPage }): VNode {
  const [query, setQuery] = useSaved('query', '');
  const { agent, checks } = page;
  return (
    <>
      <Toolbar page={page} query={query} onSearch={setQuery} />
      <Header page={page} facts={page.facts} />
      {checks.map((each) => (
        <Verification key={each.title} checks={each} query={query} />
      ))}
      {agent && (
        <section key="agent">
          <Fold id="activity" summary={<h2>Agent Activity</h2>} open>
            {query && <Matches log={agent.activity} query={query} />}
            <Activity log={agent.activity} working={agent.working} query={query} />
          </Fold>
          <Fold id="prompt" summary={<h2>Prompt</h2>} open={false}>
            <Prompt log={agent.prompt} />
          </Fold>
        </section>
      )}
    </>
  );
}

interface ToolbarProps {
  page: AttemptPage;
  query: string;
  onSearch: (query: string) => void;
}

function Toolbar({ page, query, onSearch }: ToolbarProps): VNode {
  const attempt = page.place.attempt!;
  const step = (by: number) => () => tell('go', { attempt: attempt + by });
  return (
    <nav>
      <button class="link back" title="Show the whole run" onClick={() => tell('go', {})}>
        <Icon name="graph" />
        <span>{page.runTitle}</span>
      </button>
      <Button
        look="icon"
        icon="chevron-left"
        label="Previous Attempt"
        disabled={attempt === 0}
        onClick={step(-1)}
      />
      <Button
        look="icon"
        icon="chevron-right"
        label="Next Attempt"
        disabled={attempt >= page.lastAttempt}
        onClick={step(1)}
      />
      <input
        type="search"
        placeholder="Search logs"
        aria-label="Search logs"
        maxLength={200}
        value={query}
        onInput={({ currentTarget }) => onSearch(currentTarget.value)}
      />
    </nav>
  );
}

function Verification({ checks, query }: { checks: Checks; query: string }): VNode {
  return (
    <section>
      <h2>{checks.title}</h2>
      {checks.moves.length > 0 && (
        <dl class="moves">
          {checks.moves.map(({ label, names, tone }) => (
            <>
              <dt>
                <Icon name={`circle-filled ${tone}`} />
                {label}
              </dt>
              <dd class="quiet" title={names}>
                {names}
              </dd>
            </>
          ))}
        </dl>
      )}
      {checks.verdicts.map((verdict) => (
        <Verdict key={verdict.name} id={verdictId(verdict.name, checks.recheck)} {...{ verdict, query }} />
      ))}
    </section>
  );
}

function Verdict({ id, verdict, query }: { id: string; verdict: VerdictView; query: string }): VNode {
  const { name, tone, summary, lines, log } = verdict;
  const row = (
    <>
      <ToneIcon tone={tone} />
      <span class="name">{name}</span>
      <span class="quiet">{summary}</span>
    </>
  );
  if (lines.length === 0 && !log) {
    return (
      <div id={id} class="row">
        {row}
      </div>
    );
  }
  return (
    <Fold id={id} summary={row} open={tone !== 'passed' || query !== ''}>
      {log && query && <Matches log={log} query={query} />}
      <CompactedLog verdict={verdict} query={query} />
      {log && (
        <div class="links">
          <Button
            look="link"
            icon="go-to-file"
            label="Open Full Log"
            onClick={() => tell('openLog', { log })}
          />
        </div>
      )}
    </Fold>
  );
}

function Prompt({ log }: { log: string }): VNode {
  const { value, error } = useAnswer(() => ask('text', { log }), log);
  return (
    <>
      <pre class="log prompt">{value ?? error}</pre>
      <div class="links">
        <Button look="link" icon="go-to-file" label="Open Prompt" onClick={() => tell('openLog', { log })} />
      </div>
    </>
  );
}
