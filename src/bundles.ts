import { createRequire } from 'node:module';

/** The path of a script in `dist` that Ralph starts as a process or worker of its own. */
export function bundlePath(name: string): string {
  return createRequire(import.meta.filename).resolve(`#dist/${name}.cjs`);
}
