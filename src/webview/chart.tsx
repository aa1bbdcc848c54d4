import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './controls.tsx';
import { tell } from './host.ts';
import type { Bar } from './protocol.ts';

/** Beyond this, bars are too thin for a number each. */
const MOST_LABELLED = 24;

/** Failures per attempt. It is one tab stop, and the arrow keys move between its bars. */
export function Chart({ bars }: { bars: Bar[] }): VNode {
  const [pointed, setPointed] = useState<number>();
  const current = bars[pointed ?? -1] ?? bars.at(-1)!;
  const most = Math.max(1, ...bars.map(({ failures }) => failures ?? 0));
  const dense = bars.length > MOST_LABELLED;

  function move(event: KeyboardEvent): void {
    const at = bars.indexOf(current);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: bars.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    (event.currentTarget as HTMLElement).querySelectorAll('button')[to]?.focus();
  }

  return (
    <figure>
      <div
        class={`chart ${dense ? 'dense' : ''}`}
        role="toolbar"
        aria-label="Failures per attempt"
        onKeyDown={move}
      >
        {bars.map((bar, index) => (
          <button
            key={bar.attempt}
            class={`bar ${bar.tone}`}
            aria-label={bar.label}
            tabIndex={bar === current ? 0 : -1}
            onFocus={() => setPointed(index)}
            onMouseEnter={() => setPointed(index)}
            onMouseLeave={() => setPointed(undefined)}
            onClick={() => tell('go', { attempt: bar.attempt })}
          >
            {!dense && (
              <span class="count">
                {bar.tone === 'passed' ? <Icon name="check" /> : (bar.failures ?? '…')}
              </span>
            )}
            <span class="fill" style={{ '--share': (bar.failures ?? 0) / most }} />
            {!dense && (
              <span class="tick">
                {bar.attempt || 'Start'}
                {bar.best && <Icon name="star-full" />}
              </span>
            )}
          </button>
        ))}
      </div>
      {dense && (
        <div class="axis quiet" aria-hidden="true">
          <span>{bars[0]!.attempt || 'Start'}</span>
          <span>at most {most} failing</span>
          <span>{bars.at(-1)!.attempt}</span>
        </div>
      )}
      <figcaption class="quiet">{current.label}</figcaption>
    </figure>
  );
}
