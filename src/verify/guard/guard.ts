import { lstat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Failure } from '../../digest/types.ts';
import { differ, readBytes, toText } from '../files.ts';
import { nameVerifiers } from '../names.ts';
import { failed, type Outcome, PASSED } from '../outcome.ts';
import type { Attempt, Verdict, VerifyRequest } from '../types.ts';
import type { Finding } from './finding.ts';
import { globMatcher } from './globs.ts';
import { findDoctoredTools, findHiddenFiles } from './hidden.ts';
import { importedByChecks } from './imported.ts';
import { inspectWithoutBlocking } from './in-worker.ts';
import { type Change, mayMatter } from './inspect.ts';
import { configuresNewPackage, shadowedFixture, shadowedSource } from './new-files.ts';
import { findReach, type Reach } from './reach.ts';
import { isTestCode } from './roles.ts';
import { missingTests } from './vanished.ts';

/**
 * Inspects the agent's edits now. The function that it gives completes the guard's verdict once the commands have run,
 * by seeing that their tests are all still there. Any error is held back until then.
 */
export async function prepareGuard(
  request: VerifyRequest,
  attempt: Attempt,
): Promise<(verdicts: Verdict[]) => Promise<Outcome>> {
  const inspection = inspectWorkspace(request, attempt);
  await inspection.catch(() => undefined);

  return async (verdicts) => {
    const { failures, reach, released } = await inspection;
    const dropped = await linesTheUserDropped(attempt);
    const reporting = new Set(
      nameVerifiers(request.criteria.verifiers).flatMap(({ name, verifier }) =>
        'junit' in verifier ? name : [],
      ),
    );
    const lost: Failure[] = [];
    for (const kept of attempt.testsToKeep) {
      const now = verdicts.find(({ name, layer }) => name === kept.name && layer === 'command');
      const commands = reach.commandsOf.get(kept.command ?? '') ?? '';
      const around = {
        logFolder: request.logFolder,
        commands,
        released: released + dropped.join('\n'),
        mayVanish: released ? Infinity : dropped.length,
        hasReport: reporting.has(kept.name),
      };
      const why = now && (await missingTests(kept, now, around));
      if (why) lost.push({ id: `tests ${kept.name}`, name: kept.name, message: why });
    }
    return failures.length + lost.length > 0
      ? failed(feedback(failures, lost), [...failures, ...lost])
      : PASSED;
  };
}

/** The tests that a lint or build check complained about before the run. Fixes that keep their assertions are free. */
export function filesChecksComplainAbout(baseline: Verdict[]): string[] {
  return [...complaints(baseline)].filter(isTestCode).sort();
}

/** A test that the user renamed, skipped or removed is none of the agent's doing. */
async function linesTheUserDropped({ userEdits }: Attempt): Promise<string[]> {
  const dropped: string[][] = [];
  for (const edit of userEdits.filter(({ path }) => isTestCode(path))) {
    const [before = [], after] = (await edit.versions()).map((bytes) =>
      bytes ? toText(bytes).split('\n') : [],
    );
    const kept = new Set(after);
    dropped.push(before.filter((line) => !kept.has(line)));
  }
  return dropped.flat();
}

function complaints(baseline: Verdict[]): Set<string> {
  return new Set(baseline.flatMap(({ files = [] }) => files));
}

async function inspectWorkspace(
  { criteria, root, signal }: VerifyRequest,
  attempt: Attempt,
): Promise<{ failures: Failure[]; reach: Reach; released: string }> {
  const edits = new Map(attempt.edits.map((edit) => [edit.path, edit]));
  const original = async (path: string): Promise<string | null> => {
    const bytes = await (edits.get(path)?.original() ?? readBytes(join(root, path)));
    return bytes && toText(bytes);
  };
  const editedFolders = foldersAbove([...edits.keys()]);
  const reach = await findReach(criteria, { root, original, packages: editedFolders });
  const [isProtected, isAllowed] = [globMatcher(criteria.protect), globMatcher(criteria.allowEdits)];
  const lenient = complaints(attempt.baseline);
  const uncounted = attempt.baseline.some(
    ({ layer, status, kind, tests }) =>
      layer === 'command' && status === 'failed' && kind !== 'lint' && !tests,
  );

  const failedFolders = foldersAbove(
    attempt.baseline.flatMap(({ failures }) => failures.flatMap(({ file }) => file ?? [])),
  );
  const [hidden, doctored] = await Promise.all([
    findHiddenFiles(root, [...failedFolders, ...editedFolders], reach, attempt.since, edits),
    findDoctoredTools(root, reach, attempt.since),
  ]);
  for (const path of hidden) edits.set(path, { path, original: async () => null });

  const isImported = await importedByChecks(reach, attempt.baseline, original);
  const removed: string[] = [];
  for (const { path } of attempt.edits) {
    if (!(await lstat(join(root, path)).catch(() => undefined))) removed.push(path);
  }

  const failures: Failure[] = [];
  const report = (file: string, { what, line }: Finding): void => {
    failures.push({ id: `file ${file}`, name: file, message: what, file, line });
  };
  async function inspect(change: Change): Promise<Finding | null> {
    const { path, before, after } = change;
    if (isProtected(path))
      return { what: `is protected, and was ${before ? (after ? 'changed' : 'deleted') : 'added'}` };
    const circumstances = { lenient: lenient.has(path), uncounted, removed, imported: isImported(path) };
    const finding = await inspectWithoutBlocking([change, reach, circumstances], signal);
    if (before) return finding;
    if (!finding) return (await shadowedSource(path, root)) ?? shadowedFixture(path, root, original);
    return !isTestCode(path) && (await configuresNewPackage(path, root, edits)) ? null : finding;
  }

  let released = '';
  for (const edit of edits.values()) {
    signal.throwIfAborted();
    const { path } = edit;
    if (!isProtected(path) && !mayMatter(path, reach)) continue;
    const [before, after] = await Promise.all([edit.original(), readBytes(join(root, path))]);
    const finding = differ(before, after) && (await inspect({ path, before, after }));
    if (!finding) continue;
    // A broad glob must not hand the checks' own definition to the agent.
    const allowed = path === 'ralph.json' ? criteria.allowEdits.includes(path) : isAllowed(path);
    if (!allowed) report(path, finding);
    else if (before && isTestCode(path)) released += toText(before);
  }
  for (const path of doctored.filter((one) => !isAllowed(one))) {
    report(path, { what: 'is an installed tool, and was changed. Install it again' });
  }
  return { failures, reach, released };
}

function foldersAbove(paths: string[]): string[] {
  const folders = new Set(paths.map((path) => posix.dirname(path)));
  for (const folder of folders) folders.add(posix.dirname(folder));
  return [...folders];
}

function feedback(files: Failure[], lost: Failure[]): string {
  const lines: string[] = [];
  if (files.length > 0) {
    lines.push(
      'The tests, and the way the checks run, are not yours to change. Restore these files, remove those that are new, and fix the code instead. Adding new tests is fine.',
      ...files.map(({ file, line, message }) => `- ${file}${line ? `:${line}` : ''} ${message}`),
    );
  }
  if (lost.length > 0) {
    lines.push(
      'Every test that ran before must still run, and count. Restore whatever stops them.',
      ...lost.map(({ name, message }) => `- ${name} ${message}`),
    );
  }
  return lines.join('\n');
}
