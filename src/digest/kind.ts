import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { escapeRegExp } from '../logs/secrets.ts';
import type { Line } from './classify.ts';
import type { Complaint } from './complaint.ts';
import type { Findings } from './findings.ts';
import * as known from './formats/environment.ts';
import type { DigestContext, FailureKind, TestCounts } from './types.ts';

/** The exit code of `timeout`. */
const TIMED_OUT = 124;
const NOT_FOUND = [127, 9009];
const ASSERTS = /assert|\bexpected\b.*\b(?:got|but|to)\b|\bgot\b.*\b(?:want|expected)\b/i;
const SAYS_ONLY_FAILED =
  /^\W*$|^npm (?:error|ERR!)|^(?:See|Run|Try|Hint|info|operable program|Caused by)\b|^\W*(?:\w+:? ){0,3}(?:failed|aborted|terminated)\W*$|exit(?:ed with)? (?:code|status)/i;
const MANIFESTS = [
  'package.json',
  'pyproject.toml',
  'requirements.txt',
  'requirements-dev.txt',
  'setup.cfg',
  'Pipfile',
  'Gemfile',
];

export function needsHuman(kind: FailureKind): boolean {
  return kind === 'dependency' || kind === 'auth' || kind === 'permission' || kind === 'infra';
}

export async function kindOf(
  findings: Findings,
  tests: TestCounts | undefined,
  context: DigestContext,
): Promise<FailureKind> {
  if (context.timedOut || context.exitCode === TIMED_OUT) return 'timeout';
  // A test that ran and failed is the agent's to fix, whatever its name or its output says.
  const failed = findings.tests.some(({ standing }) => standing === 'test');
  if (tests?.failed || failed) return !tests && lints(context.command) ? 'lint' : 'test';
  return (
    (context.exitCode === 0 ? undefined : await troubleIn(findings, context)) ??
    ordinaryKind(findings, context)
  );
}

/** Trouble with the machine and not with the code. A needless stop costs a night, so only clear cases count. */
async function troubleIn(findings: Findings, context: DigestContext): Promise<FailureKind | undefined> {
  const complaints = [...findings.tests, ...findings.diagnostics.slice(0, 100), ...membersOf(findings)];
  // Whatever came before a failed assertion or a compiler's error did not keep the check from running.
  const ofTheCode = complaints.filter(
    ({ tier, place, message }) => (tier === 'error' && place) || ASSERTS.test(message),
  );
  const since = Math.max(-1, ...ofTheCode.map(({ tier, head }) => head.index - Number(tier === 'error')));
  const quotesCode = findings.explained && findings.tests.length === 0;
  const counts = ({ role, index }: Line): boolean =>
    index > since &&
    role !== 'source' &&
    role !== 'passed' &&
    (!quotesCode || role === 'error' || role === 'finding' || role === 'exception');
  const said = [...complaints.flatMap(linesOf), ...findings.tail].filter(
    (line) => counts(line) && line.role !== 'log',
  );
  const last = lastWords(findings, complaints).filter(counts);
  const lookUp = (table: [FailureKind, RegExp][], lines: Line[]): FailureKind | undefined =>
    table.find(([, words]) => lines.some(({ body }) => words.test(body.slice(0, 600))))?.[0];

  const trouble = lookUp(known.TOOL_TROUBLE, said) ?? lookUp(known.SYSTEM_TROUBLE, last);
  if (trouble) return trouble;
  if (lacksProgram(last, context)) return 'dependency';
  const modules = namesIn([...last, ...findings.tests.flatMap(linesOf)], known.NO_MODULE);
  return modules.length > 0 && (await isDeclared(modules, context)) ? 'dependency' : undefined;
}

/** The last complaint, if it ended the program, and the lines after which nothing but the exit is reported. */
function lastWords({ tail, routine }: Findings, complaints: Complaint[]): Line[] {
  const weighty = complaints.filter(({ tier, place }) => tier !== 'warning' && (tier !== 'hint' || place));
  const last = weighty.reduce<Complaint | undefined>(
    (a, b) => (a && a.head.index > b.head.index ? a : b),
    undefined,
  );
  const own = last ? linesOf(last).filter((line) => !last.doubtful.includes(line)) : [];
  const carriesOn = (line: Line): boolean =>
    line.role === 'passed' ||
    line.role === 'log' ||
    (line.indent === 0 &&
      !own.includes(line) &&
      !SAYS_ONLY_FAILED.test(line.body) &&
      ['text', 'hint', 'exception'].includes(line.role));
  const lastOutput = tail.findLast(carriesOn);
  const endedIt =
    last &&
    last.head.index >= (lastOutput?.index ?? 0) &&
    !routine.some(({ members }) => members.includes(last));
  const closing = tail.filter((line) => line.index >= (lastOutput?.index ?? 0) && !own.includes(line));
  return [...(endedIt ? own : []), ...closing];
}

