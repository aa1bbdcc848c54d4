import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { PROJECT } from '../support/environment.js';
import { makeRepo, read } from '../support/files.js';
import { ralph } from '../support/ralph.js';

// Each archive is a workspace as a release left it: a list of two tasks that passed, reverted to attempt 1.
// They are never made again. A new format adds one.
describe('records of a released format', () => {
  for (const archive of ['format-1.tar.gz']) {
    it(`${archive} opens, undoes, reverts and resumes`, async () => {
      const root = makeRepo();
      execFileSync('tar', ['-xzpf', join(PROJECT, 'test/fixtures', archive)], { cwd: root });
      const { json } = await ralph(root, 'status', '--json');
      assert.deepEqual(
        json.attempts.map(({ changedFiles }) => changedFiles),
        [['part1.txt'], ['part2.txt']],
      );
      assert.match((await ralph(root, 'diff', '2')).stdout, /^\+2\r$/m);

      await ralph(root, 'revert', '--undo');
      assert.equal(read(root, 'part2.txt'), '2\r\n');
      await ralph(root, 'revert', '0');
      assert.equal(read(root, 'TODO.md'), '- [ ] Part 1\n- [ ] Part 2\n');
      assert.equal((await ralph(root, 'resume')).code, 0);
      assert.equal(read(root, 'TODO.md'), '- [x] Part 1\n- [x] Part 2\n');
    });
  }
});
