import { readFile } from 'node:fs/promises';
import * as vscode from 'vscode';
import { agentLabel, detectAgents } from '../../agents/registry.ts';
import { findConfigFile } from '../../config/load.ts';
import { type AgentChoice, budgetSchema, type Verifier } from '../../config/schema.ts';
import { detectProject } from '../../verify/detect.ts';
import { describePlan, describeVerifier } from '../../view/plan.ts';
import { notify, running } from '../ask.ts';
import type { RunsModel } from '../model.ts';
import { plain } from '../plain.ts';
import { tellLiveRuns } from '../saves.ts';
import { type Draft, planDraft, saveDraft } from './draft.ts';
import { askText, type Choice, runMenu } from './pick.ts';

const BUDGETS = [
  {
    key: 'attempts',
    icon: 'sync',
    label: 'Attempts',
    prompt: 'How many attempts at most?',
    unit: 'whole number',
  },
  { key: 'minutes', icon: 'watch', label: 'Minutes', prompt: 'How many minutes at most?', unit: 'number' },
  {
    key: 'usd',
    icon: 'credit-card',
    label: 'Cost in USD',
    prompt: 'How many US dollars at most?',
    unit: 'number',
  },
] as const;

/** Lets the user change one thing about the run. */
export async function changeOption(draft: Draft, model: RunsModel): Promise<void> {
  const { choices, config } = draft;
  const plan = await planDraft(draft).catch(() => undefined);
  const planned = Object.fromEntries(plan ? describePlan(plan) : []);
  const budget = plan?.budget ?? { ...config.budget, ...choices.budget };
  const review = choices.review ?? config.review;
  const knownFailures = choices.knownFailures ?? config.knownFailures;
  const toggle = (on: boolean): string => (on ? 'On' : 'Off');

  await runMenu('What do you want to change?', [
    {
      icon: 'hubot',
      label: 'Agent',
      description: planned.Agent,
      run: () => pickAgent(draft, 'Pick an agent'),
    },
    { icon: 'beaker', label: 'Checks', description: planned.Checks, run: () => pickChecks(draft) },
    'Budget',
    ...BUDGETS.map((limit): Choice => ({
      ...limit,
      description: budget[limit.key]?.toString(),
      run: () => askBudget(draft, limit, budget[limit.key]),
    })),
    'How to run',
    {
      icon: 'git-branch',
      label: 'Run in a Worktree',
      description: `${toggle(Boolean(draft.worktree))} · leaves your files alone until you apply the result`,
      run: () => toggleWorktree(draft),
    },
    {
      icon: 'eye',
      label: 'Review Mode',
      description: `${toggle(review)} · pauses after each attempt`,
      run: () => (choices.review = !review),
    },
    {
      icon: 'law',
      label: 'Accept Test Changes',
      description: `${toggle(Boolean(choices.acceptChanges))} · no sign-off for explained changes to passing tests`,
      run: () => (choices.acceptChanges = !choices.acceptChanges),
    },
    {
      icon: 'history',
      label: 'Leave Known Failures',
      description: `${toggle(knownFailures)} · adding no failure is enough`,
      run: () => (choices.knownFailures = !knownFailures),
    },
    '',
    { icon: 'save', label: 'Save to ralph.json', run: () => save(draft, model) },
  ]);
}

export async function pickAgent({ choices }: Draft, question: string): Promise<void> {
  const [installed, models] = await Promise.all([detectAgents(), vscode.lm.selectChatModels()]);
  const use = (agent: AgentChoice): unknown => (choices.agents = [agent]);

  async function askCommand(): Promise<void> {
    const command = await askText({
      prompt: 'A command that takes the prompt on stdin.',
      placeHolder: 'my-agent --flag',
    });
    if (command) use({ command });
  }

  await runMenu(question, [
    ...installed.map((name): Choice => ({
      icon: 'terminal',
      label: agentLabel({ name }),
      run: () => use({ name }),
    })),
    'Models in VS Code',
    ...models.map(({ id, name, vendor }): Choice => ({
      icon: 'sparkle',
      label: name,
      description: vendor,
      run: () => use({ name: 'vscode', model: id }),
    })),
    '',
    { icon: 'edit', label: 'Another Command…', run: askCommand },
  ]);
}

export async function askForCheck(prompt: string): Promise<Verifier | undefined> {
  const run = await askText({
    prompt,
    placeHolder: 'npm test',
    validateInput: (text) =>
      text.trim() ? undefined : 'Without a check, Ralph cannot tell when the work is done.',
  });
  return run ? { run } : undefined;
}

async function pickChecks({ workspace, config, choices }: Draft): Promise<void> {
  const { checks: detected } = await detectProject(workspace.root);
  const current = choices.verify ?? config.verify ?? detected;
  const all = [...current, ...(config.verify ?? []), ...detected];
  const names = all.map(describeVerifier);
  const offered = all.filter((_, index) => index < current.length || names.indexOf(names[index]!) === index);
  const items: (vscode.QuickPickItem & { verifier?: Verifier })[] = [
    ...offered.map((verifier) => ({
      label: plain(describeVerifier(verifier)),
      picked: current.includes(verifier),
      verifier,
    })),
    { label: '$(add) Another Command…', picked: current.length === 0 },
  ];
  const picked = await vscode.window.showQuickPick(items, {
    title: 'Ralph: Run Loop',
    placeHolder: 'What must pass?',
    canPickMany: true,
    ignoreFocusOut: true,
  });
  if (!picked) return;

  const verify = items.flatMap((item) => (picked.includes(item) && item.verifier) || []);
  if (picked.length === verify.length) return void (choices.verify = verify);
  const added = await askForCheck('A command that exits with 0 only when the work is right.');
  if (added) choices.verify = [...verify, added];
}

async function askBudget({ choices }: Draft, limit: (typeof BUDGETS)[number], now?: number): Promise<void> {
  const { key, prompt, unit } = limit;
  const isValid = (text: string): boolean => budgetSchema.shape[key].safeParse(Number(text)).success;
  const text = await askText({
    prompt,
    value: now?.toString(),
    validateInput: (typed) => (isValid(typed) ? undefined : `Enter a ${unit} above 0.`),
  });
  if (text) choices.budget = { ...choices.budget, [key]: Number(text) };
}

async function toggleWorktree(draft: Draft): Promise<void> {
  if (draft.worktree) return void (draft.worktree = undefined);
  const { worktree, install } = draft.config;
  const usual = worktree.setup ?? install ?? (await detectProject(draft.workspace.root)).install;
  const setup = await askText({
    prompt: 'The command that makes a new worktree runnable. Leave it empty if none is needed.',
    value: usual || '',
  });
  if (setup !== undefined) draft.worktree = { setup: setup || null };
}

async function save(draft: Draft, model: RunsModel): Promise<void> {
  const old = await findConfigFile(draft.workspace.root);
  const before = old === null ? null : await readFile(old);
  const file = vscode.Uri.file(await saveDraft(draft));
  await tellLiveRuns(model, file, before, await readFile(file.fsPath));
  notify('Information', 'Saved to ralph.json.', { Open: running('vscode.open', file) });
}
