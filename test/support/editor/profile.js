import { cp, mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { installEnv, scrubbedEnv } from '../environment.js';

/** No network, no welcome pages, and no dialog that a page cannot reach. */
const QUIET = {
  'chat.disableAIFeatures': true,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'files.autoSave': 'off',
  'git.openRepositoryInParentFolders': 'never',
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'remote.autoForwardPorts': false,
  'security.workspace.trust.startupPrompt': 'never',
  'telemetry.telemetryLevel': 'off',
  'typescript.disableAutomaticTypeAcquisition': true,
  'update.mode': 'none',
  'window.confirmBeforeClose': 'never',
  'workbench.enableExperiments': false,
  'workbench.reduceMotion': 'on',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
};

const DESKTOP_VARIABLES = ['DISPLAY', 'WAYLAND_DISPLAY', 'XAUTHORITY', 'XDG_RUNTIME_DIR'];

/** What a desktop program needs, beyond a scrubbed environment, to open a window. */
export const desktopEnv = Object.fromEntries(
  DESKTOP_VARIABLES.filter((name) => installEnv[name]).map((name) => [name, installEnv[name]]),
);

export const hasDesktop =
  process.platform !== 'linux' || Boolean(desktopEnv.DISPLAY ?? desktopEnv.WAYLAND_DISPLAY);

/**
 * A scratch home, settings and extensions folder, for desktop VS Code and code-server alike.
 * `extensions` are folders of unpacked extensions, and `path` are folders to put first on the PATH.
 */
export async function makeProfile({ settings = {}, extensions = [], env = {}, path = [] } = {}) {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'editor-')));
  const scrubbed = scrubbedEnv(join(root, 'home'));
  const searchPath = [...path, scrubbed.PATH].join(delimiter);
  const writeSettings = (more) =>
    writeFile(join(root, 'data/User/settings.json'), JSON.stringify({ ...QUIET, ...settings, ...more }));

  await mkdir(join(root, 'data/User'), { recursive: true });
  await writeSettings();
  for (const [index, folder] of extensions.entries()) {
    await cp(folder, join(root, 'extensions', `${basename(folder)}-${index}`), { recursive: true });
  }
  return {
    root,
    args: ['--user-data-dir', join(root, 'data'), '--extensions-dir', join(root, 'extensions')],
    // Without VSCODE_CLI the editor asks a login shell for its environment, which brings the machine's PATH back.
    env: { ...scrubbed, PATH: searchPath, VSCODE_CLI: '1', ...env },
    writeSettings,
    remove: () => rm(root, { recursive: true, force: true, maxRetries: 5 }),
  };
}
