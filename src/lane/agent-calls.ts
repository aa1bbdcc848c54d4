import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { AgentRequest, AgentResult } from '../agents/types.ts';
import { createMasker } from '../logs/mask.ts';
import { remaining } from '../run/budget.ts';
import type { Context } from '../run/context.ts';
import type { CallPurpose } from '../run/events.ts';
import { activityLog, promptLog } from '../run/queries.ts';
import type { Lane } from '../run/state.ts';
import { clip } from '../text.ts';
import { withPythonPath } from '../verify/script.ts';
import { readTags } from '../verify/tags.ts';
import { PRIVATE_FILE } from '../write-whole.ts';
import { openActivityLog } from './activity-log.ts';
import { judgeCall } from './progress.ts';
import { attemptPrompt } from './prompt.ts';

const MAX_MESSAGE_LENGTH = 100_000;
const MAX_ANSWER_LENGTH = 4000;
const MAX_DENIALS = 20;
const TEXT_CALL = { maxUsd: 1, maxTokens: 200_000, timeoutMs: 180_000 };

/** One attempt's agent call, from the latest checkpoint to its journalled result. */
export async function callAgent(context: Context, lane: Lane, why: string): Promise<void> {
  const { run, logFolder, signal, host } = context;
  const number = run.attempts.length + 1;
  const agent = context.agents[lane.agentIndex]!;
  const { label, hasTextMode } = agent;
  const mask = createMasker();
  const prompt = attemptPrompt(context, lane);
  const left = remaining(run.plan.budget, run.spent);
  await writeFile(join(logFolder, promptLog(number)), mask(prompt), PRIVATE_FILE);
  await context.recordIn(lane, {
    type: 'attempt_started',
    number,
    why,
    agent: label,
    hasTextMode,
    beforeId: run.latestId,
  });

  const activity = await openActivityLog(join(logFolder, activityLog(number)));
  const result = await agent
    .call({
      ...sharedRequest(context, lane),
      prompt,
      mode: 'edit',
      conversation: run.plan.keepConversation ? lane.conversation : undefined,
      maxUsd: left.usd,
      maxTokens: left.tokens,
      timeoutMs: Math.min(run.plan.budget.agentSeconds, left.minutes * 60) * 1000,
      onActivity({ kind, text }) {
        const masked = { kind, text: mask(text) };
        activity.write(masked);
        host.onActivity?.(masked);
      },
      onStep: (step) =>
        context.recordIn(lane, { type: 'agent_step', step: { ...step, action: mask(step.action) } }),
    })
    .finally(() => activity.close());

  await context.recordIn(lane, {
    type: 'agent_finished',
    result: forJournal(result, mask),
    tags: readTags(mask(result.message), mask(prompt)),
    stopped: signal.aborted,
    ...judgeCall(lane, result, Date.now()),
  });
}

/** A bounded call without edits. Null if it gave no answer. */
export async function askAgent(
  context: Context,
  lane: Lane,
  purpose: CallPurpose,
  prompt: string,
): Promise<string | null> {
  const { run, signal } = context;
  const mask = createMasker();
  // A judge is a check, which runs whatever has been spent.
  const usdLeft = purpose === 'judge' ? Infinity : remaining(run.plan.budget, run.spent).usd;
  await context.recordIn(lane, { type: 'call_started', purpose });
  const { message, usage, error } = await context.agents[lane.agentIndex]!.call({
    ...sharedRequest(context, lane),
    ...TEXT_CALL,
    maxUsd: Math.min(TEXT_CALL.maxUsd, usdLeft),
    prompt: mask(prompt),
    mode: 'text',
    onActivity() {},
    async onStep() {},
  });
  const answer = error || signal.aborted ? null : mask(message.trim());
  await context.recordIn(lane, {
    type: 'call_finished',
    purpose,
    text: answer && clip(answer, MAX_ANSWER_LENGTH),
    usage,
  });
  signal.throwIfAborted();
  return answer;
}

function sharedRequest(
  context: Context,
  lane: Lane,
): Pick<AgentRequest, 'root' | 'env' | 'logFolder' | 'signal' | 'commands' | 'preferences' | 'onUsage'> {
  const { run, root, logFolder, pythonPath, signal } = context;
  const { verifiers, install } = lane.criteria;
  const checks = verifiers.flatMap((verifier) => ('run' in verifier ? verifier.run : []));
  return {
    root,
    env: withPythonPath(pythonPath),
    logFolder,
    signal,
    preferences: run.plan.preferences,
    commands: install ? [...checks, install] : checks,
    // A failed write shows again with the call's result.
    onUsage: (usage) => void context.recordIn(lane, { type: 'usage_reported', usage }).catch(() => {}),
  };
}

function forJournal(result: AgentResult, mask: (text: string) => string): AgentResult {
  const { message, error, denials } = result;
  return {
    ...result,
    message: mask(message).slice(-MAX_MESSAGE_LENGTH),
    error: error && { ...error, message: clip(mask(error.message), MAX_ANSWER_LENGTH) },
    denials: denials
      .slice(0, MAX_DENIALS)
      .map((denial) => ({ ...denial, action: mask(denial.action), rule: mask(denial.rule) })),
  };
}
