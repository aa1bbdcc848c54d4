import { createMasker } from '../logs/mask.ts';
import type { Context } from '../run/context.ts';
import type { Ending } from '../run/ending.ts';
import type { Note, SignOffItem } from '../run/events.ts';
import type { Lane, Run } from '../run/state.ts';
import { failing, isFalseClaim } from '../run/verdicts.ts';
import { plural, someOf } from '../text.ts';
import { withoutTags } from '../verify/tags.ts';
import { describeEarlierAttempts, describeLatestVerdicts } from './feedback.ts';

const DEFAULT_GOAL = 'Make the checks pass.';
const MAX_NOTES = 50;
const MAX_LAST_MESSAGE = 4000;

/** Everything that an agent with no memory needs for the next attempt. */
export function attemptPrompt(context: Context, lane: Lane): string {
  return sections([
    ['Goal', lane.goal ?? DEFAULT_GOAL],
    ['How to work', createMasker()(instructions(context.run, lane))],
    ...situation(context, lane),
    ['Before you start', warnings(context.run, lane).join('\n\n')],
    ['Your final message', finalMessageRules(context.run, lane)],
  ]);
}

export function planPrompt(context: Context, lane: Lane): string {
  return sections([
    ['Goal', lane.goal ?? DEFAULT_GOAL],
    ...situation(context, lane),
    [
      'Your job now',
      'Step back, and edit nothing. In at most 15 lines: what is known, what has not worked, and the steps that the next attempts should take.',
    ],
  ]);
}

export function summaryPrompt(context: Context, lane: Lane, ending: Ending): string {
  return sections([
    ['Goal', lane.goal ?? DEFAULT_GOAL],
    ...situation(context, lane),
    [
      'Your job now',
      `The run is over. ${ending.message} Edit nothing. In at most 10 lines, tell the person who takes over what is done, what remains, and what you would try next.`,
    ],
  ]);
}

type Section = [title: string, body: string];

function sections(all: Section[]): string {
  return all.flatMap(([title, body]) => (body ? `# ${title}\n\n${body}\n` : [])).join('\n');
}

function situation({ run, logFolder }: Context, lane: Lane): Section[] {
  return [
    ['Latest verdict', describeLatestVerdicts(lane, logFolder)],
    ['Earlier attempts', describeEarlierAttempts(lane)],
    ['What the last attempt said', lastMessage(lane)],
    ['Your lessons', bullets(run.lessons)],
    ['Your plan', lane.answers.plan?.text ?? ''],
    ['Notes from the user', bullets(run.notes.slice(-MAX_NOTES).map(describeNote))],
    ['Rejected by the user', bullets(run.rejected.slice(-MAX_NOTES).map(describeRejection))],
  ];
}

/** Its end, where an agent says what remains. It is quoted, so that its headings are not taken for the prompt's. */
function lastMessage({ attempts }: Lane): string {
  const message = withoutTags(attempts.findLast(({ call }) => call?.message)?.call?.message ?? '');
  const start = message.length > MAX_LAST_MESSAGE ? '…' : '';
  return message && (start + message.slice(-MAX_LAST_MESSAGE)).replace(/^/gm, '> ');
}

function describeRejection({ summary, files }: SignOffItem): string {
  const isRestored = files.some(({ before, after }) => before !== after);
  return `${summary}. ${isRestored ? 'Those files were put back. Meet the goal without that change.' : 'Mend that.'}`;
}

