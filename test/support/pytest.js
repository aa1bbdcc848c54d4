import { execFileSync, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, installEnv } from './environment.js';

const FOLDER = join(CACHE, 'pytest');
const OWN_PYTHON = join(FOLDER, process.platform === 'win32' ? 'Scripts' : 'bin', 'python');

let command;

/** The shell command that runs a real pytest. It is installed into `.cache` if the machine has none. */
export function pytestCommand() {
  // Tried in the tests' scrubbed environment, where one that lives in the user's home does not work.
  return (command ??= `"${[OWN_PYTHON, 'python3'].find(hasPytest) ?? install()}" -m pytest`);
}

function hasPytest(python) {
  return spawnSync(python, ['-m', 'pytest', '--version']).status === 0;
}

function install() {
  const run = (file, ...args) => execFileSync(file, args, { env: installEnv, stdio: 'pipe' });
  rmSync(FOLDER, { recursive: true, force: true });
  if (spawnSync('micromamba', ['--version'], { env: installEnv }).status === 0) {
    run('micromamba', 'create', '--yes', '--prefix', FOLDER, '--channel', 'conda-forge', 'pytest');
  } else {
    run('python3', '-m', 'venv', FOLDER);
    run(OWN_PYTHON, '-m', 'pip', 'install', 'pytest');
  }
  return OWN_PYTHON;
}
