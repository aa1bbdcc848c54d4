import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { endingOf, liveJobIds, loadJob, planOf } from '../../../src/runs/job.ts';
import { openWorkspace } from '../../../src/runs/workspace.ts';
import { eventually, read } from '../../support/files.js';

const { executeCommand } = vscode.commands;
const extension = vscode.extensions.getExtension('ralph-loop.ralph-loop');
const root = vscode.workspace.workspaceFolders[0].uri.fsPath;

describe('Ralph', () => {
  let job;

  before(async () => {
    await extension.activate();
    const workspace = await openWorkspace(root);
    let started = false;
    void executeCommand('ralph.runLoop').then(() => (started = true));
    await eventually(() =>
      executeCommand('workbench.action.acceptSelectedQuickOpenItem').then(() => started),
    );
    await eventually(async () => (await liveJobIds(workspace)).length === 0);
    job = await loadJob(workspace);
  });

  it('registers every command that its manifest names', async () => {
    const registered = await vscode.commands.getCommands();
    const named = JSON.stringify(extension.packageJSON.contributes).match(
      /(?<="command":"|\(command:)[\w.]+/g,
    );
    assert.deepEqual(
      named.filter((id) => !registered.includes(id)),
      [],
    );
  });

  it('runs the loop until the checks pass', () => {
    assert.equal(endingOf(job).reason, 'verification_passed');
    assert.equal(job.runs[0].attempts.length, 3);
    assert.equal(job.runs[0].attempts[2].verification.verdicts[0].tests.passed, 1);
  });

  it("takes no permission from the repository's own settings", () => {
    assert.deepEqual(planOf(job).preferences, { extraArgs: [], allow: [], bypassPermissions: false });
  });

  it('reverts to an attempt and one file to before an attempt, and undoes each', async () => {
    const jobId = job.id;
    for (const [command, selection, count] of [
      ['ralph.revert', { jobId, attempt: 2 }, '2\n'],
      ['ralph.revertFile', { jobId, attempt: 2, path: 'count.txt' }, '1\n'],
      ['ralph.undoRevert', { jobId }, '2\n'],
      ['ralph.undoRevert', undefined, '3\n'],
    ]) {
      await executeCommand(command, selection);
      assert.equal(read(root, 'count.txt'), count, command);
    }
  });
});
