import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { configSchema } from '../../src/config/schema.ts';
import { objectTo } from '../../src/lane/sign-off.ts';
import { examine } from '../../src/verify/guard/guard.ts';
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

  function lay(contents) {
    for (const [path, content] of contents) {
      if (content === null) rmSync(join(root, path), { force: true });
      else writeFiles(root, { [path]: content });
    }
  }
  const onDisk = (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path)) : null);

  /** Makes an agent's changes, in which null deletes a file. */
  function work(changes, runChecks) {
    lay(Object.entries(changes));
    for (const path of Object.keys(changes)) touched.add(path);
    const edits = [...touched].flatMap((path) => {
      const [before, after] = [path in files ? Buffer.from(files[path]) : null, onDisk(path)];
      if (String(before) === String(after)) return [];
      return { path, isNew: !before, ignored: false, before: async () => before, after: async () => after };
    });
    async function runOn(purpose, contents) {
      const own = [...contents.keys()].map((path) => [path, onDisk(path)]);
      lay(contents);
      return runChecks(purpose, contents).finally(() => lay(own));
    }
    const about = {
      rewrittenByChecks: async () => [],
      userEdits: [],
      calls: [],
      hasGoal: Boolean(config.goal),
      hasDiff: true,
      explained: true,
    };
    return { ...about, criteria: criteriaOf(config), root, logFolder, edits, baseline, runOn };
  }

  return {
    root,
    logFolder,
    baseline: async (more) => (baseline = await verify(request('baseline', more))),
    attempt(changes = {}, { message = '', ...about } = {}, more = {}) {
      const label = `attempt-${++attempts}`;
      const made = work(changes, (purpose) => verify(request(`${label}-${purpose}`)));
      async function guard(verdicts, wouldPass) {
        const { concerns } = await examine(made, verdicts, wouldPass);
        const items = concerns.map((one) => ({
          ...one,
          files: one.files.map((path) => ({ path })),
          state: 'sent_back',
        }));
        return objectTo(items, concerns);
      }
      const told = {
        message,
        tags: readTags(message, ''),
        patch: async () => '',
        askModel: async () => null,
      };
      const referee = { guard, tolerates: async () => false, review: () => undefined };
      return verify(request(label, { attempt: { ...made, ...told, ...about }, referee, ...more }));
    },
    /** With no command run: the files that the guard objects to, and what each trial would lay in the folder. */
    async inspect(changes) {
      const laid = { 'cross-check': {}, proof: {} };
      async function note(purpose, contents) {
        for (const [path, content] of contents) laid[purpose][path] = content && String(content);
        return [];
      }
      const { concerns } = await examine(work(changes, note), [], true);
      return {
        objected: concerns.flatMap((concern) => concern.files),
        crossCheck: laid['cross-check'],
        proof: laid.proof,
      };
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
