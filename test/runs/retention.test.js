import assert from 'node:assert/strict';
import { listJobIds } from '../../src/runs/job.ts';
import { pruneJobs } from '../../src/runs/retention.ts';
import { openWorkspace } from '../../src/runs/workspace.ts';
import { eventually, read } from '../support/files.js';
import { scriptedProject } from '../support/ralph.js';

const NO_LIMITS = { ageMs: Infinity, bytes: Infinity, everyMs: 0 };

describe('retention', () => {
  for (const limit of ['ageMs', 'bytes']) {
    it(`prunes by ${limit}, but never the newest run, a live one or the latest undo`, async () => {
      const project = scriptedProject(({ call, write, signal, hang }) =>
        call < 5 ? write('count.txt', `${-call}`) : (signal('working'), hang()),
      );
      const ids = [];
      for (let runs = 0; runs < 4; runs++) ids.push((await project.run('--max-attempts', '1')).json.runId);
      const [, live, undoable, newest] = ids;
      await project.ralph('revert', '0', '--run', undoable, '--yes');
      const resumed = project.resume('--run', live, '--max-attempts', '2');
      await eventually(() => project.agent.signalled('working'));

      const workspace = await openWorkspace(project.root);
      await pruneJobs(workspace, NO_LIMITS);
      assert.equal((await listJobIds(workspace)).length, 4);
      await pruneJobs(workspace, { ...NO_LIMITS, [limit]: 0 });
      assert.deepEqual(await listJobIds(workspace), [newest, undoable, live]);
      assert.match((await project.ralph('delete', live)).stderr, /it is live/);

      await project.ralph('stop');
      await resumed;
      await project.ralph('delete', newest);
      await project.ralph('revert', '--undo');
      assert.deepEqual(
        [await listJobIds(workspace), read(project.root, 'count.txt')],
        [[undoable, live], '-4'],
      );
    });
  }
});
