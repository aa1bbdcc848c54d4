import { setTimeout as sleep } from 'node:timers/promises';
import { awakeMs } from './clock.ts';
import { listProcesses } from './table.ts';
import type { ProcessRow, Root, Search } from './types.ts';

const GRACE_MS = 1500;
/** A process stuck in the kernel, as on a lost network disk, dies when it wakes and cannot be waited for. */
const GIVE_UP_MS = 10_000;

/**
 * Ends every process that `search` describes, with SIGTERM and then SIGKILL, and resolves when none is left.
 * A process is signalled only straight after a listing has shown it to be a member, never from memory.
 */
export async function endTree(search: Search): Promise<void> {
  const started = awakeMs();
  const met = new Set<string>();
  const outOfReach = new Set<number>();
  for (let pause = 2; awakeMs() - started < GIVE_UP_MS; pause = Math.min(pause * 2, 100)) {
    const rows = await listProcesses(search);
    const living = members(rows, search.roots, met).filter((row) => !outOfReach.has(row.pid));
    if (living.length === 0) return;
    const force = awakeMs() - started > GRACE_MS;
    for (const row of living) {
      if (!force && met.has(keyOf(row))) continue;
      met.add(keyOf(row));
      if (!send(row.pid, force ? 'SIGKILL' : 'SIGTERM')) outOfReach.add(row.pid);
    }
    await sleep(pause);
  }
}

/** Halts every process that `search` describes, and gives the function that lets them go on. */
export async function haltTree(search: Search): Promise<() => void> {
  const halted = new Set<number>();
  // One may start another just before it halts.
  for (let known = -1; known < halted.size;) {
    known = halted.size;
    for (const { pid } of members(await listProcesses(search), search.roots, new Set())) {
      halted.add(pid);
      send(pid, 'SIGSTOP');
    }
  }
  return () => halted.forEach((pid) => send(pid, 'SIGCONT'));
}

/** Those that carry the tag, come from a root or were met before, with their children and groups. Parents first. */
function members(rows: ProcessRow[], roots: Root[], met: Set<string>): ProcessRow[] {
  const others = rows.filter((row) => row.pid !== process.pid);
  const ours = roots.filter((root) => !(root.exited && rows.some((row) => row.pid === root.pid)));
  const found = new Set(
    others.filter((row) => row.tagged || met.has(keyOf(row)) || ours.some((root) => comesFrom(root, row))),
  );
  const ownGroup = rows.find((row) => row.pid === process.pid)?.group;
  for (const member of found) {
    for (const row of others) {
      const isChild = row.parent === member.pid && row.startTime >= member.startTime;
      if (isChild || (row.group === member.group && row.group !== ownGroup)) found.add(row);
    }
  }
  return [...found].sort((a, b) => a.startTime - b.startTime);
}

function comesFrom(root: Root, row: ProcessRow): boolean {
  if (process.platform !== 'win32') return row.group === root.pid;
  return (row.pid === root.pid || row.parent === root.pid) && row.startTime >= root.spawnedAt;
}

function keyOf(row: ProcessRow): string {
  return `${row.pid}@${row.startTime}`;
}

/** False for a process that belongs to another user, as after `sudo`. */
function send(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
