import { randomUUID } from 'node:crypto';
import { plain, show } from '../activity.ts';
import { runCommand } from './commands.ts';
import { deleteFile, editFile, renameFile, writeFile } from './edits.ts';
import { Mistake } from './errors.ts';
import { type Finish, FINISH, finishSchema } from './finish.ts';
import type { Message, Reply, ToolCall, ToolResult } from './model.ts';
import { listFolder, readFile, search } from './reads.ts';
import { parseInput, type Workplace } from './tool.ts';

const TOOLS = [readFile, listFolder, search, editFile, writeFile, renameFile, deleteFile, runCommand];
const MAX_ACTION = 200;
const MAX_MISTAKE = 400;

export const TOOL_SPECS = [...TOOLS.map(({ spec }) => spec), FINISH];

export interface Step {
  feedback: Message;
  /** One line for each tool that ran. */
  actions: string[];
  mistake?: string;
  finish?: Finish;
}

/** Carries out the tool calls of one reply, in order. */
export async function takeStep({ calls }: Reply, place: Workplace): Promise<Step> {
  if (calls.length === 0) {
    const mistake = 'No tool was called. Call one, or call finish to end.';
    return { feedback: { role: 'user', text: mistake }, actions: [], mistake };
  }

  const results: ToolResult[] = [];
  const step: Step = { feedback: { role: 'tool', results }, actions: [] };
  for (const call of calls) {
    if (place.signal.aborted) break;
    try {
      if (call.name === FINISH.name) step.finish = parseInput(finishSchema, call.input);
      const text =
        call.name === FINISH.name
          ? 'Not finished: another call in this reply failed.'
          : await useTool(call, place, step.actions);
      results.push({ callId: call.id, text });
    } catch (error) {
      if (place.signal.aborted) break;
      if (!(error instanceof Mistake)) throw error;
      step.mistake = plain(`${call.name}: ${error.message}`, MAX_MISTAKE);
      show(place.request, 'notice', step.mistake);
      results.push({ callId: call.id, text: `Error in ${step.mistake}` });
    }
  }
  // A claim counts only if all that it was made with was done.
  return step.mistake || results.length < calls.length ? { ...step, finish: undefined } : step;
}

async function useTool(call: ToolCall, place: Workplace, actions: string[]): Promise<string> {
  const tool = TOOLS.find(({ spec }) => spec.name === call.name);
  if (!tool)
    throw new Mistake(`There is no such tool. Use ${TOOL_SPECS.map(({ name }) => name).join(', ')}.`);
  const prepared = tool.prepare(call.input);
  const { request } = place;
  const record = { id: randomUUID(), action: plain(`${call.name} ${prepared.target}`, MAX_ACTION) };

  show(request, tool.kind, prepared.target);
  await request.onStep({ ...record, phase: 'started' });
  try {
    const output = await prepared.run(place);
    actions.push(record.action);
    return output;
  } catch (error) {
    throw error instanceof Error && 'syscall' in error ? new Mistake(error.message) : error;
  } finally {
    await request.onStep({ ...record, phase: 'finished' });
  }
}
