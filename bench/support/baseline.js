import { rmSync } from 'node:fs';
import { git, makeFolder } from '../../test/support/files.js';

/** The baseline: an empty git directory beside the workspace, and `git add .` and `commit` for each checkpoint. */
export function shadowRepository(root) {
  const folder = makeFolder();
  git(folder, 'init', '-q', '--bare');
  const settings = ['user.name=Bench', 'user.email=bench@example.com', 'gc.auto=0'].flatMap((each) => [
    '-c',
    each,
  ]);
  const shadow = (...args) => git(root, `--git-dir=${folder}`, `--work-tree=${root}`, ...settings, ...args);
  return {
    checkpoint() {
      shadow('add', '.');
      shadow('commit', '-q', '--allow-empty', '-m', 'Checkpoint');
    },
    remove: () => rmSync(folder, { recursive: true }),
  };
}

/** How long `job` takes, in milliseconds. */
export async function time(job) {
  const start = performance.now();
  await job();
  return performance.now() - start;
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
