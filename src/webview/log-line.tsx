import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { tell } from './host.ts';
import { type Piece, piecesOf } from './spans.ts';

/** A line of a log, in colour, with its file locations as links and `query` marked. */
export function LogLine({ text, query }: { text: string; query?: string }): VNode {
  return useMemo(() => <div class="line">{piecesOf(text, query).map(drawPiece)}</div>, [text, query]);
}

function drawPiece({ location, spans }: Piece): VNode | VNode[] {
  const drawn = spans.map(({ text, classes, found }) =>
    found ? <mark>{text}</mark> : <span class={classes}>{text}</span>,
  );
  if (!location) return drawn;
  const open = (): void => tell('openFile', location);
  return (
    <a role="link" tabIndex={0} onClick={open} onKeyDown={({ key }) => key === 'Enter' && open()}>
      {drawn}
    </a>
  );
}
