import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from '../support/environment.js';
import { read } from '../support/files.js';

const manifest = JSON.parse(read(PROJECT, 'package.json'));
const { contributes } = manifest;

/** code-server lets every extension use proposed APIs, so only these lists show that Ralph needs none. */
const STABLE_IN_1_101 = {
  points: `colors commands configuration jsonValidation keybindings languages menus submenus views viewsContainers
    viewsWelcome walkthroughs`,
  menus: `commandPalette comments/comment/context comments/comment/title comments/commentThread/context
    comments/commentThread/title editor/context editor/lineNumber/context editor/title explorer/context
    view/item/context view/title webview/context`,
};

const outside = (names, list) => names.filter((name) => !list.split(/\s+/).includes(name));

describe('the manifest', () => {
  it('uses only what is stable in the oldest VS Code that it names', () => {
    assert.equal(manifest.engines.vscode, '^1.101.0');
    assert.equal(manifest.devDependencies['@types/vscode'], '1.101.0');
    assert.equal(manifest.enabledApiProposals, undefined);
    assert.deepEqual(outside(Object.keys(contributes), STABLE_IN_1_101.points), []);
    assert.deepEqual(outside(Object.keys(contributes.menus), STABLE_IN_1_101.menus), []);
  });

  it('offers only Run Loop in the palette unconditionally', () => {
    const conditional = contributes.menus.commandPalette
      .filter(({ when }) => when)
      .map(({ command }) => command);
    const commands = contributes.commands.map(({ command }) => command);
    assert.deepEqual(outside(commands, conditional.join(' ')), ['ralph.runLoop']);
  });

  it('declares every command that a menu names', () => {
    const used = Object.values(contributes.menus)
      .flat()
      .map(({ command }) => command);
    assert.deepEqual(outside(used, contributes.commands.map(({ command }) => command).join(' ')), []);
  });

  it('starts only in a folder where Ralph is used', () => {
    for (const event of manifest.activationEvents) assert.match(event, /ralph/i);
  });

  it("has no setting that a repository's own settings could change", () => {
    for (const { scope } of Object.values(contributes.configuration.properties))
      assert.match(scope, /^(application|machine)$/);
  });

  it('names only files that exist', () => {
    const files = JSON.stringify(manifest).match(/media\/[\w./-]+/g);
    assert.deepEqual(
      files.filter((file) => !existsSync(join(PROJECT, file))),
      [],
    );
  });
});
