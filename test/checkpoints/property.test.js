import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { git, makeRepo } from '../support/files.js';
import {
  changedPaths,
  closeStores,
  filesIn,
  gitState,
  letSecondPass,
  manyFiles,
  open,
  reopen,
  revert,
} from './support.js';

// Few names, so that edits collide: a file lands on a folder, a link on a file, and so on.
const name = fc.constantFrom('a', 'a', 'b', 'a.b', 'A b', '-n', ':(glob)*', 'x\ny', 'é', 'dist');
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
const text = fc
  .array(fc.constantFrom('line', '\n', '\r\n', '\r', '\ufeff'), { maxLength: 6 })
  .map((parts) => parts.join(''));
const mode = fc.constantFrom(0o644, 0o755, 0o600, 0o444, 0o664, 0o700, 0o4711);
const edit = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({
      kind: fc.constant('write'),
      path,
      mode,
      content: fc.oneof(text, fc.uint8Array()),
    }),
  },
  fc.record({ kind: fc.constant('link'), path, target: fc.oneof(path, fc.constantFrom('.', '../missing')) }),
  fc.record({ kind: fc.constant('chmod'), pick: fc.nat(), mode }),
  fc.record({ kind: fc.constant('overwrite'), pick: fc.nat(), content: text }),
  fc.record({ kind: fc.constant('remove'), path }),
  fc.record({ kind: fc.constant('folder'), path }),
  fc.record({ kind: fc.constant('move'), from: name, to: name }),
);
const edits = fc.array(edit, { maxLength: 10 });
const history = fc.record({
  staged: edits,
  unstaged: edits,
  attempts: fc.array(edits, { minLength: 1, maxLength: 3 }),
  autocrlf: fc.constantFrom('true', 'input', 'false'),
  restarts: fc.boolean(),
});

describe('checkpoints of random trees and edits', () => {
  afterEach(closeStores);

  it('revert and undo restore every byte, and git never changes', () =>
    fc.assert(
      fc.asyncProperty(history, (each) => check(makeRepo({ '.gitattributes': '* text=auto\n' }), each)),
      { seed: 3, numRuns: 40 },
    ));

  it('the same holds where blobs are borrowed and git watches the stamps', async () => {
    const histories = fc.sample(history, { seed: 4, numRuns: 3 });
    for (const each of histories) await check(makeRepo(manyFiles(1000)), each, letSecondPass);
  });
});

async function check(root, { staged, unstaged, attempts, autocrlf, restarts }, settle) {
  git(root, 'config', 'core.autocrlf', autocrlf);
  for (const each of staged) apply(root, each);
  git(root, 'add', '-A');
  for (const each of unstaged) apply(root, each);
  await settle?.();
  const state = gitState(root);

  let store = await open(root);
  const moments = [];
  for (const attempt of [[], ...attempts]) {
    for (const each of attempt) apply(root, each);
    moments.push({ ...(await store.snapshot()), files: filesIn(root) });
  }
  if (restarts) store = await reopen(store);

  const last = moments.pop();
  for (const moment of moments) {
    const paths = Object.keys({ ...moment.files, ...last.files }).filter(
      (key) => moment.files[key] !== last.files[key],
    );
    const expected = paths.sort().map((key) => Buffer.from(key.slice(2), 'latin1').toString());
    assert.deepEqual(await changedPaths(store, moment, last), expected);
    const { undo } = await revert(store, moment);
    assert.deepEqual(filesIn(root), moment.files);
    await revert(store, undo);
    assert.deepEqual(filesIn(root), last.files);
  }
  assert.deepEqual(gitState(root), state);
  await store.close();
}

function apply(root, { kind, path, pick, content, mode, target, from, to }) {
  if (kind === 'move') {
    if (from === to || !statsOf(join(root, from))) return;
    fs.renameSync(join(root, from), clearWayTo(root, to));
  } else if (kind === 'chmod' || kind === 'overwrite') {
    const files = Object.values(
      filesIn(root, (file, stats) => stats.isFile() && stats.mode & 0o200 && file),
    ).filter(Boolean);
    const file = files[pick % files.length];
    if (file && kind === 'chmod') fs.chmodSync(file, mode);
    else if (file) fs.writeFileSync(file, content);
  } else {
    const file = clearWayTo(root, path);
    if (kind === 'link') fs.symlinkSync(target, file);
    if (kind === 'folder') fs.mkdirSync(file);
    if (kind === 'write') {
      fs.writeFileSync(file, content);
      fs.chmodSync(file, mode);
    }
  }
}

/** Makes real folders of all above `path`, and removes whatever is at it. */
function clearWayTo(root, path) {
  let file = root;
  for (const part of path.split('/')) {
    if (!statsOf(file)?.isDirectory()) {
      fs.rmSync(file, { force: true });
      fs.mkdirSync(file);
    }
    file = join(file, part);
  }
  fs.rmSync(file, { recursive: true, force: true });
  return file;
}

const statsOf = (file) => fs.lstatSync(file, { throwIfNoEntry: false });
