import { basename } from 'node:path';
import * as vscode from 'vscode';
import { rootOf } from '../../engine/runs.ts';
import { type Answer, answerItem } from '../../engine/sign-off.ts';
import { keyOf, openItems } from '../../run/sign-off.ts';
import { describeItem, ITEM_TITLES } from '../../view/sign-off.ts';
import { notify, running } from '../ask.ts';
import { columnForFiles } from '../columns.ts';
import { versionUri } from '../review/versions.ts';
import { offerToSave } from '../unsaved.ts';
import { fileUri } from '../uris.ts';
import { resume } from './control.ts';
import type { RunCommand, Target } from './target.ts';

export const SIGN_OFF_COMMANDS: Record<string, RunCommand> = {
  'ralph.showItem': { needs: ['sign'], perform: show },
  'ralph.accept': { needs: ['sign'], perform: (target) => answer(target, 'accept') },
  'ralph.reject': { needs: ['sign'], perform: (target) => answer(target, 'reject') },
};

/** Answers one item, or all. The run goes on once none is left. */
async function answer(target: Target, signOff: Answer): Promise<void> {
  const { view, item } = target;
  const { workspace, run } = view;
  if (item === undefined || openItems(run).length === 1) return resume(target, { signOff });
  if (signOff === 'reject' && !(await offerToSave(rootOf(workspace, run), 'the change is rejected'))) return;
  await answerItem(workspace, run, signOff, item);
}

/** The old expectation beside the new. Ignored files and secrets are never shown. */
async function show({ view, runId, item: key }: Target): Promise<unknown> {
  const item = openItems(view.run).find((each) => keyOf(each) === key);
  if (!item) return;
  const title = ITEM_TITLES[item.kind];
  const diffs = (item.kind === 'secret' ? [] : item.files)
    .filter(({ ignored }) => !ignored)
    .map(({ path, before, after }) => [
      fileUri(view, path),
      ...(['before', 'after'] as const).map((side) => versionUri(view, { runId, path, before, after, side })),
    ]);
  const [only, second] = diffs;
  if (!only)
    return notify('Information', describeItem(item), { 'Show Log': running('ralph.showLog', { runId }) });
  if (second) return vscode.commands.executeCommand('vscode.changes', `Ralph: ${title}`, diffs);
  const options = { viewColumn: columnForFiles(), preview: true, preserveFocus: true };
  return vscode.commands.executeCommand(
    'vscode.diff',
    only[1],
    only[2],
    `${basename(only[0]!.path)} (${title})`,
    options,
  );
}
