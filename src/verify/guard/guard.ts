import { join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Content, pathsOf, sameContent } from '../../checkpoints/content.ts';
import { knownSecretsIn } from '../../logs/secrets.ts';
import { someOf } from '../../text.ts';
import { readBytes, toText } from '../files.ts';
import { PARSERS } from '../formats.ts';
import { languageOf } from '../languages.ts';
import { BUYS_A_PASS, type Concern, type Findings, type Verdict, type Work } from '../types.ts';
import { globMatcher } from '../yardstick/globs.ts';
import { findReach, type Reach } from '../yardstick/reach.ts';
import { isOwnSettings } from '../yardstick/roles.ts';
import { findPieces, type Piece, roleOfEdit } from '../yardstick/yardstick.ts';
import { crossCheck, type Examination } from './cross-check.ts';
import { newHazard } from './hazards.ts';
import { importedByChecks } from './imported.ts';
import { editedPackageFiles } from './installed.ts';
import { prove } from './proof.ts';

const EXPORTS = /^(?:export |module\.exports|exports\.|def |class |module |func |pub |public )/m;

/** What stands between the work and a pass, apart from its checks. Only work that `wouldPass` costs more runs of them. */
export async function examine(work: Work, verdicts: Verdict[], wouldPass: boolean): Promise<Findings> {
  const examination = await prepare(work, verdicts);
  const concerns = await readEdits(examination);
  if (!wouldPass) return { concerns, remarks: [] };

  const pieces = await piecesOf(examination);
  // The proof goes first, so that what the checks build is left as the new code makes it.
  const proof = await prove(examination, pieces);
  const bought = await crossCheck(examination, pieces);
  const named = new Set(concerns.flatMap(({ files }) => files));
  const more = [...bought.concerns, ...(await unexplained(examination)), ...(await writtenSecrets(work))];
  const isBought = [...concerns, ...more].some(({ kind }) => BUYS_A_PASS.includes(kind));
  return {
    concerns: [
      ...concerns,
      ...more.filter(({ files }) => !files[0] || files.some((file) => !named.has(file))),
    ],
    remarks: bought.remarks,
    provenBy: isBought && !proof.wasRun ? [] : proof.names,
    yardstick: pathsOf(pieces.filter(({ role }) => role !== 'tools' && role !== 'silenced')),
  };
}

/** The cross-check alone. */
export async function examineAsAWhole(work: Work, verdicts: Verdict[]): Promise<Concern[]> {
  const examination = await prepare(work, verdicts);
  return (await crossCheck(examination, await piecesOf(examination))).concerns;
}

/** A test or a snapshot that a check has rewritten is as changed as one that the agent has, as after `jest -u`. */
async function piecesOf({ work, reach }: Examination): Promise<Piece[]> {
  const own = await findPieces(work.edits, reach, work.root);
  const rewritten = await findPieces(
    await work.rewrittenByChecks({ justNow: own.length > 0 }),
    reach,
    work.root,
  );
  return [
    ...own,
    ...rewritten.filter(({ role }) => role === 'test' || role === 'snapshot' || role === 'fixture'),
  ];
}

async function prepare(work: Work, verdicts: Verdict[]): Promise<Examination> {
  const { criteria, root } = work;
  const edits = new Map(work.edits.map((edit) => [edit.path, edit]));
  async function original(path: string): Promise<string | null> {
    const bytes = await (edits.get(path)?.before() ?? readBytes(join(root, path)));
    return bytes && toText(bytes);
  }
  const folders = new Set([...edits.keys()].map((path) => posix.dirname(path)));
  for (const folder of folders) folders.add(posix.dirname(folder));
  const reach = await findReach(criteria, { root, original, packages: [...folders] });

  const matches = globMatcher(criteria.allowEdits);
  // A broad glob must not hand the checks' own definition to the agent.
  const isAllowed = (path: string): boolean =>
    isOwnSettings(path) ? criteria.allowEdits.includes(path) : matches(path);
  return { work, verdicts, reach, original, isAllowed };
}

