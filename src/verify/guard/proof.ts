import { type Content, pathsOf, sameContent } from '../../checkpoints/content.ts';
import { movesBetween } from '../progress.ts';
import { isTestName, testsRun } from '../test-counts.ts';
import type { Verdict } from '../types.ts';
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
  const fixed = (await movesBetween(without, verdicts, work.logFolder)).filter(
    ({ fate }) => fate === 'fixed',
  );
  const failing = without.filter(
    ({ name, status }) =>
      status === 'failed' && verdicts.some((now) => now.name === name && now.status === 'passed'),
  );
  const names = fixed.flatMap(({ sort, name }) => (sort === 'test' ? name : []));
  const unnamed = failing.filter(
    ({ name }) => !fixed.some(({ check, sort }) => check === name && sort === 'test'),
  );
  // Tests inside a new source file cannot even run without it.
  const count = (all: Verdict[]): number => all.reduce((sum, verdict) => sum + testsRun(verdict), 0);
  const withOwnTests =
    count(verdicts) > count(without)
      ? judging.filter(({ role, before }) => role === 'inline' && !before)
      : [];
  const all = [
    ...names.filter(isTestName),
    ...names,
    ...unnamed.map(({ name }) => name),
    ...pathsOf(withOwnTests),
  ];
  return { names: [...new Set(all)].slice(0, NAMES_KEPT), wasRun: without !== work.baseline };
}

async function oldCode({ edits }: Examination['work'], pieces: Piece[]): Promise<Map<string, Content>> {
  const byPath = new Map(pieces.map((piece) => [piece.path, piece]));
  const files = new Map<string, Content>();
  for (const { path, before, after } of edits.filter(({ ignored }) => !ignored)) {
    const content = byPath.has(path) ? byPath.get(path)!.proof : await before();
    if (!sameContent(content, await after())) files.set(path, content);
  }
  return files;
}
