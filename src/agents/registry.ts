import type { AgentChoice, AgentName } from '../config/schema.ts';
import { RalphError } from '../errors.ts';
import { findProgram } from '../process/find.ts';
import type { CliAdapter } from './cli/adapter.ts';
import { claude } from './cli/claude.ts';
import { codex } from './cli/codex.ts';
import { copilot } from './cli/copilot.ts';
import { gemini } from './cli/gemini.ts';
import { opencode } from './cli/opencode.ts';
import { cliAgent } from './cli/runner.ts';
import { commandAgent } from './command.ts';
import { locate, programAt, versionOf } from './locate.ts';
import { withoutVariables } from './permissions.ts';
import type { Agent } from './types.ts';

type CliName = Exclude<AgentName, 'vscode'>;

export interface AgentInspection {
  name: CliName;
  label: string;
  /** Null when it is not installed. */
  path: string | null;
  searched: string[];
  version: string | null;
  /** The command that installs it. */
  install: string;
}

/** In order of preference. Each one's name is also the name of its program. */
const ADAPTERS: Record<CliName, CliAdapter> = { claude, codex, gemini, opencode, copilot };
const NAMES = Object.keys(ADAPTERS) as CliName[];
const MAX_LABEL = 40;

export async function createAgent(choice: AgentChoice, { root }: { root: string }): Promise<Agent> {
  if ('command' in choice) return commandAgent(choice.command, agentLabel(choice), root);
  if ('acp' in choice) {
    const { acpAgent } = await import('./acp/agent.ts');
    return acpAgent(choice, agentLabel(choice), root);
  }
  if (choice.name === 'vscode') {
    throw new RalphError(
      'no_agent',
      `The agent "vscode" only works in VS Code. Choose one of: ${NAMES.join(', ')}.`,
    );
  }
  const adapter = ADAPTERS[choice.name];
  const program = await locate(choice.name, `Install ${adapter.label} with: ${installCommand(adapter)}`);
  return cliAgent(adapter, program, choice.model);
}

/** The installed agent CLIs, in order of preference. None of them is run. */
export async function detectAgents(): Promise<AgentName[]> {
  const found = await Promise.all(NAMES.map(findProgram));
  return NAMES.filter((_, index) => found[index]!.path);
}

export function agentLabel(choice: AgentChoice): string {
  if ('name' in choice) return choice.name === 'vscode' ? 'VS Code model' : ADAPTERS[choice.name].label;
  // Without leading variables, which may hold keys, and without folders.
  const words = withoutVariables('acp' in choice ? choice.acp : choice.command);
  const [program = '', script] = words.match(/"[^"]*"|'[^']*'|\S+/g) ?? [];
  const named = script?.startsWith('-') === false ? [program, script] : [program];
  const label = named.map((word) => word.replace(/^.*[\\/]|["']/g, '')).join(' ');
  return label.slice(0, MAX_LABEL) + ('acp' in choice ? ' (ACP)' : '');
}

/** Every agent CLI that Ralph knows: where it is or was looked for, and its version. */
export function inspectAgents(): Promise<AgentInspection[]> {
  return Promise.all(
    NAMES.map(async (name) => {
      const adapter = ADAPTERS[name];
      const { path, searched } = await findProgram(name);
      const version = path && (await versionOf(programAt(path, searched)));
      return { name, label: adapter.label, path, searched, version, install: installCommand(adapter) };
    }),
  );
}

function installCommand(adapter: CliAdapter): string {
  return `npm install -g ${adapter.npmPackage}`;
}
