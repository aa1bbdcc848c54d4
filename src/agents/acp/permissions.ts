import type { PermissionOption, RequestPermissionResponse } from '@agentclientprotocol/sdk/unstable';
import { isEditable, isInside, mayRun, permissionsFor } from '../permissions.ts';
import type { ToolUse } from '../tools.ts';
import type { Transcript } from '../transcript.ts';
import type { AgentRequest } from '../types.ts';
import type { AcpToolUse } from './updates.ts';

/** Answers for the user, and only ever for this once: an agent may store an "always". */
export function answerPermission(
  use: AcpToolUse,
  options: PermissionOption[],
  request: AgentRequest,
  transcript: Transcript,
): RequestPermissionResponse {
  const allowed = isAllowed(use, request);
  if (!allowed) transcript.deny(use, ruleFor);
  const option = options.find(({ kind }) => kind === (allowed ? 'allow_once' : 'reject_once'));
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}

function isAllowed(use: AcpToolUse, request: AgentRequest): boolean {
  const { tools } = permissionsFor(request);
  if (request.preferences.bypassPermissions || tools.includes(use.name) || tools.includes(ruleFor(use)))
    return true;
  const everyPath = (test: (path: string) => boolean): boolean =>
    use.paths.length > 0 && use.paths.every(test);
  switch (use.kind) {
    case 'run':
      return mayRun(request, use.target);
    case 'edit':
      return everyPath((path) => isEditable(request, path));
    case 'read':
      return everyPath((path) => isInside(request.root, path) || isInside(request.logFolder, path));
    default:
      return use.name === 'think';
  }
}

function ruleFor({ name, target }: ToolUse): string {
  return `${name}(${target})`;
}
