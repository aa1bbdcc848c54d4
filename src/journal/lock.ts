import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { RalphError } from '../errors.ts';
import { endOrphansOf, isAlive, ownIdentity, type ProcessIdentity } from '../process/identity.ts';
import { jsonFilesIn, readJson, writeWhole } from './files.ts';

const claimSchema = z.object({
  /** The folder that the holder may change: the workspace, or one run's worktree. */
  scope: z.string(),
  jobId: z.string(),
  /** False for a short operation, such as a revert. */
  running: z.boolean(),
  owner: z.custom<ProcessIdentity>((owner) => typeof owner === 'object' && owner !== null),
});

export type Claim = z.output<typeof claimSchema>;

const TRIES = 6;

/**
 * Takes the lock, and gives the function that releases it. Each contender files a claim and then looks
 * for rivals, so two can never both win, and a dead owner's claim can be cleared without a race.
 */
export async function acquireLock(folder: string, claim: Omit<Claim, 'owner'>): Promise<() => Promise<void>> {
  await mkdir(folder, { recursive: true });
  const file = join(folder, `${randomUUID()}.json`);
  const release = (): Promise<void> => rm(file, { force: true });

  for (let tries = 1; ; tries++) {
    await writeWhole(file, JSON.stringify({ ...claim, owner: await ownIdentity() }));
    const rival = (await clearDeadClaims(folder, file)).find(({ scope }) => scope === claim.scope);
    if (!rival) return release;
    await release();
    if (tries === TRIES) throw new RalphError('locked', describeRival(rival));
    // Two that arrived together both step back, for different times.
    await sleep(Math.random() * 20 * tries);
  }
}

export async function liveClaims(folder: string): Promise<Claim[]> {
  const claims = await Promise.all((await jsonFilesIn(folder)).map((file) => readJson(file, claimSchema)));
  const alive = await Promise.all(
    claims.map(async (claim) => (claim && (await isAlive(claim.owner)) ? [claim] : [])),
  );
  return alive.flat();
}

/** Gives the claims that remain, apart from `ownFile`. */
async function clearDeadClaims(folder: string, ownFile: string): Promise<Claim[]> {
  const live: Claim[] = [];
  for (const file of await jsonFilesIn(folder)) {
    const claim = file === ownFile ? null : await readJson(file, claimSchema);
    if (!claim) continue;
    if (await isAlive(claim.owner)) {
      live.push(claim);
    } else {
      await endOrphansOf(claim.owner);
      await rm(file, { force: true });
    }
  }
  return live;
}

function describeRival({ jobId, running, owner }: Claim): string {
  return running
    ? `Run ${jobId} is already live in this folder (process ${owner.pid}). Watch it in the Ralph sidebar or with "ralph-loop status", or end it with "ralph-loop stop".`
    : `Ralph is busy with the files of run ${jobId} (process ${owner.pid}). Try again in a moment.`;
}
