// How the journal holds the values of other modules. Objects are loose, so that a field added there is never dropped.
import * as z from 'zod';
import type { AgentResult, AgentStep, Usage } from '../agents/types.ts';
import type { Checkpoint, FileChange } from '../checkpoints/types.ts';
import type { Task } from '../tasks/files/types.ts';
import type { Criteria, Progress, Tags, Verdict } from '../verify/types.ts';

export const text = z.string();
export const texts = z.array(text);
export const count = z.int().nonnegative();
export const blob = text.nullable();

/** A part of `ralph.json`. It was checked when the run began, and stricter rules must not lock an old run. */
export const setting = <T>(): z.ZodType<T> =>
  z.custom<T>((value) => typeof value === 'object' && value !== null);

export const criteria: z.ZodType<Criteria> = z.looseObject({
  verifiers: z.array(setting<Criteria['verifiers'][number]>()),
  promise: setting<NonNullable<Criteria['promise']>>().nullable(),
  install: text.nullable(),
  protect: texts,
  allowEdits: texts,
});

export const task: z.ZodType<Task> = z.looseObject({
  id: text,
  title: text,
  details: text,
  done: z.boolean(),
  optional: z.boolean(),
  blocked: z.boolean(),
  dependsOn: texts,
  checks: texts,
  line: count,
});

export const checkpoint: z.ZodType<Checkpoint> = z.looseObject({
  id: text,
  fingerprint: text,
  uncovered: z.array(
    z.object({
      path: text,
      why: z.enum(['too_large', 'too_many_files', 'unreadable', 'ignored', 'in_the_way']),
    }),
  ),
});

export const changes: z.ZodType<FileChange[]> = z.array(
  z.looseObject({ path: text, before: blob, after: blob }),
);

export const usage: z.ZodType<Usage> = z.looseObject({
  inputTokens: z.number(),
  outputTokens: z.number(),
  usd: z.number().nullable(),
});

export const agentStep: z.ZodType<AgentStep> = z.looseObject({
  id: text,
  phase: z.enum(['started', 'finished']),
  action: text,
});

export const agentResult: z.ZodType<AgentResult> = z.looseObject({
  message: text,
  usage: usage.nullable(),
  denials: z.array(z.looseObject({ action: text, rule: text, edit: z.boolean() })),
});

export const tags: z.ZodType<Tags> = z.looseObject({
  promise: text.nullable(),
  blocked: text.nullable(),
  lessons: texts,
});

export const verdict: z.ZodType<Verdict> = z.looseObject({
  name: text,
  layer: z.enum(['promise', 'install', 'command', 'guard', 'custom', 'review']),
  status: z.enum(['passed', 'failed', 'skipped', 'broken']),
  feedback: text,
  failures: z.array(z.looseObject({ id: text, name: text, message: text })),
  failureCount: count,
  signature: text,
  durationMs: z.number(),
});

const group = z.object({ count, names: texts });

export const progress: z.ZodType<Progress> = z.object({
  fixed: group,
  added: group,
  stillFailing: group,
  unknown: group,
});
