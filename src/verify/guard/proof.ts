import { type Content, pathsOf, sameContent } from '../../checkpoints/content.ts';
import { loadDetails } from '../details.ts';
import { movesBetween } from '../progress.ts';
import { isTestName, testsRun } from '../test-counts.ts';
import type { Verdict, Work } from '../types.ts';
import type { Piece } from '../yardstick/yardstick.ts';
import type { Examination } from './cross-check.ts';

const NAMES_KEPT = 50;

/** The tests, or else the checks, that fail without the change and pass with it. */
export async function prove(
  { work, verdicts }: Examination,
  pieces: Piece[],
): Promise<{ names: string[]; wasRun: boolean }> {
  const judging = pieces.filter(({ role }) => role !== 'silenced' && role !== 'tools');
  let without = work.baseline;
  // With no goal, the job was the baseline's failures.
  if (judging.length > 0 && work.hasGoal) {
    const files = await oldCode(work, pieces);
    without = files.size > 0 ? await work.runOn('proof', files) : verdicts;
  }
  const moves = await movesBetween(without, verdicts, work.logFolder);
  const names: string[] = [];
  for (const { name: check } of without.filter(({ status }) => status === 'failed')) {
    const fixed = moves.filter((move) => move.check === check && move.fate === 'fixed');
    const tests = fixed.flatMap(({ sort, name }) => (sort === 'test' && isTestName(name) ? name : []));
    names.push(...tests);
    const passesNow = verdicts.some(({ name, status }) => name === check && status === 'passed');
    if (fixed.length === tests.length && (tests.length > 0 || !passesNow)) continue;
    // Tests that did not even build or load are named only now.
    const [was, old, now] = await Promise.all(
      [work.baseline, without, verdicts].map((all) => passedIn(all, check, work)),
    );
    const gained = [...now!].filter((name) => !was!.has(name) && !old!.has(name));
    names.push(...(gained.length + tests.length > 0 ? gained : [check]));
  }
  // Tests inside a new source file cannot even run without it.
  const count = (all: Verdict[]): number => all.reduce((sum, verdict) => sum + testsRun(verdict), 0);
  const withOwnTests =
    count(verdicts) > count(without)
      ? judging.filter(({ role, before }) => role === 'inline' && !before)
      : [];
  const all = [...names, ...pathsOf(withOwnTests)];
  return { names: [...new Set(all)].slice(0, NAMES_KEPT), wasRun: without !== work.baseline };
}

async function passedIn(verdicts: Verdict[], check: string, { logFolder }: Work): Promise<Set<string>> {
  const verdict = verdicts.find(({ name }) => name === check);
  return new Set(verdict && (await loadDetails(logFolder, verdict)).testNames.passed);
}

async function oldCode({ edits }: Work, pieces: Piece[]): Promise<Map<string, Content>> {
  const byPath = new Map(pieces.map((piece) => [piece.path, piece]));
  const files = new Map<string, Content>();
  for (const { path, before, after } of edits.filter(({ ignored }) => !ignored)) {
    const content = byPath.has(path) ? byPath.get(path)!.proof : await before();
    if (!sameContent(content, await after())) files.set(path, content);
  }
  return files;
}
