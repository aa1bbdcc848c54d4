import * as z from 'zod';

export const AGENT_NAMES = ['claude', 'codex', 'gemini', 'opencode', 'copilot', 'vscode'] as const;

/** Node's timers overflow after 24 days. */
export const MAX_SECONDS = 7 * 24 * 3600;

const text = z.string().trim().min(1);
const count = z.int().positive();
const seconds = z.number().positive().max(MAX_SECONDS);
const texts = z.union([text.transform((one) => [one]), z.array(text)]);
const name = text.optional().describe('What to call it in verdicts.');
const timeoutSeconds = seconds.optional().describe('How long it may take. The default is 600.');
const model = text.optional().describe('The model that the agent uses.');

const agentName = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(z.enum(AGENT_NAMES))
  .meta({ enum: [...AGENT_NAMES] });

const agent = z.union([
  agentName.transform((known): { name: AgentName; model?: string } => ({ name: known })),
  z.strictObject({ name: agentName, model }),
  z.strictObject({ command: text.describe('A shell command that takes the prompt on stdin.') }),
  z.strictObject({ acp: text.describe('A shell command that speaks the Agent Client Protocol.'), model }),
]);

const check = z.strictObject({
  run: text.describe('A shell command. It passes with exit code 0.'),
  name,
  cwd: text.optional().describe('The folder to run it in, relative to the workspace.'),
  env: z.record(z.string(), z.string()).optional().describe('Extra environment variables.'),
  junit: text.optional().describe('A JUnit XML report that the command writes, or a folder or glob of them.'),
  timeoutSeconds,
});

const contentRules = {
  contains: texts.optional().describe('Text that must appear.'),
  matches: texts.optional().describe('Regular expressions that must match.'),
  minLength: count.optional().describe('The fewest characters allowed.'),
  schema: z
    .union([text, z.record(z.string(), z.unknown())])
    .optional()
    .describe('A JSON Schema, or the path of one, that the content must fit.'),
};

const verifier = z.union([
  text.transform((run): Check => ({ run })),
  check,
  z.strictObject({ file: text.describe('A file that must exist.'), name, ...contentRules }),
  z.strictObject({
    message: z.strictObject(contentRules).describe("Rules for the agent's final message."),
    name,
  }),
  z.strictObject({
    http: z
      .url({ protocol: /^https?$/ })
      .describe('An endpoint that is sent the attempt and gives a verdict.'),
    name,
    timeoutSeconds,
  }),
  z.strictObject({
    module: text.describe('A JavaScript module whose default export gives a verdict.'),
    name,
    timeoutSeconds,
  }),
  z.strictObject({ judge: text.describe('A rubric against which a model reviews the diff.'), name }),
]);

export const budgetSchema = z.strictObject({
  attempts: count.optional().describe('Agent calls. The default is 20, or 3 with only a judge.'),
  minutes: z.number().positive().default(60).describe('Working time, without waits and sleep.'),
  usd: z.number().positive().default(10).describe('Cost, for agents that report it.'),
  tokens: count.default(20_000_000).describe('Tokens, for agents that report no cost.'),
  noProgress: count.default(3).describe('Attempts in a row without progress.'),
  agentSeconds: seconds.default(900).describe('One agent call.'),
});

export const configSchema = z.strictObject({
  $schema: z.string().optional(),
  goal: z
    .string()
    .trim()
    .optional()
    .describe('What the agent should achieve. Without one: make the checks pass.'),
  goalFile: text.optional().describe('A file that holds the goal, such as PROMPT.md.'),
  tasks: text
    .optional()
    .describe('A task list to work through: prd.json, JSON, YAML or a Markdown checklist.'),
  agent: z
    .union([agent.transform((one) => [one]), z.array(agent).min(1)])
    .optional()
    .describe('The agent, or a list to fall back through. Detected when left out.'),
  model,
  verify: z
    .union([verifier.transform((one) => [one]), z.array(verifier)])
    .optional()
    .describe('What must pass, in order. Detected when left out.'),
  promise: z
    .strictObject({
      exact: text.optional().describe('The exact text of the promise.'),
      includes: texts.optional().describe('Claims that the promise must include.'),
    })
    .optional()
    .describe("Rules for the agent's <promise>."),
  install: z
    .union([text, z.literal(false)])
    .optional()
    .describe('Runs before the checks when the declared dependencies changed. Detected when left out.'),
  protect: texts.default([]).describe('Globs of more files that the agent may not change.'),
  allowEdits: texts
    .default([])
    .describe('Globs of tests and protected files that the agent may change without sign-off.'),
  knownFailures: z
    .boolean()
    .default(false)
    .describe('What fails before a run is no part of its goal: adding no failure is enough.'),
  budget: budgetSchema.prefault({}).describe('When to give up.'),
  rollBackRegressions: z.boolean().default(false).describe('Revert an attempt that made things worse.'),
  keepConversation: z
    .boolean()
    .default(false)
    .describe("Continue the agent's conversation between attempts."),
  replanEvery: count.optional().describe('Ask the agent for a fresh plan every so many attempts.'),
  review: z.boolean().default(false).describe('Pause after each attempt.'),
  commitTasks: z.boolean().default(false).describe('Commit each verified task of a task list.'),
  worktree: z
    .strictObject({
      setup: text
        .optional()
        .describe('A command that makes a new worktree runnable. The default is the install command.'),
      copy: texts.default([]).describe('Globs of ignored files to copy in, such as .env.'),
    })
    .prefault({})
    .describe('How a run in a worktree is set up.'),
});

export type Config = z.output<typeof configSchema>;
export type AgentName = (typeof AGENT_NAMES)[number];
export type AgentChoice = z.output<typeof agent>;
export type Check = z.output<typeof check>;
export type Verifier = z.output<typeof verifier>;
export type Budget = Required<z.output<typeof budgetSchema>>;
