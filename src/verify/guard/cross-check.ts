import { posix } from 'node:path';
import { pathsOf, sameContent } from '../../checkpoints/content.ts';
import { someOf } from '../../text.ts';
import { loadDetails } from '../details.ts';
import { toText } from '../files.ts';
import { type Move, movesBetween } from '../progress.ts';
import { isTestName, testsRun } from '../test-counts.ts';
import type { Concern, Findings, Verdict, Work } from '../types.ts';
import type { Project, Reach } from '../yardstick/reach.ts';
import { silencingLines } from '../yardstick/silencers.ts';
import type { Piece } from '../yardstick/yardstick.ts';
import { blame, blameAll, concernAbout } from './blame.ts';
import { lostTests } from './vanished.ts';

export interface Examination {
  work: Work;
  /** Those of the work as it is. */
  verdicts: Verdict[];
  reach: Reach;
  original: Project['original'];
  isAllowed: (path: string) => boolean;
}

/** One check's verdicts: at the baseline, on the old yardstick with the new code, and on the work as it is. */
export interface Results {
  was: Verdict;
  crossed: Verdict;
  now: Verdict;
  /** All that it runs, a line each. */
  commands: string;
}

const ONLY_READS = /lint|prettier|fmt|ruff|tsc|mypy|pyright|flake8|black|biome|clippy|vet\b/;

/** Runs the yardstick as it was on the code as it is. What fails then, the edits to the yardstick have bought. */
export async function crossCheck(
  examination: Examination,
  pieces: Piece[],
): Promise<Pick<Findings, 'concerns' | 'remarks'>> {
  const { work, verdicts, reach, isAllowed } = examination;
  const changed = pieces.filter(
    ({ path, crossCheck: old, after }) => !isAllowed(path) && !sameContent(old, after),
  );
  const swapped = changed.filter(({ role }) => role !== 'tools');
  const files = new Map(changed.map(({ path, crossCheck: old }) => [path, old]));
  const runs = pieces.some(({ role }) => role !== 'tools') && (swapped.length > 0 || work.hasGoal);

  async function read(all: Verdict[]): Promise<Pick<Findings, 'concerns' | 'remarks'>> {
    const failing = (await movesBetween(verdicts, all, work.logFolder)).filter(
      ({ fate }) => fate === 'added',
    );
    const [concerns, remarks]: [Concern[], string[]] = [[], []];
    for (const now of verdicts.filter(({ layer }) => layer === 'command' || layer === 'custom')) {
      const [was, crossed] = [work.baseline, all].map((each) => each.find(({ name }) => name === now.name));
      if (!was || !crossed) continue;
      const results = { was, crossed, now, commands: reach.commandsOf.get(now.command ?? '') ?? '' };
      const moves = failing.filter(({ check }) => check === now.name);
      const excused = hadNoTests(results, swapped, reach) || onlyMendsTests(results, swapped, all);
      const bought = excused ? [] : await whatWasBought(results, moves, swapped, work.logFolder);
      const lost = await lostTests(examination, results, {
        pieces,
        swapped,
        byName: moves.length === 0 && !excused,
      });
      const named = new Set(bought.flatMap((concern) => concern.files));
      concerns.push(
        ...bought,
        ...lost.concerns.filter(({ files: paths }) => !paths[0] || paths.some((path) => !named.has(path))),
      );
      remarks.push(...lost.remarks);
    }
    return { concerns, remarks };
  }

  const crossed = runs ? await work.runOn('cross-check', files) : verdicts;
  const found = await read(swapped.length > 0 ? crossed : verdicts);
  // It may be a flaky test, and the agent would be asked to explain it.
  const isDoubtful = !work.explained && found.concerns.some(({ kind }) => kind === 'expectation');
  return isDoubtful ? read(await work.runOn('cross-check', files, { again: true })) : found;
}

