import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { delimiter, join, relative } from 'node:path';
import { findProgram } from '../../src/process/find.ts';
import { callAgent, withEnv } from '../support/agent-calls.js';
import { makeFolder } from '../support/files.js';

function homeWith(programs, files) {
  const home = makeFolder({ ...programs, ...files });
  for (const path of Object.keys(programs)) chmodSync(join(home, path), 0o755);
  return home;
}

describe('finding a program', () => {
  it("P7: an agent on the login shell's PATH alone starts, with its interpreter", async () => {
    const HOME = homeWith(
      {
        '我的 工具/my-agent': '#!/usr/bin/env my-runtime\necho started',
        '我的 工具/my-runtime': '#!/bin/sh\nexec sh "$@"',
      },
      { '.profile': 'echo Welcome; export PATH="$HOME/我的 工具:$PATH"' },
    );
    await withEnv({ HOME, SHELL: '/bin/sh' }, async () => {
      assert.equal((await findProgram('my-agent')).path, join(HOME, '我的 工具', 'my-agent'));
      assert.equal((await callAgent({ command: 'my-agent' }, makeFolder())).message, 'started');
    });
  });

  it('P7: looks in usual install folders, and says where it looked', async () => {
    const HOME = homeWith({ '.local/bin/my-agent': '' }, { '.local/bin/not-runnable': '' });
    await withEnv({ HOME, SHELL: '/no/such/shell' }, async () => {
      assert.equal((await findProgram('my-agent')).path, join(HOME, '.local/bin/my-agent'));
      const { path, searched } = await findProgram('not-runnable');
      assert.equal(path, null);
      assert.ok(
        searched.includes(join(HOME, '.local/bin')) &&
          searched.includes(process.env.PATH.split(delimiter)[0]),
      );
    });
  });

  it('ignores relative folders on the PATH', async () => {
    const PATH = relative('.', homeWith({ 'my-agent': '' }));
    await withEnv({ PATH }, async () => assert.equal((await findProgram('my-agent')).path, null));
  });
});
