import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { type Content, sameContent } from '../../checkpoints/content.ts';
import { toText } from '../files.ts';
import { languageOf } from '../languages.ts';
import type { AgentEdit } from '../types.ts';
import { hasInlineTests, withTestsOf } from './inline-tests.ts';
import type { Reach } from './reach.ts';
import { holdsTests, isOwnSettings, isTestInNameOnly, type Role, roleOf, shadowsRunner } from './roles.ts';
import { mixedReader, splitSettings } from './settings.ts';
import { silencingLines, withoutNewSilencers } from './silencers.ts';

/** A changed file that is, wholly or in part, of the yardstick: all that judges the work. */
export interface Piece {
  path: string;
  /** `inline` is source with tests in it, `silenced` source with new silencers, and `tools` only lost test tools. */
  role: Role | 'inline' | 'silenced' | 'tools';
  before: Content;
  after: Content;
  /** What it holds in the cross-check: the old yardstick, with the new code. */
  crossCheck: Content;
  /** What it holds in the proof: the new yardstick, with the old code. */
  proof: Content;
}

/** Frameworks write settings of their own into such folders. */
const GENERATED = /(?:^|\/)\.(?!cargo\/|mvn\/)[^/]+\//;
const MANIFEST =
  /^(?:package\.json|pyproject\.toml|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|.*\.csproj)$/;

/** The yardstick's share of the agent's edits. The rest is code. */
export async function findPieces(edits: AgentEdit[], reach: Reach, root: string): Promise<Piece[]> {
  const readable = edits.filter(
    ({ path, ignored }) => mayBeYardstick(path, reach) && !(ignored && GENERATED.test(path)),
  );
  const files: File[] = [];
  for (const edit of readable) {
    const [before, after] = await Promise.all([edit.before(), edit.after()]);
    const [old, now] = [before, after].map((bytes) => (bytes ? toText(bytes) : '')) as [string, string];
    if (!sameContent(before, after)) files.push({ ...edit, before, after, old, now });
  }
  const gone = files.filter(({ after }) => !after);
  const movedSilencers = new Set(
    files.flatMap(({ old, now }) => silencingLines(old).filter((line) => !now.includes(line))),
  );
  const isInNewPackage = await newPackages(files, edits, root);

  const pieces: Piece[] = [];
  for (const file of files) {
    const share = (await asYardstick(file, reach)) ?? (await asSource(file, gone, movedSilencers));
    const { path, before, after } = file;
    // The tests and settings of a package that the agent made from nothing bear on no older test.
    const stays = share && share.role !== 'silenced' && isInNewPackage(path) && { crossCheck: after };
    if (share) pieces.push({ path, before, after, ...share, ...stays });
  }
  return pieces;
}

/** A file's role as a whole. Undefined for code, and for files that mix settings of the checks with others. */
export function roleOfEdit(path: string, isNew: boolean, text: string, reach: Reach): Role | undefined {
  const role = reach.files.get(path) ?? roleOf(path, isNew, reach.commands);
  if (isNew && shadowsRunner(path)) return 'config';
  if (reach.files.has(path)) return role;
  if ((reach.subjects.has(path) && role !== 'test') || isTestInNameOnly(path, text)) return undefined;
  return role ?? (holdsTests(path, text) ? 'test' : undefined);
}

type File = Pick<AgentEdit, 'path' | 'ignored'> & {
  before: Content;
  after: Content;
  old: string;
  now: string;
};
type Share = Pick<Piece, 'role' | 'crossCheck' | 'proof'>;

function mayBeYardstick(path: string, reach: Reach): boolean {
  // A run's checks are frozen, so no trial would show what this file changes.
  if (isOwnSettings(path)) return false;
  const hasRole = reach.files.has(path) || roleOf(path, false, reach.commands) !== undefined;
  return hasRole || shadowsRunner(path) || Boolean(languageOf(path) ?? mixedReader(path, reach));
}

async function asYardstick(file: File, reach: Reach): Promise<Share | undefined> {
  const { path, before, after, old, now } = file;
  const role = roleOfEdit(path, !before, before ? old : now, reach);
  const isData = role === 'fixture' && /(?:fixtures?_*|testdata)\//.test(path);
  const mixed = isData ? undefined : mixedReader(path, reach);
  if (mixed) return splitSettings(mixed, before, after);
  // Tests leave ignored files behind, and those judge nothing.
  if (!role || (file.ignored && (role === 'fixture' || role === 'snapshot'))) return undefined;
  return { role, crossCheck: before, proof: after };
}

async function asSource(file: File, gone: File[], movedSilencers: Set<string>): Promise<Share | undefined> {
  const { path, before, after, old, now } = file;
  if (!after || file.ignored || !languageOf(path)) return undefined;
  const oldTests = before ? old : (formerSelf(file, gone)?.old ?? now);
  const hasTests = hasInlineTests(path, oldTests) || hasInlineTests(path, now);
  const withOldTests = hasTests ? await withTestsOf(path, now, oldTests) : now;
  const withNewTests = hasTests && before ? await withTestsOf(path, old, now) : old;
  if (withOldTests === undefined || withNewTests === undefined)
    return { role: 'inline', crossCheck: before ?? after, proof: before };

  const crossCheck = withoutNewSilencers(withOldTests, old, movedSilencers);
  const testsChanged = withOldTests !== now || withNewTests !== old || (hasTests && !before);
  if (!testsChanged && crossCheck === now) return undefined;
  return {
    role: testsChanged ? 'inline' : 'silenced',
    crossCheck: crossCheck === now ? after : Buffer.from(crossCheck),
    proof: withNewTests === old ? before : Buffer.from(withNewTests),
  };
}

/** The deleted file, with tests in it, that most of a new one's lines came from. */
function formerSelf({ path, now }: File, gone: File[]): File | undefined {
  return gone.find((file) => {
    if (languageOf(file.path) !== languageOf(path) || !hasInlineTests(file.path, file.old)) return false;
    const lines = [...new Set(file.old.match(/\w.{8,}/g))];
    return lines.filter((line) => now.includes(line)).length > lines.length / 2;
  });
}

async function newPackages(
  files: File[],
  edits: AgentEdit[],
  root: string,
): Promise<(path: string) => boolean> {
  const added = new Set(edits.flatMap(({ path, isNew }) => (isNew ? path : [])));
  async function isAllNew(folder: string): Promise<boolean> {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
      const child = `${folder}/${entry.name}`;
      if (/^(?:node_modules|dist|target|build|__pycache__)$/.test(entry.name)) continue;
      if (!(entry.isDirectory() ? await isAllNew(child) : added.has(child))) return false;
    }
    return true;
  }
  const homes: string[] = [];
  for (const { path, before } of files) {
    const home = posix.dirname(path);
    if (!before && home !== '.' && MANIFEST.test(posix.basename(path)) && (await isAllNew(home)))
      homes.push(home);
  }
  // pytest's hooks reach the whole session, wherever they lie.
  return (path) => !/conftest\.py$|\.pth$/.test(path) && homes.some((home) => path.startsWith(`${home}/`));
}
