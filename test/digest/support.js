import { join } from 'node:path';
import { recordLog } from '../../src/digest/digest.ts';
import { makeFolder } from '../support/files.js';

let scratch;
export const storedLog = () => join((scratch ??= makeFolder()), 'check.log');

/** Records `log`, text or a list of chunks, as the output of a failing `npm test`. */
export async function digest(log, { env = {}, ...context } = {}) {
  const { root = '/home/dev/project' } = context;
  const recorder = await recordLog(storedLog(), { env, root });
  for (const chunk of [log].flat()) await recorder.write(chunk);
  return recorder.finish({ command: 'npm test', exitCode: 1, root, ...context });
}

export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at)).join('');
