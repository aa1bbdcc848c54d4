import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { installEnv, PROJECT } from '../support/environment.js';
import { git, makeFolder, makeRepo } from '../support/files.js';
import { countUp, scriptedProject } from '../support/ralph.js';

const npm = (cwd, ...args) => execa('npm', args, { cwd, env: installEnv, extendEnv: false });

async function assertInstalls(source) {
  const prefix = makeFolder();
  await npm(prefix, 'install', '--global', '--prefix', prefix, '--prefer-offline', source);
  const { root } = scriptedProject(countUp);
  const { stdout } = await execa(
    join(prefix, process.platform === 'win32' ? '' : 'bin', 'ralph-loop'),
    ['run', '--json'],
    {
      cwd: root,
    },
  );
  assert.equal(JSON.parse(stdout).attempts.length, 3);
}

describe('outside the checkout', function () {
  this.timeout(600_000);

  it('the CLI installs from a packed tarball and does its job', async () => {
    const folder = makeFolder();
    await npm(PROJECT, 'pack', '--ignore-scripts', '--pack-destination', folder);
    await assertInstalls(join(folder, readdirSync(folder)[0]));
  });

  it('the CLI installs from a git URL and does its job', async () => {
    const copy = makeRepo();
    const files = git(PROJECT, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
    for (const path of files.filter((each) => each && existsSync(join(PROJECT, each))))
      cpSync(join(PROJECT, path), join(copy, path));
    git(copy, 'add', '.');
    git(copy, 'commit', '-qm', 'Ralph');
    await assertInstalls(`git+${pathToFileURL(copy).href}`);
  });

  it('the demo goes from red to green', async () => {
    const { all } = await execa(process.execPath, ['scripts/demo.js'], { cwd: PROJECT, all: true });
    assert.match(all, /stand-in[^]*2 failing[^]*Passed/);
  });
});