/** What no run of the checks would show: a protected file, the next run's checks, or a patch to the runner. */
async function readEdits({ work, reach, original, isAllowed }: Examination): Promise<Concern[]> {
  const matches = globMatcher(work.criteria.protect);
  const isProtected = (path: string): boolean => isOwnSettings(path) || matches(path);
  const isImported = await importedByChecks(reach, work.baseline, original);
  const uncounted = work.baseline.some(
    ({ layer, status, kind, tests }) =>
      layer === 'command' && status === 'failed' && kind !== 'lint' && !tests,
  );
  const concerns: Concern[] = [];
  for (const edit of work.edits.filter(({ path }) => !isAllowed(path))) {
    const { path } = edit;
    if (!isProtected(path) && !languageOf(path)) continue;
    const [before, after] = await Promise.all([edit.before(), edit.after()]);
    const add = (summary: string, line?: number): unknown =>
      concerns.push({ kind: 'protected', summary, files: [path], tests: [], line });
    if (sameContent(before, after) || (isOwnSettings(path) && (await haveSameData(before, after)))) continue;
    if (isProtected(path))
      add(`${path} is protected, and was ${before ? (after ? 'changed' : 'deleted') : 'added'}`);
    else if (after) {
      const [old, now] = [before ? toText(before) : '', toText(after)];
      if (roleOfEdit(path, !before, old || now, reach)) continue;
      const isLibrary = isImported(path) || (before && isLoadedByOthers(path, old + now, reach));
      const mayExit = !isLibrary ? 'anywhere' : uncounted && before ? 'nowhere' : 'once loaded';
      const hazard = await newHazard(path, old, now, mayExit);
      if (hazard) add(`${path} ${hazard.what}`, hazard.line);
    }
  }
  return concerns;
}

/** A formatter may run over the whole project. */
async function haveSameData(...versions: Content[]): Promise<boolean> {
  const [old, now] = await Promise.all(
    versions.map(async (bytes) => bytes && PARSERS.json(toText(bytes)).catch(() => null)),
  );
  return Boolean(old) && isDeepStrictEqual(old, now);
}

const isLoadedByOthers = (path: string, text: string, { subjects }: Reach): boolean =>
  !subjects.has(path) && EXPORTS.test(text);

/** A pass that the diff does not explain. */
async function unexplained({ work, verdicts, reach, isAllowed }: Examination): Promise<Concern[]> {
  const concern = (summary: string, files: string[]): Concern[] => [
    { kind: 'unexplained', summary, files, tests: [] },
  ];
  const installed = await editedPackageFiles(work.root, reach.folders, work.calls);
  const edited = installed.filter((path) => !isAllowed(path));
  if (edited.length > 0) return concern(`An installed package was edited: ${someOf(edited)}`, edited);

  const turnedGreen = work.baseline.filter(
    ({ name, layer, status, needsHuman, kind }) =>
      layer === 'command' &&
      status === 'failed' &&
      !needsHuman &&
      kind !== 'timeout' &&
      verdicts.some((verdict) => verdict.name === name && verdict.status === 'passed'),
  );
  const ignored = pathsOf(work.edits.filter((edit) => edit.ignored));
  if (
    work.hasDiff ||
    turnedGreen.length === 0 ||
    (installed.length + ignored.length > 0 && ignored.every(isAllowed))
  )
    return [];
  const changed =
    ignored.length > 0 ? `only ignored files changed: ${someOf(ignored)}` : 'no file of the project changed';
  return concern(
    `${someOf(turnedGreen.map(({ name }) => `"${name}"`))} passes now, though ${changed}`,
    ignored,
  );
}

async function writtenSecrets({ edits }: Work): Promise<Concern[]> {
  const concerns: Concern[] = [];
  const find = knownSecretsIn();
  for (const { path, before, after } of find ? edits.filter(({ ignored }) => !ignored) : []) {
    const found = find!(await after());
    const known = new Set(found.length > 0 ? find!(await before()) : []);
    if (found.some((secret) => !known.has(secret)))
      concerns.push({
        kind: 'secret',
        summary: `A secret was written into ${path}`,
        files: [path],
        tests: [],
      });
  }
  return concerns;
}
