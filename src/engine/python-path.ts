import { mkdir } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import type { Run } from '../run/state.ts';
import { PRIVATE_FOLDER, writeWhole } from '../write-whole.ts';
import { runFolder, type Workspace } from './places.ts';

/**
 * An editable install names the folder that it was made from, so a worktree's tests would import the user's code and
 * not the run's. Python loads `sitecustomize` as it starts, whichever interpreter and kind of install it is.
 * Gives the folder to put first on its path, for a run in a worktree.
 */
export async function redirectPython(
  workspace: Workspace,
  { id, worktree }: Run,
): Promise<string | undefined> {
  if (!worktree) return undefined;
  const original = resolve(workspace.root, relative(worktree.root, worktree.folder));
  const folder = join(runFolder(workspace, id), 'python');
  await mkdir(folder, PRIVATE_FOLDER);
  await writeWhole(join(folder, 'sitecustomize.py'), hook(original, worktree.folder));
  return folder;
}

const hook = (original: string, copy: string): string => `import os
import sys
from importlib import machinery, util

ORIGINAL, COPY = ${JSON.stringify(original)} + os.sep, ${JSON.stringify(copy)} + os.sep


def moved(path):
    real = os.path.realpath(path) + os.sep
    is_installed = "-packages" + os.sep in real or real.startswith(os.path.realpath(sys.base_prefix) + os.sep + "lib")
    if is_installed or real.startswith(COPY) or not real.startswith(ORIGINAL):
        return path
    return os.path.normpath(COPY + real[len(ORIGINAL):])


class Redirect:
    """For installs that add a finder of their own, and no folder."""

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        for finder in finders:
            spec = finder.find_spec(name, path, target)
            if spec and spec.origin and spec.has_location and moved(spec.origin) != spec.origin:
                return util.spec_from_file_location(name, moved(spec.origin))


here = os.path.dirname(__file__)
sys.path[:] = [moved(path) for path in sys.path if path != here]
usual = (machinery.BuiltinImporter, machinery.FrozenImporter, machinery.PathFinder)
finders = [one for one in sys.meta_path if one not in usual and "distutils" not in repr(one).lower()]
sys.meta_path.insert(0, Redirect)

hidden = machinery.PathFinder.find_spec("sitecustomize")
if hidden:
    hidden.loader.exec_module(util.module_from_spec(hidden))
`;
