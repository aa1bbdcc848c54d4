import * as z from 'zod';
import { specOf } from './tool.ts';

export const finishSchema = z.object({
  status: z
    .enum(['complete', 'partial', 'blocked'])
    .describe('complete: the whole goal is met. partial: work remains. blocked: only a person can help.'),
  summary: z
    .string()
    .trim()
    .min(1)
    .describe('What you changed and what remains, or your question if blocked.'),
  promise: z.string().optional().describe('If complete: the promise, worded as the task asks.'),
  signOff: z.string().optional().describe('If you ask for sign-off: your reason.'),
  lessons: z.array(z.string()).optional().describe('What later attempts should know.'),
});

export type Finish = z.output<typeof finishSchema>;

export const FINISH = specOf('finish', 'Ends this attempt. Ralph then runs the checks.', finishSchema);

/** The message that any other agent would have written. */
export function finalMessage({ status, summary, promise, signOff, lessons = [] }: Finish): string {
  const tag = (name: string, text: string): string => `<${name}>${withoutTagMarks(text)}</${name}>`;
  return [
    status === 'blocked' ? tag('blocked', summary) : withoutTagMarks(summary),
    ...lessons.map((lesson) => tag('lesson', lesson)),
    ...(signOff?.trim() ? [tag('sign-off', signOff)] : []),
    ...(status === 'complete' ? [tag('promise', promise?.trim() || summary)] : []),
  ].join('\n\n');
}

/** Only the structure of `finish` makes a promise, never the model's prose. */
export function withoutTagMarks(text: string): string {
  return text.replace(/<\/?(promise|blocked|lesson|sign-off)>/gi, ' ').trim();
}
