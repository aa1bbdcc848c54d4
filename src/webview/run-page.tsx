import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Activity } from './activity.tsx';
import { Chart } from './chart.tsx';
import { Button, Header, List, ToneIcon } from './controls.tsx';
import { ask, tell } from './host.ts';
import type { Meter, RunPage } from './protocol.ts';

const NEARLY_USED_UP = 0.8;
const COPIED_MS = 2000;

export function Run({ page }: { page: RunPage }): VNode {
  const { bars, meters, tasks, activity, notes, plan } = page;
  return (
    <>
      <Header page={page} />
      {bars.length > 0 && (
        <section>
          <h2>Failures per Attempt</h2>
          <Chart bars={bars} />
        </section>
      )}
      <section>
        <h2>Budget</h2>
        <div class="meters">{meters.map(drawMeter)}</div>
      </section>
      {activity && (
        <section class="steady">
          <h2>Agent Activity</h2>
          <Activity log={activity} working />
        </section>
      )}
      {tasks.length > 0 && (
        <section>
          <h2>Tasks</h2>
          <ul class="tasks">{tasks.map(drawTask)}</ul>
        </section>
      )}
      <Handover page={page} />
      {notes.length > 0 && (
        <section>
          <h2>Your Notes</h2>
          <List items={notes} />
        </section>
      )}
      <section>
        <h2>Set-up</h2>
        <dl>{plan.flatMap(([label, value]) => [<dt class="quiet">{label}</dt>, <dd>{value}</dd>])}</dl>
      </section>
    </>
  );
}

function drawMeter({ label, text, share }: Meter): VNode {
  return (
    <div key={label} class="meter">
      <span>{label}</span>
      <span class="quiet">{text}</span>
      {share === null ? (
        <div class="track unknown" />
      ) : (
        <div
          class="track"
          role="meter"
          aria-label={label}
          aria-valuenow={Math.round(share * 100)}
          aria-valuetext={text}
        >
          <div class={share >= NEARLY_USED_UP ? 'used warning' : 'used'} style={{ '--share': share }} />
        </div>
      )}
    </div>
  );
}

function drawTask({ title, status, tone, attempt }: RunPage['tasks'][number]): VNode {
  return (
    <li>
      <ToneIcon tone={tone} />
      <span>
        {attempt ? <Button look="link" label={title} onClick={() => tell('go', { attempt })} /> : title}{' '}
        <span class="quiet">{status}</span>
      </span>
    </li>
  );
}

function Handover({ page }: { page: RunPage }): VNode {
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await ask('copyHandover', {});
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  }
  return (
    <section>
      <div class="heading">
        <h2>Hand-over</h2>
        <Button
          look="link"
          icon={copied ? 'check' : 'copy'}
          label={copied ? 'Copied' : 'Copy as Markdown'}
          onClick={() => void copy()}
        />
      </div>
      {page.handover.map(({ title, items }) => (
        <div key={title}>
          <h3>{title}</h3>
          <List items={items} />
        </div>
      ))}
      {page.handover.length === 0 && <p class="quiet">Nothing is done or failing so far.</p>}
    </section>
  );
}
