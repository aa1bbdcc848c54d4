import type {
  PromptResponse,
  SessionUpdate,
  StopReason,
  ToolCallUpdate,
  ToolKind,
} from '@agentclientprotocol/sdk/unstable';
import { type Failure, kindOf } from '../failures.ts';
import { toolTarget, type ToolUse } from '../tools.ts';
import type { Transcript } from '../transcript.ts';
import type { Activity, Usage } from '../types.ts';
import { NOTHING, share } from '../usage.ts';

export interface Updates {
  add(update: SessionUpdate): void;
  /** All that is known of a tool call: an update holds only what changed. */
  describe(update: ToolCallUpdate): AcpToolUse;
  finish(response: PromptResponse): void;
}

export interface AcpToolUse extends ToolUse {
  paths: string[];
}

const MAX_OPEN_CALLS = 200;
const KINDS: Partial<Record<ToolKind, Activity['kind']>> = {
  read: 'read',
  search: 'read',
  edit: 'edit',
  delete: 'edit',
  move: 'edit',
  execute: 'run',
};

/** Writes an agent's session updates to the transcript. */
export function followUpdates(transcript: Transcript): Updates {
  const calls = new Map<string, ToolCallUpdate & { shown?: boolean }>();
  // A later prompt's count includes the earlier ones'.
  let tokensSoFar: Usage | undefined;
  let lastPiece = '';
  return { add, describe, finish };

  function add(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      lastPiece = update.content.text;
      transcript.sayPiece(lastPiece);
    } else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      const use = describe(update);
      const call = calls.get(update.toolCallId)!;
      // Some announce a call before they know its arguments.
      if (call.shown || ((call.status ?? 'pending') === 'pending' && !call.rawInput)) return;
      call.shown = true;
      transcript.use(use);
    } else if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD') {
      transcript.report(
        share({ ...NOTHING, usd: update.cost.amount }, { ...NOTHING, usd: transcript.earlier?.usd ?? null }),
      );
    }
  }

  function describe(update: ToolCallUpdate): AcpToolUse {
    const known = calls.get(update.toolCallId);
    const target = toolTarget.parse(update.rawInput);
    const diffs =
      update.content?.flatMap((part) => (part.type === 'diff' ? [{ path: part.path }] : [])) ?? [];
    const locations = [...(update.locations ?? known?.locations ?? []), ...diffs];
    const call = {
      toolCallId: update.toolCallId,
      kind: update.kind ?? known?.kind,
      title: update.title ?? known?.title,
      status: update.status ?? known?.status,
      rawInput: target || known?.rawInput,
      locations,
      shown: known?.shown,
    };
    calls.set(update.toolCallId, call);
    if (calls.size > MAX_OPEN_CALLS) calls.delete(calls.keys().next().value!);

    const kind = KINDS[call.kind ?? 'other'] ?? 'tool';
    const paths = locations.map(({ path }) => path);
    const input = call.rawInput as string | undefined;
    const named = kind === 'run' ? input : (paths[0] ?? input);
    return { kind, name: call.kind ?? 'other', target: named ?? call.title ?? '', paths };
  }

  function finish({ stopReason, usage }: PromptResponse): void {
    if (usage) {
      const outputTokens = usage.outputTokens + (usage.thoughtTokens ?? 0);
      // Agents differ on whether `inputTokens` includes the cache, but the total does.
      const tokens = {
        inputTokens: Math.max(usage.inputTokens, usage.totalTokens - outputTokens),
        outputTokens,
        usd: null,
      };
      transcript.spend(share(tokens, tokensSoFar));
      tokensSoFar = tokens;
    }
    transcript.finish(failureOf(stopReason, lastPiece));
  }
}

function failureOf(stopReason: StopReason, lastPiece: string): Failure | undefined {
  if (stopReason === 'refusal' || stopReason === 'cancelled') {
    return { kind: 'crashed', text: `The turn ended as "${stopReason}".` };
  }
  // Copilot sends a provider's error as one last piece of the message. A model's own words come in smaller ones.
  const failure = { text: lastPiece };
  return lastPiece.startsWith('Error: ') && kindOf(failure) ? failure : undefined;
}
