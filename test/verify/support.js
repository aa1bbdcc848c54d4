import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { configSchema } from '../../src/config/schema.ts';
import { prepareGuard } from '../../src/verify/guard/guard.ts';
import { readTags } from '../../src/verify/tags.ts';
import { verify } from '../../src/verify/verify.ts';
import { makeFolder, writeFiles } from '../support/files.js';

export function criteriaOf({ goal, install = null, ...config }) {
  const { verify: verifiers = [], promise = {}, protect, allowEdits } = configSchema.parse(config);
  return { verifiers, promise: goal ? promise : null, install, protect, allowEdits };
}

/** A project on disk, with the part of the loop that verification needs. `config` is as in ralph.json. */
export function project(files, config, make = makeFolder) {
  const root = make(files);
  const logFolder = makeFolder();
  const touched = new Set();
  let since = Infinity;
  let baseline = [];
  let attempts = 0;

  const request = (label, more) => ({
    criteria: criteriaOf(config),
    root,
    logFolder,
    label,
    install: false,
    runAll: false,
    signal: new AbortController().signal,
    onStart() {},
    async onVerdict() {},
    ...more,
  });

  /** Makes an agent's changes, in which null deletes a file. */
  function attempt(changes, { message = '', ...more } = {}) {
    for (const [path, content] of Object.entries(changes)) {
      touched.add(path);
      if (content === null) rmSync(join(root, path));
      else writeFiles(root, { [path]: content });
    }
    const original = (path) => async () => (path in files ? Buffer.from(files[path]) : null);
    return {
      message,
      tags: readTags(message, ''),
      edits: [...touched].map((path) => ({ path, original: original(path) })),
      userEdits: [],
      since,
      baseline,
      testsToKeep: baseline,
      patch: async () => '',
      askModel: async () => null,
      ...more,
    };
  }

  return {
    root,
    logFolder,
    async baseline(more) {
      // File times have fractions of a millisecond.
      since = Date.now() + 1;
      return (baseline = await verify(request('baseline', more)));
    },
    attempt: (changes = {}, about = {}, more = {}) =>
      verify(request(`attempt-${++attempts}`, { attempt: attempt(changes, about), ...more })),
    /** The guard's findings on the files alone, with no command run. */
    async inspect(changes, about) {
      const finish = await prepareGuard(request('guard'), attempt(changes, about));
      return (await finish([])).failures;
    },
  };
}

export const statuses = (verdicts) => Object.fromEntries(verdicts.map(({ name, status }) => [name, status]));

export const guardOf = (verdicts) => verdicts.find(({ layer }) => layer === 'guard');

/** `text` with one replacement made. A RegExp or a string that is not there is a fault in the test. */
export function edited(text, from, to) {
  const result = text.replace(from, () => to);
  if (result === text) throw new Error(`Not found: ${from}`);
  return result;
}
