import * as vscode from 'vscode';
import * as z from 'zod';
import type { AgentPreferences } from '../agents/types.ts';
import { AGENT_NAMES, type AgentChoice, type Config } from '../config/schema.ts';

const texts = z.array(z.string()).catch([]);

/** Their scope in the manifest keeps a repository's own settings from changing these. */
export function agentPreferences(): AgentPreferences {
  const settings = vscode.workspace.getConfiguration('ralph');
  return {
    extraArgs: texts.parse(settings.get('agentArguments')),
    allow: texts.parse(settings.get('allowedCommands')),
    bypassPermissions: settings.get('bypassPermissions') === true,
  };
}

/** The user's preferred agent, for a project that names none. */
export function preferredAgents({ agent, model }: Config): AgentChoice[] | undefined {
  const chosen = vscode.workspace.getConfiguration('ralph').get('preferredAgent');
  const name = AGENT_NAMES.find((known) => known === chosen);
  return name && !agent ? [{ name, model }] : undefined;
}

export async function alwaysAllow(rules: string[]): Promise<void> {
  const all = [...new Set([...agentPreferences().allow, ...rules])];
  await vscode.workspace
    .getConfiguration('ralph')
    .update('allowedCommands', all, vscode.ConfigurationTarget.Global);
}
