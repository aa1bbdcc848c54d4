import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { delimiter, join, parse } from 'node:path';
import { fileURLToPath } from 'node:url';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));

/** Downloads that tests share between runs. */
export const CACHE = join(PROJECT, '.cache');

/** The environment before it was scrubbed. Only for installing packages, which needs the user's registry settings. */
// On the global, because mocha loads this file once for its hooks and again, after scrubbing, for the tests.
export const installEnv = (globalThis.installEnv ??= { ...process.env });

const STATE_IN_HOME = {
  linux: '.local/state/ralph-loop',
  darwin: 'Library/Application Support/ralph-loop',
  win32: 'AppData/ralph-loop/Data',
};

/** Where Ralph keeps its records under a scrubbed environment. */
export const stateFolder = (home = process.env.HOME) => join(home, STATE_IN_HOME[process.platform]);

const AGENT_PROGRAMS = new Set(['claude', 'codex', 'gemini', 'opencode', 'copilot']);
const NEEDED_ON_WINDOWS = ['SystemRoot', 'ComSpec', 'PATHEXT'];

/** An environment with `home` as its home, no keys, and no agent CLI of the user's on the PATH. */
export function scrubbedEnv(home) {
  mkdirSync(home, { recursive: true });
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => existsSync(folder));
  return {
    ...Object.fromEntries(
      NEEDED_ON_WINDOWS.filter((name) => process.env[name]).map((name) => [name, process.env[name]]),
    ),
    PATH: folders.map((folder, index) => withoutAgents(folder, join(home, `.path-${index}`))).join(delimiter),
    HOME: home,
    USERPROFILE: home,
    LOCALAPPDATA: join(home, 'AppData'),
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    npm_config_update_notifier: 'false',
  };
}

/** An agent often shares its folder with node or git, so that folder is mirrored without it. */
function withoutAgents(folder, mirror) {
  const programs = readdirSync(folder);
  const harmless = programs.filter((program) => !AGENT_PROGRAMS.has(parse(program).name));
  if (harmless.length === programs.length) return folder;
  if (mkdirSync(mirror, { recursive: true })) {
    for (const program of harmless) symlinkSync(join(folder, program), join(mirror, program));
  }
  return mirror;
}
