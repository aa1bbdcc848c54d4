import { createMasker } from '../logs/mask.ts';
import type { Context } from '../run/context.ts';
import type { Ending } from '../run/ending.ts';
import type { Note } from '../run/events.ts';
import type { Lane, Run } from '../run/state.ts';
import { isFalseClaim } from '../run/verdicts.ts';
import { plural, someOf } from '../text.ts';
import { filesChecksComplainAbout } from '../verify/guard/guard.ts';
import { describeEarlierAttempts, describeLatestVerdicts } from './feedback.ts';

const DEFAULT_GOAL = 'Make the checks pass.';
const MAX_NOTES = 50;

/** Everything that an agent with no memory needs for the next attempt. */
export function attemptPrompt(context: Context, lane: Lane): string {
  return sections([
    ['Goal', lane.goal ?? DEFAULT_GOAL],
    ['How to work', createMasker()(instructions(context.run, lane))],
    ...situation(context, lane),
    ['Before you start', warnings(context.run, lane).join('\n\n')],
    ['Your final message', finalMessageRules(lane)],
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
    ['What the last attempt said', lane.attempts.at(-1)?.call?.message.slice(-2000) ?? ''],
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
    ['Your lessons', bullets(run.lessons)],
    ['Your plan', lane.answers.plan?.text ?? ''],
    ['Notes from the user', bullets(run.notes.slice(-MAX_NOTES).map(describeNote))],
  ];
}

function instructions({ attempts, plan }: Run, { criteria, baseline, attemptsSpent }: Lane): string {
  const { allowEdits, protect } = criteria;
  const complainedAbout = filesChecksComplainAbout(baseline!.verdicts);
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
      'Make one coherent, verifiable increment, such as one bug or every error of one lint rule. Then stop.',
      `When you stop, Ralph runs the checks itself${commands.length > 0 ? `: ${commands.join(', ')}` : ''}. Only that counts.`,
      'Fix causes. You may add tests, but do not change, skip or remove existing ones, or change how the checks run.',
      protect.length > 0 && `Also leave these as they are: ${protect.join(', ')}.`,
      allowEdits.length > 0 && `As an exception, you may change these: ${allowEdits.join(', ')}.`,
      complainedAbout.length > 0 &&
        `You may fix what the checks complain about in ${someOf(complainedAbout, complainedAbout.length, 20)}, as long as every test and assertion stays.`,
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

function finalMessageRules({ criteria }: Lane): string {
  const { promise } = criteria;
  const claims = promise?.includes?.length
    ? ` The promise must include: ${promise.includes.map((claim) => `"${claim}"`).join(', ')}.`
    : '';
  return bullets([
    promise
      ? `Only when the whole goal is met, end with <promise>${promise.exact ?? 'what you completed'}</promise>.${claims} Otherwise say what remains.`
      : 'Say what you changed and what remains.',
    'If only a person can unblock you, write <blocked>your question</blocked>.',
    'To pass something on to later attempts, write <lesson>what you learned</lesson>.',
  ]);
}

export function describeNote({ text, file, line }: Note): string {
  return file ? `${file}${line ? `:${line}` : ''}: ${text}` : text;
}

function bullets(items: (string | false)[]): string {
  return items.flatMap((item) => (item ? `- ${item}` : [])).join('\n');
}
