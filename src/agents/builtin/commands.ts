import * as z from 'zod';
import { commandDenial } from '../permissions.ts';
import type { AgentRequest } from '../types.ts';
import { Mistake } from './errors.ts';
import { capture } from './output.ts';
import { defineTool, systemText, type Workplace } from './tool.ts';
import { untilAborted } from './until-aborted.ts';

/** Named flags only: others, such as --output and --no-index, reach outside the workspace. */
const LOOKS_AT_GIT =
  /^git (status|diff)( (-s|--short|--porcelain|--stat|--name-only|--name-status|--cached|--staged|HEAD))*$/;

export const runCommand = defineTool({
  name: 'run_command',
  description:
    'Runs a shell command in the workspace, with no input. The checks, exactly as given, `git status` and ' +
    '`git diff` run at once. Anything else waits for a person who may be away, so prefer the other tools.',
  kind: 'run',
  input: z.object({ command: systemText.trim().min(1) }),
  target: ({ command }) => command,
  async run({ command }, place) {
    if (!isAllowed(command, place.request) && !(await askUser(command, place))) {
      return 'The user did not allow this command. Go on without it.';
    }
    const { exitCode, ending, error, output } = await capture(
      {
        command,
        cwd: place.request.root,
        mergeOutput: true,
        env: { ...place.request.env, CI: 'true', GIT_OPTIONAL_LOCKS: '0' },
      },
      place,
    );
    return `${output}\n[${exitCode === null ? (error ?? ending) : `exit code ${exitCode}`}]`.trimStart();
  },
});

function isAllowed(command: string, { commands, preferences }: AgentRequest): boolean {
  const listed = [...commands, ...preferences.allow].some((allowed) => allowed.trim() === command);
  return listed || preferences.bypassPermissions || LOOKS_AT_GIT.test(command);
}

/** No answer in time is a refusal. */
async function askUser(command: string, place: Workplace): Promise<boolean> {
  const { denials, signal } = place;
  if (denials.some(({ rule }) => rule === command))
    throw new Mistake('The user already refused this command.');
  const approved = await untilAborted(signal, () => place.approve(command, signal)).catch((error) => {
    if (!signal.aborted) throw error;
    return false;
  });
  if (!approved && !place.request.signal.aborted) denials.push(commandDenial(command));
  return approved;
}
