import { readFile } from 'node:fs';
import { readdir, readlink } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProcessRow, Search } from './types.ts';

const FILES_AT_ONCE = 64;
const LISTINGS = 3;
const EXEC_RETRIES = 50;
const KERNEL_THREAD = 0x200000;
/** Process ids are handed out in a circle of at least 32,768. This many cannot have gone all the way round. */
const LESS_THAN_A_LAP = 10_000;

interface Stat extends Omit<ProcessRow, 'tagged'> {
  /** While a process loads a new program, its environment reads as empty. */
  loading: boolean;
}

export async function listFromProc(search: Search): Promise<ProcessRow[]> {
  const rows: ProcessRow[] = [];
  const seen = new Set<number>();
  // A daemon forks and exits, so the child may be missing from the listing that held its parent.
  for (let listing = 0; listing < LISTINGS; listing++) {
    const pids = (await candidates(search)).filter((pid) => !seen.has(pid));
    if (pids.length === 0) break;
    for (const pid of pids) seen.add(pid);
    while (pids.length > 0) {
      const batch = await Promise.all(pids.splice(0, FILES_AT_ONCE).map((pid) => readRow(pid, search)));
      rows.push(...batch.filter((row) => row !== undefined));
    }
  }
  return rows;
}

/** Undefined for a process that is gone, a zombie or a part of the kernel. */
export async function readFromProc(pid: number): Promise<Stat | undefined> {
  const stat = await readProc(`${pid}/stat`);
  if (!stat) return undefined;
  // Fields are numbered as in proc(5). The second is the name, which may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const field = (number: number): number => Number(fields[number - 3]);
  const dead = (fields[0] === 'Z' || fields[0] === 'X') && field(20) <= 1;
  if (dead || field(9) & KERNEL_THREAD) return undefined;
  return { pid, parent: field(4), group: field(6), startTime: field(22), loading: field(51) === 0 };
}

/** How many processes and threads the machine has started. NaN where there is no /proc. */
export async function forkCount(): Promise<number> {
  return Number(/^processes (\d+)/m.exec((await readProc('stat')) ?? '')?.[1]);
}

/** For one tree, only the ids handed out since its root's need reading, unless they have wrapped round. */
async function candidates({ roots: [root], forksBefore = NaN }: Search): Promise<number[]> {
  const pids = (await readdir('/proc')).map(Number).filter(Number.isInteger);
  const [load, forks] = await Promise.all([readProc('loadavg'), forkCount()]);
  const newest = Number(load?.split(' ')[4]);
  const inOrder = root && newest >= root.pid && forks - forksBefore < LESS_THAN_A_LAP;
  return inOrder ? pids.filter((pid) => pid >= root.pid) : pids;
}

async function readRow(pid: number, { tag, since }: Search): Promise<ProcessRow | undefined> {
  let settled = false;
  for (let retry = 0; ; retry++) {
    const stat = await readFromProc(pid);
    if (!stat || stat.startTime < since) return undefined;
    const environment = await readProc(`${pid}/environ`);
    if (environment !== '' || (settled && !stat.loading) || retry === EXEC_RETRIES) {
      return {
        ...stat,
        tagged: environment !== undefined && (environment.includes(tag) || (await writesTo(pid, tag))),
      };
    }
    settled = !stat.loading;
    if (stat.loading) await sleep(2);
  }
}

async function writesTo(pid: number, tag: string): Promise<boolean> {
  return (await readlink(`/proc/${pid}/fd/1`).catch(() => '')).includes(tag);
}

/** Undefined when the process is gone or is another user's. The callback API is much the faster on tiny files. */
function readProc(path: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    readFile(`/proc/${path}`, 'latin1', (error, text) => resolve(error ? undefined : text));
  });
}
