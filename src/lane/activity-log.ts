import type { Activity } from '../agents/types.ts';
import { openLog } from '../logs/writer.ts';

/** An agent's output is not slowed down for the disk, so what cannot be written in time is dropped. */
const MAX_PENDING_CHARACTERS = 8 << 20;
const LINE = /^(say|read|edit|run|tool|notice): (.*)$/s;

export interface ActivityLog {
  write(activity: Activity): void;
  close(): Promise<void>;
}

/** What the agent says and does, as plain lines such as `edit: src/cart.js`. */
export async function openActivityLog(file: string): Promise<ActivityLog> {
  const log = await openLog(file);
  let pending = '';
  let dropped = 0;
  let writing: Promise<void> | null = null;
  let failure: unknown;

  async function drain(): Promise<void> {
    while (pending) {
      const lines = pending + (dropped ? `notice: ${dropped} entries came too fast to keep\n` : '');
      pending = '';
      dropped = 0;
      await log.write(lines).catch((error: unknown) => (failure = error));
    }
    writing = null;
  }

  return {
    write({ kind, text }) {
      if (pending.length > MAX_PENDING_CHARACTERS) {
        dropped++;
        return;
      }
      pending += `${kind}: ${text.trimEnd().replace(/\r?\n/g, `\n${kind}: `)}\n`;
      writing ??= drain();
    },
    async close() {
      await writing;
      await log.close();
      if (failure) throw failure;
    },
  };
}

export function parseActivityLine(line: string): Activity {
  const [, kind = 'notice', text = line] = LINE.exec(line) ?? [];
  return { kind: kind as Activity['kind'], text };
}
