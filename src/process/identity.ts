import { randomBytes } from 'node:crypto';
import { startTimeOf } from './table.ts';
import { endTree } from './tree.ts';

/** Names one Ralph process for good, even after its id has been reused. Plain JSON. */
export interface ProcessIdentity {
  pid: number;
  startTime: number;
  /** The name of an environment variable that everything it started carries. */
  tag: string;
}

/** Each Ralph has a variable of its own, so what a nested Ralph starts carries the tags of both. */
export const OWN_TAG = `RALPH_TREE_${randomBytes(8).toString('hex').toUpperCase()}`;
const TAG_SHAPE = /^RALPH_TREE_[\dA-F]{16}$/;

let own: Promise<ProcessIdentity> | undefined;

export function ownIdentity(): Promise<ProcessIdentity> {
  own ??= startTimeOf(process.pid).then((startTime = 0) => ({ pid: process.pid, startTime, tag: OWN_TAG }));
  return own;
}

export async function isAlive({ pid, startTime }: ProcessIdentity): Promise<boolean> {
  return (await startTimeOf(pid)) === startTime;
}

/** Ends whatever a dead Ralph left running, and resolves when it is gone. */
export async function endOrphansOf({ tag, startTime }: ProcessIdentity): Promise<void> {
  // The identity comes from a file, and a damaged tag could match any process.
  if (TAG_SHAPE.test(tag)) await endTree({ tag: `${tag}=`, roots: [], since: startTime });
}
