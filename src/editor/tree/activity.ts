import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { logFolder } from '../../engine/places.ts';
import { parseActivityLine } from '../../lane/activity-log.ts';
import { activityLog } from '../../run/queries.ts';
import { oneLine } from '../../text.ts';
import type { RunView } from '../folder-runs.ts';

const TAIL_BYTES = 4096;
const VERBS = { say: '', notice: '', read: 'Reading ', edit: 'Editing ', run: 'Running ', tool: 'Using ' };

/** The last thing that a working agent said or did. It comes from the log, so that any process may run the run. */
export async function latestActivity({ workspace, run }: RunView): Promise<string | undefined> {
  const attempt = run.attempts.at(-1);
  if (!attempt || attempt.call) return undefined;

  const tail = await readTail(join(logFolder(workspace, run.id), activityLog(attempt.number))).catch(
    () => '',
  );
  const latest = tail
    .split('\n')
    .filter(Boolean)
    .map(parseActivityLine)
    .findLast(({ text }) => text.trim());
  return latest && oneLine(VERBS[latest.kind] + latest.text, 200);
}

async function readTail(path: string): Promise<string> {
  const file = await open(path);
  try {
    const position = Math.max((await file.stat()).size - TAIL_BYTES, 0);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(TAIL_BYTES), { position });
    return buffer.toString('utf8', 0, bytesRead);
  } finally {
    await file.close();
  }
}
