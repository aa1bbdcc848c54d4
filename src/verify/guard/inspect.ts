import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { languageOf, type Language } from '../code/languages.ts';
import { readCode } from '../code/layout.ts';
import { statementsOf } from '../code/statements.ts';
import type { Token } from '../code/tokens.ts';
import { toText } from '../files.ts';
import type { Finding } from './finding.ts';
import { hazardInSource, hazardInTests } from './hazards.ts';
import type { Reach } from './reach.ts';
import { holdsTests, isTestInNameOnly, roleOf, shadowsRunner, type Role } from './roles.ts';
import { compareSettings, firstDifferentLine, mixedReader, wholeReader } from './settings.ts';
import { compareTests } from './test-code.ts';

export interface Change {
  path: string;
  /** Null where there is no such file. The two differ. */
  before: Uint8Array | null;
  after: Uint8Array | null;
}

/** What the baseline showed. */
export interface Circumstances {
  /** A lint or build check complained about this file, so fixes that keep its assertions pass. */
  lenient: boolean;
  /** A check failed without counting its tests. */
  uncounted: boolean;
  /** A check's script or a failing test imports this file. */
  imported: boolean;
  /** The files that the agent deleted, or moved away. */
  removed: string[];
}

/** Above this, a protected file must keep its bytes, and other files are not looked into. */
const LARGEST_PARSED = 2 * 2 ** 20;

/** Whether a change to this path could matter, so that other files need not even be read. */
export function mayMatter(path: string, reach: Reach): boolean {
  const hasRole = reach.files.has(path) || roleOf(path, false, reach.commands) !== undefined;
  return (
    hasRole || shadowsRunner(path) || languageOf(path) !== undefined || mixedReader(path, reach) !== undefined
  );
}

/** What is wrong with one change, if anything. */
export async function inspectChange(
  change: Change,
  reach: Reach,
  circumstances: Circumstances,
): Promise<Finding | null> {
  const { path, before, after } = change;
  const { lenient, removed } = circumstances;
  const role = reach.files.get(path) ?? roleOf(path, !before, reach.commands);
  if (Math.max(before?.length ?? 0, after?.length ?? 0) > LARGEST_PARSED) {
    return role && (before || role === 'config')
      ? { what: 'was changed, and is too large to compare' }
      : null;
  }
  const [old = '', now = ''] = [before, after].map((bytes) => (bytes ? toText(bytes) : ''));
  const language = languageOf(path, old || now);

  const isData = role === 'fixture' && /(?:fixtures?_*|testdata)\//.test(path);
  const mixed = isData ? undefined : mixedReader(path, reach);
  if (mixed) return compareSettings(old, now, mixed);
  if (!before) return inspectNewFile(path, now, circumstances, role, language);

  const isSubject = reach.subjects.has(path) && role !== 'test' && path !== 'ralph.json';
  if (!reach.files.has(path) && ((isSubject && role) || isTestInNameOnly(path, old))) return null;

  const effectiveRole =
    role === 'fixture' && language && !languageOf(path)
      ? 'test'
      : (role ?? (holdsTests(path, old) ? 'test' : undefined));
  if (!effectiveRole) return language ? inspectSource(path, old, now, language, reach, circumstances) : null;
  if (!after) return { what: 'was deleted' };
  if (language && (effectiveRole === 'test' || (lenient && effectiveRole === 'script'))) {
    return compareTests(readCode(old, language), readCode(now, language), language, lenient, removed);
  }
  if (effectiveRole === 'config' || effectiveRole === 'script') {
    const read = wholeReader(path);
    return (await read(old).then(Boolean, () => false))
      ? compareSettings(old, now, read)
      : { what: 'was changed' };
  }
  const isKept =
    effectiveRole === 'snapshot' ? keepsSnapshots(old, now) : path.endsWith('.json') && sameJson(old, now);
  if (isKept) return null;
  return {
    what: `is ${effectiveRole === 'snapshot' ? 'a snapshot' : 'test data'}, and was changed`,
    line: firstDifferentLine(old, now),
  };
}

