import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { liveRunIds, loadRun } from '../../../src/engine/runs.ts';
import { openWorkspace } from '../../../src/engine/workspace.ts';
import { eventually, read } from '../../support/files.js';

const { executeCommand } = vscode.commands;
const extension = vscode.extensions.getExtension('ralph-loop.ralph-loop');
const root = vscode.workspace.workspaceFolders[0].uri.fsPath;

describe('Ralph', () => {
  let run;

  before(async () => {
    await extension.activate();
    const workspace = await openWorkspace(root);
    let started = false;
    void executeCommand('ralph.runLoop').then(() => (started = true));
    await eventually(() =>
      executeCommand('workbench.action.acceptSelectedQuickOpenItem').then(() => started),
    );
    await eventually(async () => (await liveRunIds(workspace)).length === 0);
    run = await loadRun(workspace);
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
    assert.equal(run.ending.reason, 'verification_passed');
    assert.equal(run.attempts.length, 3);
    assert.equal(run.attempts[2].verification.verdicts[0].tests.passed, 1);
  });

  it("takes no permission from the repository's own settings", () => {
    assert.deepEqual(run.plan.preferences, { extraArgs: [], allow: [], bypassPermissions: false });
  });

  it('reverts to an attempt and one file to before an attempt, and undoes each', async () => {
    const runId = run.id;
    for (const [command, selection, count] of [
      ['ralph.revert', { runId, attempt: 2 }, '2\n'],
      ['ralph.revertFile', { runId, attempt: 2, path: 'count.txt' }, '1\n'],
      ['ralph.undoRevert', { runId }, '2\n'],
      ['ralph.undoRevert', undefined, '3\n'],
    ]) {
      await executeCommand(command, selection);
      assert.equal(read(root, 'count.txt'), count, command);
    }
  });
});