function lacksProgram(lines: Line[], { exitCode }: DigestContext): boolean {
  const names = namesIn(lines, known.NO_PROGRAM);
  // Inside the project's own script, an unknown command is as likely a typo or a function yet to be written.
  const inScripts = namesIn(lines, [/^\S+: (?:line )?\d+: ([^\s:]+): (?:command )?not found$/]);
  return (
    names.some((name) => (/[/\\]/.test(name) ? /node_modules|venv|vendor/.test(name) : true)) ||
    (NOT_FOUND.includes(exitCode ?? 0) && inScripts.some((name) => known.WELL_KNOWN.has(basename(name))))
  );
}

/** A module that the project declares and that is missing was never installed. Any other is the agent's to add. */
async function isDeclared(modules: string[], { root, cwd = root }: DigestContext): Promise<boolean> {
  const files = [...new Set([cwd, root])].flatMap((folder) => MANIFESTS.map((name) => join(folder, name)));
  const manifests = (await Promise.all(files.map((file) => readFile(file, 'utf8').catch(() => '')))).join(
    '\n',
  );
  if (manifests.trim() === '') return modules.some((name) => known.WELL_KNOWN.has(name));
  return modules.some((name) => {
    const spelling = escapeRegExp(name).replace(/[-_]/g, '[-_]');
    if (new RegExp(`^name *= *["']?${spelling}\\b`, 'im').test(manifests)) return false;
    const asKey = `"${spelling}" *: *"(?:[~^<>=*\\d]|latest|npm:|catalog:)`;
    const asRequirement = `(?:^[ \\t]*|["'])(?:py|python-)?${spelling}(?:-binary)?(?:\\[[\\w,]+\\])? *(?:[~<>=!]=|[<>]|= *["{]|\\r?$)`;
    const inList = `(?:^[ \\t]*|gem |dependencies *= *\\[.*)["'](?:py|python-)?${spelling}["'] *(?:[,\\]]|\\r?$)`;
    return new RegExp(`${asKey}|${asRequirement}|${inList}`, 'im').test(manifests);
  });
}

function ordinaryKind(findings: Findings, { command }: DigestContext): FailureKind {
  const { tests, diagnostics, oddities, warnings } = findings;
  const members = membersOf(findings);
  const says = (words: RegExp, complaints: Complaint[]): boolean =>
    complaints.slice(0, 50).some(({ message, head }) => words.test(message || head.body));
  // npm and make echo the command that they run.
  const echoed = oddities
    .filter(({ index }) => index < 6)
    .map(({ body }) => body.slice(0, 40))
    .join('\n');
  if (tests.length > 0) return 'test';
  if (lints(command) && !says(/\berror(?:\[E\d+\]| TS\d+)/, diagnostics)) return 'lint';
  if (findings.explained) {
    if (says(known.COMPILER_SAYS, diagnostics)) return 'build';
    return says(known.LINTER_SAYS, diagnostics) || known.LINT_WORDS.test(echoed) ? 'lint' : 'build';
  }
  if (says(/assert/i, members)) return 'test';
  if (known.LINT_WORDS.test(echoed) || (diagnostics.length > 0 && says(known.LINTER_SAYS, diagnostics)))
    return 'lint';
  if (known.TEST_WORDS.test(command) || /&& *\.\//.test(command)) return 'test';
  if (known.BUILD_WORDS.test(command) || says(known.COMPILER_SAYS, members)) return 'build';
  if (members.some(({ compares }) => compares)) return 'test';
  return warnings.length > 0 && members.length === 0 && warnings.every(({ members: [first] }) => first?.place)
    ? 'lint'
    : 'unknown';
}

function lints(command: string): boolean {
  return known.LINT_WORDS.test(command.replace(/ -[\w:=-]+/g, ''));
}

function membersOf({ suspects, routine }: Findings): Complaint[] {
  return [...suspects.slice(0, 200), ...routine.slice(0, 20)].flatMap(({ members }) => members.slice(-3));
}

function linesOf({ picks }: Complaint): Line[] {
  return picks.map(({ line }) => line);
}

function namesIn(lines: Line[], patterns: RegExp[]): string[] {
  const names = lines.flatMap(({ body }) =>
    patterns.flatMap((words) => words.exec(body.slice(0, 600))?.slice(1).find(Boolean) ?? []),
  );
  return [...new Set(names)].slice(0, 20);
}