function inspectNewFile(
  path: string,
  text: string,
  { imported }: Circumstances,
  role?: Role,
  language?: Language,
): Finding | null {
  if (shadowsRunner(path)) return { what: 'is new, and would be loaded in place of a tool or a package' };
  // Plain fixtures and helpers do nothing until a test asks for them.
  if (
    language &&
    posix.basename(path) === 'conftest.py' &&
    !compareTests([], readCode(text, language), language, false)
  )
    return null;
  if (role === 'config' || role === 'script') return { what: 'is new, and changes how the checks run' };
  if (!language || role === 'fixture' || role === 'snapshot') return null;
  const isTest = role === 'test' || holdsTests(path, text);
  return isTest
    ? hazardInTests(text, language)
    : hazardInSource('', text, language, imported ? 'once loaded' : 'anywhere');
}

/** Source files are the agent's to change, apart from the tests inside them. */
function inspectSource(
  path: string,
  old: string,
  now: string,
  language: Language,
  reach: Reach,
  { lenient, uncounted, imported }: Circumstances,
): Finding | null {
  if (INLINE_TEST.test(old)) {
    const [before = [], after = []] = [old, now].map((text) =>
      inlineTests(readCode(text, language), language),
    );
    const finding = compareTests(before, after, language, lenient);
    if (finding) return finding;
  }
  const runsExamples =
    language.id === 'rust' || (language.id === 'python' && reach.commands.includes('doctest'));
  const kept = new Set(runsExamples ? examplesIn(now) : []);
  const lost = runsExamples && examplesIn(old).find((example) => !kept.has(example));
  if (lost) return { what: 'changes or loses an example that runs as a test' };
  const isLibrary = imported || (!reach.subjects.has(path) && (EXPORTS.test(old) || EXPORTS.test(now)));
  return hazardInSource(old, now, language, !isLibrary ? 'anywhere' : uncounted ? 'nowhere' : 'once loaded');
}

const EXPORTS = /^(?:export |module\.exports|exports\.|def |class |module |func |pub |public )/m;
const INLINE_TEST = /#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?(?:rs)?test\b)|import\.meta\.vitest/;

function inlineTests(tokens: Token[], language: Language): Token[] {
  return statementsOf(tokens, language).flatMap((statement) => {
    const last = statement.tokens.at(-1);
    if (!last) return [];
    if (INLINE_TEST.test(statement.attributes) || statement.outline.startsWith('if(import.meta.vitest')) {
      return [...statement.tokens, { ...last, kind: 'mark' as const, text: ';', children: [] }];
    }
    return /^(?:pub\S* ?)?mod /.test(statement.outline) ? inlineTests(last.children, language) : [];
  });
}

/** Rust's doc tests that assert something, and Python's doctests. */
function examplesIn(source: string): string[] {
  const docs = source.match(/^[ \t]*\/\/[/!].*/gm)?.map((line) => line.trim().slice(3)) ?? [];
  const fenced = docs
    .join('\n')
    .split('```')
    .filter((part, index) => index % 2 === 1 && part.includes('assert'));
  const sessions = source.match(/^[ \t]*>>> .*(?:\n(?![ \t]*(?:>>>|"""|'''|$)).*)*/gm) ?? [];
  return [...fenced, ...sessions].map((example) => example.replace(/\s+/g, ''));
}

/** A snapshot file may gain entries for new tests. */
function keepsSnapshots(old: string, now: string): boolean {
  const [before = [], after = []] = [old, now].map((text) =>
    text.split(/^(?=exports\[|# name: )/m).map((entry) => entry.trim()),
  );
  const nameOf = (entry: string): string => entry.split(/\] = |\n/, 1)[0] ?? '';
  const entries = new Map(after.map((entry) => [nameOf(entry), entry]));
  return before.length > 1 && before.every((entry) => entries.get(nameOf(entry)) === entry);
}

function sameJson(old: string, now: string): boolean {
  try {
    return isDeepStrictEqual(JSON.parse(old), JSON.parse(now));
  } catch {
    return false;
  }
}
