import { SETUP_TIMEOUT } from '../support/editor/editor.js';
import { runHostSuite } from '../support/editor/host.js';
import { COUNTING_PROJECT, countUp, scriptedProject } from '../support/ralph.js';

describe('the extension host', () => {
  it('passes the suite in test/editor/host', async function () {
    this.timeout(SETUP_TIMEOUT);
    const settings = {
      'ralph.bypassPermissions': true,
      'ralph.allowedCommands': ['rm'],
      'ralph.agentArguments': ['--yolo'],
    };
    const files = { ...COUNTING_PROJECT, '.vscode/settings.json': JSON.stringify(settings) };
    await runHostSuite({ folder: scriptedProject(countUp, { files }).root });
  });
});
