import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { CACHE, installEnv, PROJECT } from '../environment.js';

const CODE_SERVER = 'code-server=4.114.0';
const BROWSERS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];
const MAC_CHROME = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';

const install = execa({ cwd: PROJECT, env: installEnv, extendEnv: false, stdin: 'ignore' });

/** The program and first argument that start code-server, which is installed when it is missing. */
export async function codeServerCommand() {
  const prefix = join(CACHE, 'code-server');
  // Its own launcher splits arguments at spaces, and runs whichever node is first on the PATH.
  const command = [join(prefix, 'bin/node'), join(prefix, 'share/code-server/out/node/entry.js')];
  if (command.every((file) => existsSync(file))) return command;

  if (process.platform === 'win32') throw new Error('code-server does not run on Windows. Use WSL.');
  const conda = findProgram(['micromamba', 'mamba', 'conda']);
  if (!conda) {
    throw new Error(
      `Installing ${CODE_SERVER} needs micromamba, mamba or conda on the PATH: https://mamba.readthedocs.io`,
    );
  }
  console.error(`Installing ${CODE_SERVER} from conda-forge into ${prefix}`);
  await install(conda, [
    'create',
    '-y',
    '-p',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    CODE_SERVER,
  ]);
  return command;
}

/** The path of Chromium or Chrome. Root gets Debian's Chromium installed when there is none. */
export async function browserPath() {
  const found =
    installEnv.CHROME_PATH || findProgram(BROWSERS) || [MAC_CHROME].find((app) => existsSync(app));
  if (found) return found;

  if (process.getuid?.() !== 0 || !findProgram(['apt-get'])) {
    throw new Error('Editor tests need Chromium or Chrome. Put one on the PATH, or name it in CHROME_PATH.');
  }
  console.error('Installing chromium with apt-get');
  await install('apt-get', ['update']);
  await install('apt-get', ['install', '-y', 'chromium'], {
    env: { ...installEnv, DEBIAN_FRONTEND: 'noninteractive' },
  });
  return findProgram(BROWSERS);
}

/** Builds the project as it is now, and packages it as the file `vsix`. */
export async function packageRalph(vsix) {
  await install('npm', ['run', 'package', '--', '--out', vsix]);
  return vsix;
}

let packaged;

/** The path of the VSIX, packaged once for each test process. */
export function ralphVsix() {
  return (packaged ??= packageRalph(join(tmpdir(), `ralph-loop-${process.pid}.vsix`)));
}

/** The first of `names` on the user's own PATH. */
export function findProgram(names) {
  const folders = (installEnv.PATH ?? installEnv.Path ?? '').split(delimiter);
  return names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
}
