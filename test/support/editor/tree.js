import { eventually } from '../files.js';

/**
 * A tree view. Name a row by text in its label or description, or by a list that leads to it from an
 * ancestor, such as `['Attempt 2', 'cart.js']`. VS Code draws only the rows that are in view.
 */
export class Tree {
  constructor(workbench, view) {
    this.workbench = workbench;
    this.view = view;
    this.welcome = view.locator('.welcome-view-content');
  }

  /** The rows in view, from the top. `icon` is the name of a codicon, and `expanded` is null for a leaf. */
  rows() {
    return this.view.locator('.monaco-list-rows > .monaco-list-row').evaluateAll((elements) =>
      elements
        .map((row) => ({
          index: Number(row.dataset.index),
          level: Number(row.ariaLevel),
          label: row.querySelector('.label-name')?.textContent ?? '',
          description: row.querySelector('.label-description')?.textContent ?? '',
          icon: /codicon-(\S+)/.exec(row.querySelector('.custom-view-tree-node-item-icon')?.className)?.[1],
          expanded: row.ariaExpanded && row.ariaExpanded === 'true',
          selected: row.ariaSelected === 'true',
        }))
        .sort((a, b) => a.index - b.index),
    );
  }

  /** Waits for a row, expanding the ancestors that `path` names, and returns it as `rows` does. */
  async find(path) {
    const steps = [path].flat();
    // Expanded on each try: a click closes a row that Ralph has opened at that very moment.
    const look = async () => {
      if (steps.length > 1) await this.expand(steps.slice(0, -1));
      return follow(await this.rows(), steps);
    };
    return eventually(look, `the row ${steps.join(' > ')}`);
  }

  /** The locator of a row. */
  async row(path) {
    return this.#locate(await this.find(path));
  }

  async expand(path) {
    const row = await this.find(path);
    if (row.expanded) return;
    // It may open by itself first, and then there is no closed arrow to click.
    await this.#locate(row)
      .locator('.monaco-tl-twistie.collapsed')
      .click({ timeout: 5000 })
      .catch(() => {});
  }

  async click(path) {
    await (await this.row(path)).locator('.label-name').click();
  }

  /** Clicks one of the icons that a row shows under the mouse. */
  async clickAction(path, name) {
    const row = await this.row(path);
    await row.hover();
    await row.getByRole('button', { name }).click();
  }

  /** Clicks one of the icons in the view's title. */
  async clickTitleAction(name) {
    await this.view.hover();
    await this.view.locator('.title-actions, .pane-header').getByRole('button', { name }).first().click();
  }

  /** Opens a row's context menu, and returns its entries. */
  async openMenu(path) {
    await (await this.row(path)).locator('.label-name').click({ button: 'right' });
    const entries = this.workbench.page.locator('.monaco-menu .action-menu-item .action-label');
    await entries.first().waitFor();
    return entries.allInnerTexts();
  }

  async chooseFromMenu(path, label) {
    await this.openMenu(path);
    await this.workbench.chooseFromMenu(label);
  }

  #locate({ index }) {
    return this.view.locator(`.monaco-list-rows > .monaco-list-row[data-index="${index}"]`);
  }
}

function follow(rows, [step, ...rest]) {
  const row = rows.find(({ label, description }) => {
    const text = `${label} ${description}`.trim();
    return step instanceof RegExp ? step.test(text) : text.includes(step);
  });
  if (!row || rest.length === 0) return row;
  const after = rows.filter(({ index }) => index > row.index);
  const end = after.findIndex(({ level }) => level <= row.level);
  return follow(end === -1 ? after : after.slice(0, end), rest);
}