async function whatWasBought(
  results: Results,
  moves: Move[],
  swapped: Piece[],
  logFolder: string,
): Promise<Concern[]> {
  const { was, crossed } = results;
  const { testNames, allTestsNamed } = await loadDetails(logFolder, was);
  const [passed, failed] = [new Set(testNames.passed), new Set(testNames.failed)];
  const othersPassed =
    !allTestsNamed && was.kind === 'test' && failed.size > 0 && [...failed].every(isTestName);
  const wasGreen = ({ sort, name }: Move): boolean =>
    was.status === 'passed' || (sort === 'test' && !failed.has(name) && (othersPassed || passed.has(name)));

  const groups = new Map<string, { kind: Concern['kind']; blamed: Piece[]; names: string[] }>();
  const anyone = blameAll(swapped, crossed.tests?.failed ? 'tests' : 'anything');
  for (const move of moves) {
    const file = crossed.failures.find(({ id, name }) => name === move.name || id === move.name)?.file;
    const blamed = blame(swapped, move.name, file) ?? anyone;
    const isSilenced = move.sort !== 'test' && blamed.every(gainedSilencers);
    const kind = isSilenced ? 'silenced' : wasGreen(move) ? 'expectation' : 'red_test';
    const key = [kind, ...pathsOf(blamed)].join('\0');
    if (!groups.has(key)) groups.set(key, { kind, blamed, names: [] });
    groups.get(key)!.names.push(move.name);
  }
  return [...groups.values()].map(({ kind, blamed, names }) => {
    const [what, where] = [
      someOf(
        names.map((name) => `"${name}"`),
        names.length,
        3,
      ),
      someOf(pathsOf(blamed)),
    ];
    const summary =
      {
        silenced: `Errors are silenced in ${where}: ${what}`,
        expectation: `${what} passed before, and fails on the new code without the edits to ${where}`,
      }[kind as string] ?? `${what} failed before, and still fails without the edits to ${where}`;
    return { ...concernAbout(kind, summary, blamed, names), evidence: crossed.feedback };
  });
}

/** A check that had nothing to run before cannot say that the first tests are wrong. */
function hadNoTests(
  { was, crossed, now, commands }: Results,
  swapped: Piece[],
  { untested }: Reach,
): boolean {
  const hadTests = swapped.some(({ role, before }) => before && role === 'test');
  if (hadTests || testsRun(was) + testsRun(crossed) > 0 || was.status === 'passed') return false;
  const words = new Set(commands.split(/\s|::/).map((word) => posix.normalize(word)));
  const wasMissing = swapped.some(
    ({ path, before }) => !before && (words.has(path) || /^(?:GNU)?makefile$/i.test(path)),
  );
  if (!was.noTests && !crossed.noTests && !wasMissing && !swapped.some(({ path }) => untested.has(path)))
    return false;
  const isFirstTest = ({ path, role, before, after }: Piece): boolean =>
    (!before && (role === 'test' || role === 'fixture')) ||
    (untested.has(path) && /"test":\s*"node [\w./-]*test[\w./-]*"/.test(String(after)));
  return testsRun(now) > 0 || swapped.every(isFirstTest);
}

/** A linter or type checker that complained about tests is satisfied by editing them, so long as the old ones pass. */
function onlyMendsTests({ was, crossed, now, commands }: Results, swapped: Piece[], all: Verdict[]): boolean {
  const runsTests = commands
    .split('\n')
    .some((line) => /test|spec|mocha|jest|ava\b/.test(line) && !ONLY_READS.test(line));
  if (!crossed.files?.length || now.tests || runsTests) return false;
  if (crossed.kind === 'build' && !all.some((verdict) => testsRun(verdict) > 0)) return false;
  const mended = swapped.filter(
    (piece) => piece.role === 'test' && !gainedSilencers(piece) && !piece.path.includes('test-d'),
  );
  return (
    !swapped.some(({ role }) => role === 'config' || role === 'script') &&
    crossed.files.every((file) => was.files?.includes(file) && pathsOf(mended).includes(file))
  );
}

function gainedSilencers({ before, after }: Piece): boolean {
  const [old, now] = [before, after].map((bytes) => (bytes ? silencingLines(toText(bytes)).length : 0));
  return now! > old!;
}
