import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button, Icon } from './controls.tsx';
import { ask, tell } from './host.ts';
import { LogLine } from './log-line.tsx';
import type { Excerpt } from './protocol.ts';

const POLL_MS = 200;
const ICONS: Record<string, string> = {
  say: 'comment',
  read: 'eye',
  edit: 'edit',
  run: 'terminal',
  tool: 'tools',
  notice: 'info',
};

/** The end of what the agent said and did. It follows new lines, and stands still while scrolled up. */
export function Activity({ log, working, query }: { log: string; working: boolean; query?: string }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  const tail = useTail(log, working, following);
  useLayoutEffect(() => {
    if (following) box.current!.scrollTop = box.current!.scrollHeight;
  }, [tail, following]);

  const entries = (tail?.lines ?? []).map(({ text, startByte }) => {
    const [, kind = 'notice', said = text] = /^(\w+):(?: |$)(.*)/s.exec(text) ?? [];
    return { kind, said, startByte };
  });
  return (
    <>
      <div
        class="log activity"
        ref={box}
        role="log"
        aria-live="off"
        aria-label="Agent activity"
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
          setFollowing(scrollHeight - scrollTop - clientHeight < 4)
        }
      >
        {entries.map(({ kind, said, startByte }, index) => (
          <div key={startByte} class={`entry ${kind}`}>
            <span title={kind}>
              {(kind !== 'say' || entries[index - 1]?.kind !== 'say') && (
                <Icon name={ICONS[kind] ?? 'info'} />
              )}
            </span>
            <LogLine text={said} query={query} />
          </div>
        ))}
        {entries.length === 0 && (
          <span class="quiet">{working ? 'Waiting for the agent…' : 'No output.'}</span>
        )}
      </div>
      <div class="links">
        <Button
          look="link"
          icon="go-to-file"
          label="Open Agent Log"
          onClick={() => tell('openLog', { log })}
        />
        {working && !following && (
          <Button look="link" icon="arrow-down" label="Follow" onClick={() => setFollowing(true)} />
        )}
      </div>
    </>
  );
}

function useTail(log: string, working: boolean, following: boolean): Excerpt | undefined {
  const [tail, setTail] = useState<Excerpt>();
  useEffect(() => {
    let current = following;
    void (async () => {
      for (let knownBytes: number | undefined; current;) {
        const grown: Excerpt | null = await ask('tail', { log, knownBytes }).catch(() => null);
        if (grown && current) setTail(grown);
        if (!working) return;
        knownBytes = grown?.endByte ?? knownBytes;
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      }
    })();
    return () => void (current = false);
  }, [log, working, following]);
  return tail;
}
