import { inspectAgents } from '../agents/registry.ts';
import { findConfigFile } from '../config/load.ts';
import { type Choices, preflight } from '../engine/preflight.ts';
import { openWorkspace } from '../engine/workspace.ts';
import { messageOf } from '../errors.ts';
import { userGit } from '../git/user-git.ts';
import { findProgram } from '../process/find.ts';
import { describePlan } from './plan.ts';

/** What Ralph finds, where, and at which version, as plain text. `ready` is whether a run could start. */
export async function diagnose(
  folder: string,
  choices: Choices = {},
): Promise<{ text: string; ready: boolean }> {
  const [git, agents, project] = await Promise.all([
    describeGit(folder),
    inspectAgents(),
    describeProject(folder, choices),
  ]);
  const missing = agents.find(({ path }) => !path);
  const rows: [string, string][] = [
    ['Node.js', `${process.versions.node} at ${process.execPath}`],
    ['git', git],
    ...agents.map(({ label, path, version, install }): [string, string] => [
      label,
      path ? `${version ?? 'unknown version'} at ${path}` : `not found (${install})`,
    ]),
    ['Looked in', missing?.searched.join(', ') ?? ''],
    ...project.rows,
  ];
  const text = rows.flatMap(([label, value]) => (value ? `${label.padEnd(13)}${value}\n` : [])).join('');
  return { text, ready: project.ready };
}

async function describeGit(folder: string): Promise<string> {
  const { path } = await findProgram('git');
  const version = await userGit(folder)
    .version()
    .catch(() => null);
  return version?.installed ? `${version.major}.${version.minor}.${version.patch} at ${path}` : 'not found';
}

async function describeProject(
  folder: string,
  choices: Choices,
): Promise<{ rows: [string, string][]; ready: boolean }> {
  const rows: [string, string][] = [];
  try {
    const workspace = await openWorkspace(folder);
    rows.push(['Workspace', workspace.root], ['Records', workspace.records]);
    rows.push(['Settings', (await findConfigFile(workspace.root)) ?? 'no ralph.json']);
    return { rows: [...rows, ...describePlan(await preflight(workspace, choices))], ready: true };
  } catch (error) {
    return { rows: [...rows, ['Problem', messageOf(error)]], ready: false };
  }
}
