import { randomUUID } from 'node:crypto';
import { mkdir, rm, stat, utimes } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, join, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { ignoreMissing, RalphError } from '../errors.ts';
import { endOrphansOf, isAlive, ownIdentity, type ProcessIdentity } from '../process/identity.ts';
import { PRIVATE_FOLDER, writeWhole } from '../write-whole.ts';
import { jsonFilesIn, readJson } from './json-files.ts';
import { locksFolder } from './places.ts';

const claimSchema = z.object({
  /** The holder may write this run's journal, and change all below `folder`. */
  records: z.string(),
  runId: z.string(),
  folder: z.string().nullable(),
  /** False for a short operation, such as a revert. */
  running: z.boolean(),
  host: z.string(),
  owner: z.custom<ProcessIdentity>((owner) => typeof owner === 'object' && owner !== null),
});

export type Claim = z.output<typeof claimSchema>;
type Wanted = Omit<Claim, 'host' | 'owner'>;

/** A process id means nothing to another host that shares the home folder, so a holder also keeps its claim fresh. */
const REFRESH_MS = 5000;
const STALE_MS = 60_000;

/**
 * Takes the lock, and gives the function that releases it. Each contender files a claim and then looks
 * for rivals, so two can never both win, and a dead owner's claim can be cleared without a race.
 */
export async function acquireLock(wanted: Wanted, { tries = 6 } = {}): Promise<() => Promise<void>> {
  await mkdir(locksFolder(), PRIVATE_FOLDER);
  const file = join(locksFolder(), `${randomUUID()}.json`);

  for (let tried = 1; ; tried++) {
    await writeWhole(file, JSON.stringify({ ...wanted, host: hostname(), owner: await ownIdentity() }));
    const rival = await findRival(wanted, file);
    if (!rival) break;
    await rm(file, { force: true });
    if (tried === tries) throw new RalphError('locked', describeRival(rival, wanted));
    // Two that arrived together both step back, for different times.
    await sleep(Math.random() * 20 * Math.min(tried, 10));
  }
  const timer = setInterval(
    () => void utimes(file, new Date(), new Date()).catch(() => {}),
    REFRESH_MS,
  ).unref();
  return () => {
    clearInterval(timer);
    return rm(file, { force: true });
  };
}

/** The claims of living processes on the runs in `records`. */
export async function liveClaims(records: string): Promise<Claim[]> {
  const own = (await readClaims()).filter(({ claim }) => basename(claim.records) === basename(records));
  return (
    await Promise.all(own.map(async ({ file, claim }) => ((await isHeld(file, claim)) ? [claim] : [])))
  ).flat();
}

/** Clears dead owners' claims on the way, along with the processes that they left. */
async function findRival(wanted: Wanted, ownFile: string): Promise<Claim | undefined> {
  for (const { file, claim } of await readClaims()) {
    if (file === ownFile) continue;
    if (!(await isHeld(file, claim))) {
      if (claim.host === hostname()) await endOrphansOf(claim.owner);
      await rm(file, { force: true });
    } else if (areRivals(claim, wanted)) return claim;
  }
}

async function readClaims(): Promise<{ file: string; claim: Claim }[]> {
  const read = async (file: string): Promise<{ file: string; claim: Claim }[]> => {
    const claim = await readJson(file, claimSchema);
    return claim ? [{ file, claim }] : [];
  };
  return (await Promise.all((await jsonFilesIn(locksFolder())).map(read))).flat();
}

async function isHeld(file: string, { host, owner }: Claim): Promise<boolean> {
  if (host === hostname()) return isAlive(owner);
  return Date.now() - ((await stat(file).catch(ignoreMissing))?.mtimeMs ?? 0) < STALE_MS;
}

/** A revert in one folder would take out the work of a run in a folder below it. */
function areRivals(a: Wanted, b: Wanted): boolean {
  const holds = (outer: string, inner: string): boolean => join(inner, sep).startsWith(join(outer, sep));
  if (basename(a.records) === basename(b.records) && a.runId === b.runId) return true;
  return a.folder !== null && b.folder !== null && (holds(a.folder, b.folder) || holds(b.folder, a.folder));
}

function describeRival({ runId, folder, running, host, owner }: Claim, wanted: Wanted): string {
  const who = `process ${owner.pid} on ${host}`;
  if (!running) return `Ralph is busy with the files of run ${runId} (${who}). Try again in a moment.`;
  const where = folder === wanted.folder ? 'this folder' : folder;
  return `Run ${runId} is already live in ${where} (${who}). Watch it there in the Ralph sidebar or with "ralph-loop status", or end it with "ralph-loop stop".`;
}
