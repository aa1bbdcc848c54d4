// Takes the README's pictures in a real VS Code, on the example with its scripted stand-in agent.
import '../test/support/hooks.js';
import { join } from 'node:path';
import { clearNotifications, runLoop, standsAt } from '../test/editor/support.js';
import { launchEditor } from '../test/support/editor/editor.js';
import { PROJECT } from '../test/support/environment.js';
import { makeFolder } from '../test/support/files.js';
import { copyExample } from './example.js';

const settings = { 'editor.minimap.enabled': false, 'editor.fontSize': 13, 'breadcrumbs.enabled': false };
const editor = await launchEditor({ settings });
try {
  const window = await editor.open(await copyExample(makeFolder(), process.env));
  const { page } = window;
  await page.setViewportSize({ width: 1500, height: 760 });
  await window.openFile('src/cart.js');
  const tree = await runLoop(window);
  await standsAt(tree, 'Passed');
  await window.resizeSideBar(390);
  await tree.expand('Attempt 1');
  await tree.click('Attempt 1');
  await window.webview().getByText('a discount is a percentage').first().waitFor();
  await clearNotifications(window);

  for (const theme of ['dark', 'light']) {
    await window.setTheme(theme);
    await page.mouse.move(0, 400);
    // Nothing tells when the last colour has been painted.
    await page.waitForTimeout(2000);
    await window.screenshot(join(PROJECT, `docs/images/run-${theme}.png`));
  }
} finally {
  await editor.close();
}
