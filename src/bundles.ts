import { createRequire } from 'node:module';

/** The path of a file in `dist` that is loaded at run time, or started as a process of its own. */
export function bundlePath(name: string, extension = 'cjs'): string {
  return createRequire(import.meta.filename).resolve(`#dist/${name}.${extension}`);
}