function instructions({ attempts, plan }: Run, { goal, criteria, attemptsSpent }: Lane): string {
  const { allowEdits, protect } = criteria;
  const left = plan.budget.attempts - attemptsSpent - 1;
  const commands = criteria.verifiers.flatMap((verifier) =>
    'run' in verifier ? `\`${verifier.run}\`${verifier.cwd ? ` in ${verifier.cwd}` : ''}` : [],
  );
  const rubrics = criteria.verifiers.flatMap((verifier) =>
    'judge' in verifier ? `A reviewer will judge the diff by: ${verifier.judge}` : [],
  );
  return `This is attempt ${attempts.length + 1}, with ${plural(left, 'attempt')} left after it. You work unattended.\n\n${bullets(
    [
      'Look at the existing diff first (`git status`, `git diff`). It holds earlier attempts and the work of the user, whose changes you must keep.',
      'Make one coherent, verifiable increment, and then stop. If the goal is small enough, that is all of it.',
      goal !== null &&
        'Where the goal can be tested, see that a test fails without your change and passes with it.',
      `When you stop, Ralph runs the checks itself${commands.length > 0 ? `: ${commands.join(', ')}` : ''}. Only that counts.`,
      'Fix causes. Edit tests and their configuration where the goal calls for it, but never to get past a failure: Ralph also runs them as they were before.',
      criteria.knownFailures === true && 'What failed before you began is not your job. Add no new failure.',
      protect.length > 0 && `Leave these as they are: ${protect.join(', ')}.`,
      allowEdits.length > 0 && `You may change these freely: ${allowEdits.join(', ')}.`,
      ...rubrics,
    ],
  )}`;
}

function warnings(run: Run, lane: Lane): string[] {
  const attempt = lane.attempts.at(-1);
  if (!attempt) return [];
  const reverts = run.reverts
    .filter(({ by, afterAttempt }) => afterAttempt === attempt.number && (by === 'user' || by === 'rollback'))
    .slice(-5);
  const denied = attempt.call?.denials.map(({ action }) => action) ?? [];
  const { stalls } = lane.inARow;
  return [
    isFalseClaim(attempt) &&
      `Attempt ${attempt.number} promised that the goal was met, and verification showed that claim to be false. Run the checks before you promise.`,
    attempt.verification?.harmless === true &&
      `Attempt ${attempt.number} promised that the goal was met, and only failures from before remain. Fix those that are part of the goal. If none is, say so and ask for sign-off.`,
    ...reverts.map(({ by, target, changes }) => {
      const who =
        by === 'user'
          ? 'The user reverted'
          : `Attempt ${attempt.number} made things worse, so Ralph reverted`;
      const paths = changes.flatMap(({ path, ignored }) => (ignored ? [] : path));
      return `${who} these files to ${target}: ${someOf(paths, paths.length, 20)}.`;
    }),
    stalls > 0 &&
      `The last ${stalls === 1 ? 'attempt' : `${stalls} attempts`} made no progress. What was tried is listed above. Do not repeat it: take another approach.`,
    denied.length > 0 && `Last time you were denied: ${someOf(denied)}.`,
  ].filter((warning) => warning !== false);
}

function finalMessageRules({ plan }: Run, { goal, criteria, baseline }: Lane): string {
  const { promise } = criteria;
  const claims = promise?.includes?.length
    ? ` The promise must include: ${promise.includes.map((claim) => `"${claim}"`).join(', ')}.`
    : '';
  return bullets([
    promise
      ? `Only when the whole goal is met, end with <promise>${promise.exact ?? 'what you completed'}</promise>.${claims} Otherwise say what remains.`
      : 'Say what you changed and what remains.',
    'If you changed what an existing test expects, removed or skipped one, or silenced an error, ask for sign-off with <sign-off>why that is right</sign-off>. A person looks at it later, so finish the work.',
    failing(baseline).length > 0 &&
      (goal !== null || plan.list !== null) &&
      !criteria.knownFailures &&
      'If failures from before you began are no part of the goal, leave them, and ask for sign-off in the same way.',
    'If only a person can unblock you, write <blocked>your question</blocked>.',
    'To pass something on to later attempts, write <lesson>what you learned</lesson>.',
  ]);
}

export function describeNote({ text, file, line, question }: Note): string {
  if (question) return `${text} (in answer to: ${question})`;
  return file ? `${file}${line ? `:${line}` : ''}: ${text}` : text;
}

function bullets(items: (string | false)[]): string {
  return items.flatMap((item) => (item ? `- ${item}` : [])).join('\n');
}
