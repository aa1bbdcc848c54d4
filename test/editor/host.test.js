import { SETUP_TIMEOUT } from '../support/editor/editor.js';
import { runHostSuite } from '../support/editor/host.js';
import { COUNTING_CHECK, COUNTING_PROJECT, countUp, scriptedProject } from '../support/ralph.js';

describe('the extension host', () => {
  it('passes the suite in test/editor/host', async function () {
    this.timeout(SETUP_TIMEOUT);
    const settings = {
      'ralph.bypassPermissions': true,
      'ralph.allowedCommands': ['rm'],
      'ralph.agentArguments': ['--yolo'],
    };
    const files = {
      ...COUNTING_PROJECT,
      'data.yaml': 'to: a@example.com\n',
      '.gitignore': 'report.xml\n',
      'report.cjs': `require('node:fs').writeFileSync('report.xml', '<testsuite><testcase name="counts"/></testsuite>');`,
      '.vscode/settings.json': JSON.stringify(settings),
    };
    // These need the libraries that are loaded on demand.
    const config = {
      verify: [
        { run: `${COUNTING_CHECK} && node report.cjs`, junit: 'report.xml' },
        { file: 'data.yaml', schema: { properties: { to: { format: 'email' } }, required: ['to'] } },
      ],
    };
    await runHostSuite({ folder: scriptedProject(countUp, { files, config }).root });
  });
});
