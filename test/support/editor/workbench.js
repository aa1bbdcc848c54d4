import { eventually } from '../files.js';
import { QuickInput } from './quick-input.js';
import { Tree } from './tree.js';

const THEMES = {
  light: { name: 'Light Modern', className: 'vs' },
  dark: { name: 'Dark Modern', className: 'vs-dark' },
  'high contrast': { name: 'Dark High Contrast', className: 'hc-black' },
};

/**
 * A VS Code window, as a user works it. Actions wait for their target. Methods that return texts read the
 * window as it is, so wrap them in `eventually`. Text to find is a substring or a regular expression.
 */
export class Workbench {
  constructor(page) {
    this.page = page;
    this.quickInput = new QuickInput(page);
    this.statusBar = page.locator('.part.statusbar');
    this.dialog = page.locator('.monaco-dialog-box');
    this.activeEditor = page.locator('.editor-group-container.active .editor-instance');
  }

  /** Waits until the workbench is drawn and knows its extensions' commands and views. */
  async ready() {
    await this.page.waitForFunction(
      () =>
        ['code/didStartWorkbench', 'code/didLoadExtensions'].every(
          (mark) => performance.getEntriesByName(mark).length > 0,
        ),
      undefined,
      { polling: 100 },
    );
  }

  async reload() {
    await Promise.all([this.page.waitForEvent('load'), this.runCommand('Developer: Reload Window')]);
    await this.ready();
  }

  /** Runs the command whose palette entry is exactly `title`, such as "Ralph: Run Loop". */
  async runCommand(title) {
    await eventually(async () => (await this.#searchPalette(title)).includes(title), `the command ${title}`);
    await this.quickInput.pick(exactly(title));
  }

  /** The palette's entries that start with `prefix`. */
  async commands(prefix) {
    const titles = await this.#searchPalette(prefix);
    await this.quickInput.cancel();
    return titles.filter((title) => title.startsWith(prefix));
  }

  async #searchPalette(text) {
    await this.quickInput.open(`>${text}`);
    return this.quickInput.items();
  }

  /** Opens a side bar by its name in the activity bar. */
  async showSideBar(name) {
    const tab = this.page.locator('.part.activitybar').getByRole('tab', { name });
    if ((await tab.getAttribute('aria-selected')) !== 'true') await tab.click();
  }

  /** Drags the side bar's edge until it is `width` pixels wide. */
  async resizeSideBar(width) {
    const { x, y, width: now } = await this.page.locator('.part.sidebar').boundingBox();
    await this.page.mouse.move(x + now, y + 300);
    await this.page.mouse.down();
    await this.page.mouse.move(x + width, y + 300);
    await this.page.mouse.up();
  }

  /** The tree in the side bar. Where there are several, give the title of the view. */
  tree(title) {
    const sideBar = this.page.locator('.part.sidebar');
    const header = this.page.locator('.pane-header', { hasText: title });
    return new Tree(this, title ? sideBar.locator('.pane', { has: header }) : sideBar);
  }

  /** Chooses an entry of the open context menu. */
  async chooseFromMenu(label) {
    // The menu ignores the mouse for a moment after it opens.
    await this.page.locator('.monaco-menu').getByRole('menuitem', { name: label }).first().hover();
    await this.page.keyboard.press('Enter');
  }

  /** The locator of a notification. */
  notification(text) {
    return this.page.locator('.notification-toast .notification-list-item', { hasText: text }).first();
  }

  notifications() {
    return this.page.locator('.notification-toast .notification-list-item-message').allInnerTexts();
  }

  async answerNotification(text, button) {
    await this.notification(text).getByRole('button', { name: button, exact: true }).click();
  }

  /** Presses a button of the modal dialog, and returns what the dialog said. */
  async answerDialog(button) {
    const text = await this.dialog.locator('.dialog-message-container').innerText();
    await this.dialog.getByRole('button', { name: button, exact: true }).click();
    return text;
  }

  /** The locator of an item in the status bar. */
  statusItem(text) {
    return this.statusBar.locator('.statusbar-item', { hasText: text });
  }

  /** The locator of an editor's tab. */
  tab(text) {
    return this.page.locator('.tabs-container .tab', { hasText: text }).first();
  }

  tabs() {
    return this.page.locator('.tabs-container .tab .label-name').allInnerTexts();
  }

  /** Opens a file by its path in the workspace. */
  async openFile(path) {
    const name = path.split('/').at(-1);
    await this.quickInput.open(path);
    await this.quickInput.pick(exactly(name));
    await this.activeEditor
      .locator(`.monaco-editor.focused[data-uri$="${encodeURIComponent(name)}"]`)
      .waitFor();
  }

  /** Types at the cursor of the active editor. */
  async type(text) {
    await this.activeEditor.locator('.monaco-editor.focused').waitFor();
    await this.page.keyboard.insertText(text);
    await this.page.locator('.editor-group-container.active .tab.active.dirty').waitFor();
  }

  async save() {
    await this.page.keyboard.press('ControlOrMeta+S');
    await this.page.locator('.editor-group-container.active .tab.active:not(.dirty)').waitFor();
  }

  /** The frame of the webview that is showing. */
  webview() {
    return this.page.locator('iframe.webview.ready:visible').contentFrame().frameLocator('#active-frame');
  }

  /** Trusts a workspace that opened in Restricted Mode. */
  async trustWorkspace() {
    await this.runCommand('Workspaces: Manage Workspace Trust');
    await this.page
      .locator('.workspace-trust-editor')
      .getByRole('button', { name: /^Trust\b/ })
      .first()
      .click();
    await this.statusItem('Restricted Mode').waitFor({ state: 'hidden' });
    await this.page
      .locator('.monaco-modal-editor-block')
      .getByRole('button', { name: /^Close/ })
      .first()
      .click();
    await this.page.locator('.workspace-trust-editor').waitFor({ state: 'hidden' });
  }

  /** @param {'light' | 'dark' | 'high contrast'} kind */
  async setTheme(kind) {
    const { name, className } = THEMES[kind];
    await this.runCommand('Preferences: Color Theme');
    await this.quickInput.prompted(/Select Color Theme/);
    await this.quickInput.input.fill(name);
    await this.quickInput.pick(exactly(name));
    await this.page.locator(`.monaco-workbench.${className}`).waitFor();
  }

  screenshot(path) {
    return this.page.screenshot({ path });
  }
}

const exactly = (text) => new RegExp(`^${text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`);
