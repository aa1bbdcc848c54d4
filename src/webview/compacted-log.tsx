import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { useAnswer } from './answer.ts';
import { Button } from './controls.tsx';
import { ask, tell, useSaved } from './host.ts';
import { LogLine } from './log-line.tsx';
import { type Excerpt, type Gap, LOG_PAGE, type Stretch, type VerdictView } from './protocol.ts';

type Side = 'start' | 'end';

export function CompactedLog({ verdict, query }: { verdict: VerdictView; query: string }): VNode | null {
  const { lines, gaps, log } = verdict;
  if (lines.length === 0) return null;
  const gapBefore = (index: number): VNode | undefined => {
    const gap = gaps.find(({ before }) => before === index);
    return gap && log ? <Omitted log={log} gap={gap} query={query} /> : undefined;
  };
  return (
    <div class="log" role="group" aria-label={`Compacted log of ${verdict.name}`}>
      {lines.map((text, index) => (
        <>
          {gapBefore(index)}
          <LogLine text={text} query={query} />
        </>
      ))}
      {gapBefore(lines.length)}
    </div>
  );
}

/** Opens a page at a time, from either side. Only the clicks are saved, and a reload reads the pages again. */
function Omitted({ log, gap, query }: { log: string; gap: Gap; query: string }): VNode {
  const [sides, setSides] = useSaved<Side[]>(`${log} at ${gap.startByte}`, []);
  const pages = useRef<Promise<Excerpt>[]>([]).current;
  const { value = [], error } = useAnswer(() => {
    for (const from of sides.slice(pages.length)) {
      pages.push(Promise.all(pages).then((read) => ask('read', { log, from, ...restOf(gap, read, sides) })));
    }
    return Promise.all(pages);
  }, sides.length);

  const rest = restOf(gap, value, sides);
  const left = Math.max(gap.lines - value.reduce((sum, { lines }) => sum + lines.length, 0), 1);
  const count = `${left.toLocaleString('en')} ${left === 1 ? 'line' : 'lines'}`;
  const isSmall = left <= LOG_PAGE.lines && rest.endByte - rest.startByte <= LOG_PAGE.bytes;
  const more = (side: Side) => () => setSides([...sides, side]);
  const shown = (side: Side): VNode[] =>
    value
      .filter((_, index) => sides[index] === side)
      .sort((a, b) => a.startByte - b.startByte)
      .flatMap(({ lines }) =>
        lines.map(({ text, startByte }) => <LogLine key={startByte} {...{ text, query }} />),
      );

  return (
    <div class="omitted">
      <div>{shown('start')}</div>
      {rest.startByte < rest.endByte && (
        <div class="gap">
          {error ?? (isSmall ? null : `${count} left out`)}
          <Button
            look="link"
            icon={isSmall ? 'unfold' : 'fold-down'}
            label={isSmall ? `Show ${count}` : 'Show first'}
            onClick={more('start')}
          />
          {!isSmall && <Button look="link" icon="fold-up" label="Show last" onClick={more('end')} />}
        </div>
      )}
      <div>{shown('end')}</div>
    </div>
  );
}

function restOf(gap: Gap, pages: Excerpt[], sides: Side[]): Stretch {
  const latest = (side: Side): Excerpt | undefined => pages.findLast((_, index) => sides[index] === side);
  return {
    startByte: latest('start')?.endByte ?? gap.startByte,
    endByte: latest('end')?.startByte ?? gap.endByte,
  };
}

/** The lines of the full log that hold `query`, left out or not. */
export function Matches({ log, query }: { log: string; query: string }): VNode | null {
  const { value, error } = useAnswer(() => ask('search', { log, query }), query);
  if (!value) return error ? <p class="quiet">{error}</p> : null;
  const { lines, more } = value;
  const count = lines.length === 1 ? '1 line matches' : `${lines.length || 'No'} lines match`;
  return (
    <div class="matches">
      <p class="quiet" role="status">
        {more ? `The first ${lines.length} lines that match` : count} in the full log
      </p>
      {lines.length > 0 && (
        <div class="log numbered">
          {lines.map(({ text, number }) => (
            <>
              <button
                class="link"
                title="Open the full log here"
                onClick={() => tell('openLog', { log, line: number })}
              >
                {number}
              </button>
              <LogLine text={text} query={query} />
            </>
          ))}
        </div>
      )}
    </div>
  );
}
