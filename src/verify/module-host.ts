// The child process in which a user's verifier module runs.
// Arguments: the module, and the file to write its answer to. The attempt comes on stdin.
import { AssertionError } from 'node:assert';
import { writeFile } from 'node:fs/promises';
import { isAbsolute, relative } from 'node:path';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';

const [module = '', answerFile = ''] = process.argv.slice(2);

// It exits outright, because the module may have left a timer or a socket open.
answer().then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(error);
    process.exit(1);
  },
);

async function answer(): Promise<void> {
  const attempt = await json(process.stdin);
  const { default: exported } = await import(pathToFileURL(module).href);
  // A module compiled to CommonJS has its default export one level down.
  const verifier: unknown = exported?.default ?? exported;
  if (typeof verifier !== 'function') throw new Error('Its default export must be a function.');
  const verdict: unknown = await (async () => verifier(attempt))().catch(asVerdict);
  await writeFile(answerFile, JSON.stringify(verdict) ?? 'undefined');
}

/** A failed assertion, or a file that the agent has yet to write, is a "no". Any other error is a broken verifier. */
function asVerdict(error: NodeJS.ErrnoException | undefined): object {
  if (error instanceof AssertionError) return { passed: false, feedback: error.message };
  if (error?.code !== 'ENOENT' || !error.path || error.syscall?.startsWith('spawn')) throw error;
  const missing = relative('.', error.path);
  if (missing.startsWith('..') || isAbsolute(missing)) throw error;
  return { passed: false, feedback: `${missing} does not exist.` };
}
