import { OWN_TAG, ownIdentity } from './identity.ts';
import { haltTree } from './tree.ts';
import { roots } from './watchdog.ts';

/**
 * Suspends Ralph together with all that it started, until it is continued. Ctrl+Z alone would not reach them, as each
 * has a session of its own, and an agent would work on with no limit.
 */
export async function suspend(): Promise<void> {
  const { startTime: since } = await ownIdentity();
  const halted: (() => void)[] = [];
  let known: Set<unknown>;
  do {
    known = new Set(roots);
    halted.push(await haltTree({ tag: `${OWN_TAG}=`, roots: [...roots], since }));
  } while ([...roots].some((root) => !known.has(root)));
  process.kill(process.pid, 'SIGSTOP');
  for (const letGoOn of halted) letGoOn();
}
