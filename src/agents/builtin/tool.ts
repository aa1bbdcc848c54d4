import * as z from 'zod';
import type { Activity, AgentRequest, Denial } from '../types.ts';
import { Mistake } from './errors.ts';
import type { ToolSpec } from './model.ts';

/** Asks the user whether a command may run. */
export type Approve = (command: string, signal: AbortSignal) => Promise<boolean>;

/** What the tools of one call share. */
export interface Workplace {
  request: AgentRequest;
  approve: Approve;
  /** Aborts on Stop, and when the time for work is over. */
  signal: AbortSignal;
  /** The most characters that a tool may return. */
  maxOutput: number;
  denials: Denial[];
}

export interface Tool {
  spec: ToolSpec;
  kind: Activity['kind'];
  /** Checks the input, and has no side effect yet. */
  prepare(input: object): { target: string; run(place: Workplace): Promise<string> };
}

/** A path, a pattern or a command. */
export const systemText = z.string().refine((text) => !text.includes('\0'), 'It holds a NUL character');

export function defineTool<Input>(tool: {
  name: string;
  description: string;
  kind: Activity['kind'];
  input: z.ZodType<Input>;
  /** What it acts on, for people. */
  target(input: Input): string;
  run(input: Input, place: Workplace): Promise<string>;
}): Tool {
  return {
    spec: specOf(tool.name, tool.description, tool.input),
    kind: tool.kind,
    prepare(given) {
      const input = parseInput(tool.input, given);
      return { target: tool.target(input), run: (place) => tool.run(input, place) };
    },
  };
}

export function specOf(name: string, description: string, input: z.ZodType): ToolSpec {
  const { properties, required } = z.toJSONSchema(input, { io: 'input' });
  return { name, description, inputSchema: { type: 'object', properties, required } };
}

/** Some models give null for what they leave out. */
export function parseInput<Input>(schema: z.ZodType<Input>, input: object): Input {
  const given = Object.entries(input ?? {}).filter(([, value]) => value !== null);
  const result = schema.safeParse(Object.fromEntries(given));
  if (result.success) return result.data;
  throw new Mistake(
    result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '),
  );
}
