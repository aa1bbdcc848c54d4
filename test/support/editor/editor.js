import { mkdir, mkdtemp, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { CACHE, stateFolder } from '../environment.js';
import { launchBrowser } from './browser.js';
import { ralphVsix } from './install.js';
import { makeProfile } from './profile.js';
import { startServer } from './server.js';
import { Workbench } from './workbench.js';

/** Long enough to install code-server and Chromium. */
export const SETUP_TIMEOUT = 20 * 60_000;
/** A whole editor slows down many times over on a busy machine. */
const TEST_TIMEOUT = 5 * 60_000;

/**
 * Gives the enclosing `describe` one real VS Code, started with the options of `launchEditor` (or a function
 * that gives them). Windows close after each test, and a failed test leaves a picture in `.cache/failures`.
 *
 *     const editor = useEditor();
 *     it('starts a run', async () => {
 *       const window = await editor.open(makeRepo(files));
 *       await window.runCommand('Ralph: Run Loop');
 *     });
 */
export function useEditor(options = {}) {
  const editor = {};
  before(async function () {
    if (process.platform === 'win32') this.skip(); // code-server has no Windows build.
    this.timeout(SETUP_TIMEOUT);
    Object.assign(editor, await launchEditor(typeof options === 'function' ? await options() : options));
  });
  beforeEach(function () {
    this.currentTest.timeout(TEST_TIMEOUT);
    // A click can lose a race with the workbench's own redraws.
    this.currentTest.retries(1);
  });
  afterEach(async function () {
    if (this.currentTest.state === 'failed') {
      const name = this.currentTest.title.replace(/\W+/g, '-').slice(0, 80);
      await editor.windows.at(-1)?.screenshot(join(CACHE, 'failures', `${name}.png`));
    }
    await editor.closeWindows?.();
  });
  after(() => editor.close?.());
  return editor;
}

/**
 * Starts VS Code with a scratch profile and a scrubbed environment.
 *
 * @param {object} [options]
 * @param {boolean} [options.ralph] Whether to install the packaged extension. It is by default.
 * @param {boolean} [options.workspaceTrust] Whether folders open in Restricted Mode until they are trusted.
 * @param {string[]} [options.extensions] Folders of more extensions to install.
 * @param {object} [options.settings] User settings.
 * @param {object} [options.env] More environment variables.
 * @param {string[]} [options.path] Folders to put first on the PATH.
 */
export async function launchEditor({ ralph = true, workspaceTrust, ...profileOptions } = {}) {
  const profile = await makeProfile(profileOptions);
  // The editor has a home of its own, and sees the same records as the tests' CLI.
  const state = stateFolder(profile.env.HOME);
  for (const folder of [stateFolder(), dirname(state)]) await mkdir(folder, { recursive: true });
  await symlink(stateFolder(), state, 'junction');
  const server = await startServer(profile, { workspaceTrust, vsix: ralph && (await ralphVsix()) });
  const browser = await launchBrowser().catch(async (error) => {
    await server.stop();
    throw error;
  });
  const windows = [];

  return {
    windows,
    home: profile.env.HOME,
    extensionHostPids: server.extensionHostPids,

    /** Opens a window on a folder, on a list of folders or on none. `settings` hold until the next `open`. */
    async open(folders, { settings } = {}) {
      await profile.writeSettings(settings);
      const window = new Workbench(await browser.context.newPage());
      windows.push(window);
      const query = new URLSearchParams(await workspaceQuery(folders, profile));
      await window.page.goto(`http://${server.host}/?${query}`);
      await window.ready();
      if (Array.isArray(folders)) await loadFolders(window);
      return window;
    },

    async closeWindows() {
      for (const window of windows.splice(0)) await window.page.close();
      server.killExtensionHosts();
    },

    async close() {
      await browser.close();
      await server.stop();
      await profile.remove();
    },
  };
}

/** code-server sometimes opens a workspace file without its folders, and stays that way until it is reloaded. */
async function loadFolders(window) {
  const folder = window.page.locator('.explorer-folders-view .monaco-list-row').first();
  const shown = await folder.waitFor({ timeout: 15_000 }).then(
    () => true,
    () => false,
  );
  if (!shown) await window.reload();
  await folder.waitFor();
}

async function workspaceQuery(folders, profile) {
  if (!folders) return { ew: 'true' };
  if (!Array.isArray(folders)) return { folder: folders };
  const workspace = join(await mkdtemp(join(profile.root, 'workspace-')), 'test.code-workspace');
  await writeFile(workspace, JSON.stringify({ folders: folders.map((path) => ({ path })) }));
  return { workspace };
}
