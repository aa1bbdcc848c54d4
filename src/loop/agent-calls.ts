import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Agent, AgentRequest, AgentResult } from '../agents/types.ts';
import { createMasker } from '../logs/mask.ts';
import { clip } from '../text.ts';
import { readTags } from '../verify/tags.ts';
import { openActivityLog } from './activity-log.ts';
import { remaining } from './budget.ts';
import type { Loop } from './context.ts';
import type { CallPurpose } from './events.ts';
import { attemptPrompt } from './prompt.ts';
import { activityLog, promptLog } from './queries.ts';

const MAX_MESSAGE_LENGTH = 100_000;
const MAX_ANSWER_LENGTH = 4000;
const MAX_DENIALS = 20;
const TEXT_CALL = { maxUsd: 1, maxTokens: 200_000, timeoutMs: 180_000 };

/** One attempt's agent call, from the checkpoint before it to its journalled result. */
export async function callAgent(loop: Loop, why: string): Promise<void> {
  const { run, logFolder, signal } = loop;
  const before = await loop.checkpoints.snapshot({ signal });
  await loop.collectMessages();
  signal.throwIfAborted();

  const number = run.attempts.length + 1;
  const op = `attempt-${number}`;
  const agent = currentAgent(loop);
  const mask = createMasker();
  const prompt = attemptPrompt(run, logFolder);
  const left = remaining(run.plan.budget, run.spent);
  await writeFile(join(logFolder, promptLog(number)), mask(prompt));
  await loop.record({
    type: 'attempt_started',
    op,
    why,
    agent: agent.label,
    hasTextMode: agent.hasTextMode,
    before,
  });

  const activity = await openActivityLog(join(logFolder, activityLog(number)));
  const result = await agent
    .call({
      ...sharedRequest(loop),
      prompt,
      mode: 'edit',
      conversation: run.plan.keepConversation ? run.conversation : undefined,
      maxUsd: left.usd,
      maxTokens: left.tokens,
      timeoutMs: Math.min(run.plan.budget.agentSeconds, left.minutes * 60) * 1000,
      onActivity({ kind, text }) {
        const masked = { kind, text: mask(text) };
        activity.write(masked);
        loop.onActivity?.(masked);
      },
      onStep: (step) => loop.record({ type: 'agent_step', op, step: { ...step, action: mask(step.action) } }),
    })
    .finally(() => activity.close());

  const tags = readTags(mask(result.message), mask(prompt));
  await loop.record({
    type: 'agent_finished',
    op,
    result: forJournal(result, mask),
    tags,
    stopped: signal.aborted,
  });
}

/** A bounded call without edits. Null if it gave no answer. */
export async function askAgent(loop: Loop, purpose: CallPurpose, prompt: string): Promise<string | null> {
  const op = `${purpose}-${loop.run.attempts.length}`;
  const mask = createMasker();
  // A judge is a check, which runs whatever has been spent.
  const usdLeft = purpose === 'judge' ? Infinity : remaining(loop.run.plan.budget, loop.run.spent).usd;
  await loop.record({ type: 'call_started', op, purpose });
  const { message, usage, error } = await currentAgent(loop).call({
    ...sharedRequest(loop),
    ...TEXT_CALL,
    maxUsd: Math.min(TEXT_CALL.maxUsd, usdLeft),
    prompt: mask(prompt),
    mode: 'text',
    onActivity() {},
    async onStep() {},
  });
  const answer = error || loop.signal.aborted ? null : mask(message.trim());
  await loop.record({
    type: 'call_finished',
    op,
    purpose,
    text: answer && clip(answer, MAX_ANSWER_LENGTH),
    usage,
  });
  loop.signal.throwIfAborted();
  return answer;
}

function currentAgent({ agents, run }: Loop): Agent {
  return agents[run.agentIndex]!;
}

function sharedRequest({
  run,
  root,
  logFolder,
  signal,
}: Loop): Pick<AgentRequest, 'root' | 'logFolder' | 'signal' | 'commands' | 'preferences'> {
  const { criteria, preferences } = run.plan;
  const checks = criteria.verifiers.flatMap((verifier) => ('run' in verifier ? verifier.run : []));
  return {
    root,
    logFolder,
    signal,
    preferences,
    commands: criteria.install ? [...checks, criteria.install] : checks,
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
