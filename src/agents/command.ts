import { stripVTControlCharacters } from 'node:util';
import { show } from './activity.ts';
import { type Exit, exitError, startAgentProcess } from './agent-process.ts';
import { classify } from './failures.ts';
import { finalWords } from './final-words.ts';
import { readLines } from './lines.ts';
import { locateCommand, withArguments } from './locate.ts';
import type { Agent, AgentError, AgentRequest, AgentResult } from './types.ts';

const MAX_MESSAGE = 256 * 1024;

/** Any shell command that takes the prompt on stdin. What it prints is its message. */
export async function commandAgent(command: string, label: string, root: string): Promise<Agent> {
  const env = await locateCommand(command, root);
  return { label, hasTextMode: false, notices: [], call };

  async function call(request: AgentRequest): Promise<AgentResult> {
    const line = withArguments(command, request.preferences.extraArgs);
    const running = startAgentProcess(request, { command: line, env, input: request.prompt }, say);
    function say(lines: string[]): void {
      running.heard();
      show(request, 'say', lines.join('\n'));
    }

    const kept = MAX_MESSAGE + request.prompt.length;
    let output = '';
    running.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      output += chunk;
      if (output.length > 2 * kept) output = output.slice(-kept);
    });
    const [exit] = await Promise.all([running.finished, readLines(running.stdout, MAX_MESSAGE, say)]);

    const message = finalWords(withoutEcho(output, request.prompt)).slice(-MAX_MESSAGE).trim();
    const result = { message, usage: null, denials: [] };
    if (exit.exitCode === 0 || exit.ending === 'cancelled') return result;
    return { ...result, error: errorOf(label, exit, message, request) };
  }
}

function withoutEcho(output: string, prompt: string): string {
  const tidy = (text: string): string => stripVTControlCharacters(text).replaceAll('\r\n', '\n');
  return tidy(output).replaceAll(tidy(prompt).trim(), '');
}

/**
 * A command may wrap an agent CLI. Only its last words on stderr count, or else the only line that it
 * printed, since anything more may be a tool's output.
 */
function errorOf(label: string, exit: Exit, message: string, request: AgentRequest): AgentError {
  const error = exitError(label, exit, request);
  const text = exit.stderr.at(-1)?.trim() ?? (message.includes('\n') ? '' : message);
  if (error.kind !== 'crashed' || !text || request.prompt.includes(text)) return error;
  const classified = classify({ text }, { label, signIn: 'Sign in to the agent, then resume.' });
  return classified.kind === 'crashed' ? error : classified;
}
