import assert from 'node:assert/strict';
import { existsSync, rmSync, utimesSync } from 'node:fs';
import { listRunIds } from '../../src/engine/runs.ts';
import { prune } from '../../src/engine/retention.ts';
import { openWorkspace } from '../../src/engine/workspace.ts';
import { eventually, read } from '../support/files.js';
import { recordsOf } from '../support/observe.js';
import { countUp, scriptedProject } from '../support/ralph.js';

const NO_LIMITS = { ageMs: Infinity, youngMs: 0, bytes: Infinity, orphanMs: Infinity, everyMs: 0 };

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

      const told = [];
      const tell = async (notice) => told.push(notice);
      const workspace = await openWorkspace(project.root);
      await prune(workspace, tell, NO_LIMITS);
      assert.equal((await listRunIds(workspace)).length, 4);
      await prune(workspace, tell, { ...NO_LIMITS, [limit]: 0 });
      assert.deepEqual(await listRunIds(workspace), [newest, undoable, live]);
      assert.match(told.join(), new RegExp(`deleted.*${ids[0]}`));
      assert.match((await project.ralph('delete', live)).stderr, /it is live/);

      await project.ralph('stop');
      await resumed;
      await project.ralph('delete', newest);
      await project.ralph('revert', '--undo');
      assert.deepEqual(
        [await listRunIds(workspace), read(project.root, 'count.txt')],
        [[undoable, live], '-4'],
      );
    });
  }

  it('deletes no recent run for size alone', async () => {
    const project = scriptedProject(countUp);
    for (let runs = 0; runs < 2; runs++) await project.run('--max-attempts', '1');
    const workspace = await openWorkspace(project.root);
    await prune(workspace, assert.fail, { ...NO_LIMITS, youngMs: 3_600_000, bytes: 0 });
    assert.equal((await listRunIds(workspace)).length, 2);
  });

  it('deletes the records of a project that has long been gone, and no others', async () => {
    const projects = [1, 2, 3, 4].map(() => scriptedProject(countUp));
    for (const project of projects) await project.run('--max-attempts', '1');
    const records = projects.map(({ root }) => recordsOf(root));
    for (const index of [1, 2]) rmSync(projects[index].root, { recursive: true });
    for (const index of [2, 3]) utimesSync(records[index], 0, 0);
    await prune(await openWorkspace(projects[0].root), assert.fail, { ...NO_LIMITS, orphanMs: 3_600_000 });
    assert.deepEqual(records.map(existsSync), [true, true, false, true]);
  });
});
