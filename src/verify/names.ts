import type { Verifier } from '../config/schema.ts';
import { maskCommand } from '../logs/mask.ts';

export const INSTALL_NAME = 'Install';
export const GUARD_NAME = 'Tamper guard';
export const REVIEW_NAME = 'Review against the goal';
export const PROMISE_NAME = 'Promise';

/** The name under which each verifier gives its verdict. No two are the same. */
export function nameVerifiers(verifiers: Verifier[]): { name: string; verifier: Verifier }[] {
  const taken = new Set([INSTALL_NAME, GUARD_NAME, REVIEW_NAME, PROMISE_NAME]);
  return verifiers.map((verifier) => {
    const wanted = maskCommand(verifier.name ?? defaultName(verifier));
    let name = wanted;
    for (let copy = 2; taken.has(name); copy++) name = `${wanted} (${copy})`;
    taken.add(name);
    return { name, verifier };
  });
}

function defaultName(verifier: Verifier): string {
  if ('run' in verifier) return verifier.cwd ? `${verifier.run} (in ${verifier.cwd})` : verifier.run;
  if ('file' in verifier) return verifier.file;
  if ('module' in verifier) return verifier.module;
  if ('message' in verifier) return 'Final message';
  if ('judge' in verifier) return 'Judge';
  // The rest of an address may hold a password or a token.
  const { host, pathname } = new URL(verifier.http);
  return host + pathname;
}
