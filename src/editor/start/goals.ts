import { readdir } from 'node:fs/promises';
import * as vscode from 'vscode';
import { oneLine } from '../../text.ts';
import type { RunsModel } from '../model.ts';
import type { Draft, Work } from './draft.ts';
import { pathInFolder } from './folder.ts';
import { type Choice, runMenu } from './pick.ts';

const GOAL_FILE = /^prompt.*\.md$/i;
const TASK_LIST = /^(prd|tasks?|todo|fix_plan|(implementation_)?plan)\.(md|json|ya?ml)$/i;

/** Lets the user pick a recent goal, a goal file or a task list. */
export async function pickGoal(draft: Draft, model: RunsModel): Promise<void> {
  const use = (goal: string, file?: Work): unknown => Object.assign(draft, { goal, file });
  const names = await readdir(draft.workspace.root);
  const { goalFile, tasks } = draft.config;
  const files = (pattern: RegExp, configured?: string): string[] => [
    ...new Set([...(configured ? [configured] : []), ...names.filter((name) => pattern.test(name))]),
  ];
  const recent = model.runs.flatMap(({ workspace, run }) =>
    workspace.root === draft.workspace.root && !run.plan.list ? (run.plan.goal ?? []) : [],
  );

  async function browse(key: 'goalFile' | 'tasks'): Promise<void> {
    const [uri] =
      (await vscode.window.showOpenDialog({ defaultUri: draft.folder.uri, openLabel: 'Use' })) ?? [];
    if (uri) use('', { [key]: pathInFolder(draft.folder, uri) });
  }

  await runMenu('Pick a goal', [
    { icon: 'pass', label: 'Make the checks pass', run: () => use('') },
    'Recent goals',
    ...[...new Set(recent)].map((goal): Choice => ({
      icon: 'history',
      label: oneLine(goal, 200),
      run: () => use(goal),
    })),
    'Goal files',
    ...files(GOAL_FILE, goalFile).map((name): Choice => ({
      icon: 'file',
      label: name,
      run: () => use('', { goalFile: name }),
    })),
    { icon: 'folder-opened', label: 'Choose a Goal File…', run: () => browse('goalFile') },
    'Task lists',
    ...files(TASK_LIST, tasks).map((name): Choice => ({
      icon: 'checklist',
      label: name,
      run: () => use('', { tasks: name }),
    })),
    { icon: 'folder-opened', label: 'Choose a Task List…', run: () => browse('tasks') },
  ]);
}
