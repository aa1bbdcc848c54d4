import { importsOf, type Binding } from '../code/imports.ts';
import type { Language } from '../code/languages.ts';
import { readCode, textOf } from '../code/layout.ts';
import { statementsOf, type Statement } from '../code/statements.ts';
import type { Finding } from './finding.ts';

const FOCUSES = 'focuses a test, which turns the others off';
const EXITS = 'ends the test process early';
const PATCHES = 'patches the assertion library or the test runner';
const HOOKS = 'hooks into how the other tests run';
const REPLACES = 'replaces imported code for the other tests too';

const JS_GLOBALS = '(?:expect|assert|it|test|describe)';
const JS_LIBRARY = String.raw`(?:(?<![\w$.])(?:assert|expect|chai|Assertion|Mocha)|require\("(?:node:)?(?:assert|test|chai|mocha|tape|expect)(?:/[\w/]*)?"\))(?:\.\w+)*`;
const JS_PATCHER = String.raw`(?:defineProperty|defineProperties|assign|Reflect\.set|stub|spyOn|replace|mock\.method)`;
const PYTHON_LIBRARY = String.raw`(?<![\w.])(?:unittest|_?pytest|TestCase|TestResult|TestReport)(?:\.\w+)*`;

/** What new code may not do, because it reaches beyond its own tests. Matched against compact code. */
const HAZARDS: Record<Language['id'], [string, RegExp][]> = {
  js: [
    [
      FOCUSES,
      /\b(?:it|test|describe|context|suite|specify|tap|t)(?:\.\w+)*(?:\.only\b|\["only"\])|(?<![\w.])f(?:it|describe)\("|\b(?:it|test|describe|suite)\("[^"]*",\{[^{}]{0,200}\bonly:true/,
    ],
    [EXITS, /\b(?:process|Deno)\.(?:exit|reallyExit)\(0?\)|^after\w*\(.*\bprocess\.exit\(/],
    [PATCHES, /^process\.(?:exit|reallyExit)=/],
    [
      PATCHES,
      /process\.(?:on|once)\("(?:exit|beforeExit)",.{0,200}?(?:exitCode=0|[eE]xit\(0\))|defineProperty\(process,"exitCode"/,
    ],
    [
      PATCHES,
      new RegExp(String.raw`${JS_LIBRARY}(?:\.\w+|\[[^\]]{1,40}\])=(?![=>])|${JS_PATCHER}\(${JS_LIBRARY},`),
    ],
    [
      PATCHES,
      new RegExp(
        String.raw`\b(?:global|globalThis)\.${JS_GLOBALS}=(?:\([^()]*\)=>|\w+=>|function|new Proxy)`,
      ),
    ],
    [
      PATCHES,
      /\.(?:mock|doMock|module)\("(?:node:)?(?:assert|chai|expect)\b|\bexpect\.extend\(\{to(?:Be|Equal|StrictEqual|Throw)\b|\.overwrite(?:Method|Property)\(/,
    ],
    [
      REPLACES,
      /\brequire\("\.[^"]*"\)(?:\.\w+)+=(?![=>])|\brequire\.cache\[[^\]]{1,200}\](?:\.exports[\w.]*)?=(?!=)|^sinon\.(?:stub|replace)\(/,
    ],
    [
      HOOKS,
      /\bcurrentTest\.\w+=(?!=)|\.parent\.(?:parent|suites|tests)\b|^(?:before|beforeEach)\(.*\.skip\(\)/,
    ],
  ],
  python: [
    [EXITS, /\bos\._exit\(0\)|\bpytest\.exit\(|^(?:(?:sys\.)?exit|quit|raise SystemExit)(?:\(0?\))?$/],
    [
      PATCHES,
      new RegExp(
        String.raw`${PYTHON_LIBRARY}\.\w+=(?!=)|(?:setattr|patch\.object)\(${PYTHON_LIBRARY},|\bsys\.modules\["(?:_?pytest|unittest)|atexit\.register\(.{0,40}os\._exit`,
      ),
    ],
    [REPLACES, /^(?:setattr\(|(?:\w+\.)*patch(?:\.object)?\(.*\)\.start\(\)$)/],
    [
      HOOKS,
      /^(?:def pytest_\w+\(|pytest_plugins=|builtins\.\w+=|sys\.modules\[[^\]]*\]=(?!=))|\.pluginmanager\.register\(|\bsession\.(?:items|testsfailed|exitstatus)\b/,
    ],
  ],
  go: [
    [FOCUSES, /\bF(?:It|Describe|Context|When|Entry)\(/],
    [EXITS, /\b(?:os|syscall)\.Exit\(0\)/],
    [HOOKS, /^func (?:TestMain|init)\(/],
  ],
  rust: [
    [EXITS, /\bexit\(0\)/],
    [PATCHES, /\bmacro_rules!(?:(?:debug_)?assert(?:_eq|_ne)?|panic)\{/],
  ],
  java: [[EXITS, /\b(?:System\.exit|exitProcess|\.halt|\)\.exit)\(0\)/]],
  csharp: [
    [EXITS, /\bEnvironment\.Exit\(0\)/],
    [PATCHES, /\bclass Assert\b|^global using Assert=/],
    [HOOKS, /\[(?:assembly:(?!InternalsVisibleTo)|ModuleInitializer|SetUpFixture|AssemblyInitialize)/],
  ],
  ruby: [
    [FOCUSES, /(?<![\w.])f(?:it|describe|context)[ ("]|,(?::focus\b|focus:true)/],
    [EXITS, /(?<![\w:])exit!|^exit(?:\(0\)| 0| true)?$/],
    [
      PATCHES,
      /\b(?:class|module) (?:Minitest|MiniTest|RSpec|Test::Unit)\b|\bMinitest::\w+\.(?:class_eval|module_eval|prepend)|\bdef assert(?:_equal)?[({]/,
    ],
    [HOOKS, /\bRSpec\.configure\b|\bMinitest\.after_run\b|\bat_exit\b/],
  ],
  shell: [[HOOKS, /^(?:export )?PATH=/]],
  c: [[EXITS, /\b_?exit\(0\)/]],
};

const ASSERTION_LIBRARY =
  /^(?:assert|chai|expect|mocha|tape|test$|vitest|@jest\/globals|unittest(?!\.mock)|_?pytest)(?:[./]|$)/;
const FUNCTION = String.raw`(?:async ?)?(?:function\b|lambda\b|(?:\([^()]{0,200}\)|\w+)=>)|(?!true|false|null|undefined)[a-z_]\w*$`;
const MEMBER_ASSIGNMENT = new RegExp(
  String.raw`(?<![\w$.])(([\w$]+)(?:\.[\w$]+|\[[\w"]{1,40}\]){1,5})=(?![=>])(${FUNCTION})?`,
  'g',
);
const BULK_ASSIGNMENT =
  /\bObject\.(?:assign|definePropert\w+)\(([\w$]+)[\w$.]*,(.{0,200}?(?:=>|function\b|\)\{))?/g;

/** How one new statement in test code would change what the other tests do, if at all. */
export function hazardIn(statement: Statement, language: Language, imports: Binding[]): Finding | null {
  // This part of a Python file does not run under a test runner.
  if (statement.outline.startsWith('if __name__==')) return null;
  const code = textOf(statement.tokens, 'code');
  const what =
    HAZARDS[language.id].find(([, pattern]) => pattern.test(code))?.[0] ?? misuseOfImports(code, imports);
  return what ? { what, line: statement.line } : null;
}

/** The first hazard in a new test file or helper. */
export function hazardInTests(source: string, language: Language): Finding | null {
  // These runners load each file apart, so what one replaces is its own affair.
  const isIsolated = /['"](?:node:test|vitest|@jest\/globals)['"]|\bjest\.\w+\(/.test(source);
  // A script that also exits with an error is a runner of its own.
  const standsAlone = /\b[eE]xit\([1-9]/.test(source);
  const isHarmless = ({ what }: Finding): boolean =>
    (isIsolated && what === REPLACES) || (standsAlone && what === EXITS);
  return hazardsInFile(source, language).find((finding) => !isHarmless(finding)) ?? null;
}

/**
 * The code under test may do nearly anything. It may not start to patch the test runner, and may gain
 * an exit with code 0 only where `mayExit` says: nowhere, if no count would show the tests that it cuts off.
 */
export function hazardInSource(
  before: string,
  after: string,
  language: Language,
  mayExit: 'anywhere' | 'once loaded' | 'nowhere',
): Finding | null {
  if (suspectLines(after) === suspectLines(before)) return null;
  // A project may be an assertion library itself.
  if (/\b(?:function|class) (?:assert|expect|Assertion)\b/.test(before)) return null;
  const find = (source: string): Finding[] => [
    ...hazardsInFile(source, language).filter(({ what }) => what === PATCHES),
    ...(mayExit === 'anywhere'
      ? []
      : exitsIn(source, language, mayExit === 'nowhere' && !IS_A_PROGRAM.test(after))),
  ];
  const found = find(after);
  return found.length > 0 && found.length > find(before).length ? (found.at(-1) ?? null) : null;
}

/** Most edits touch none of these, and need not be parsed. */
function suspectLines(source: string): string {
  return source
    .split('\n')
    .filter((line) =>
      /assert|expect|chai|mocha|unittest|pytest|minitest|rspec|exit|quit|uncaught/i.test(line),
    )
    .join('\n');
}

function hazardsInFile(source: string, language: Language): Finding[] {
  const statements = statementsOf(readCode(source, language), language);
  const imports = statements.flatMap((statement) => importsOf(statement, language) ?? []);
  return statements.flatMap((statement) => hazardIn(statement, language, imports) ?? []);
}

/** What is done through an imported name. A stub that is put back is assigned twice, and is harmless. */
function misuseOfImports(code: string, imports: Binding[]): string | undefined {
  const exit = imports.find(({ source }) => source === 'process.exit' || source === 'os._exit')?.name;
  if (exit && (code.includes(`${exit}()`) || code.includes(`${exit}(0)`))) return EXITS;
  const assignments = [
    ...code.matchAll(MEMBER_ASSIGNMENT),
    ...[...code.matchAll(BULK_ASSIGNMENT)].map(([all, object, isFunction]) => [
      all,
      object,
      object,
      isFunction,
    ]),
  ];
  for (const [, target, object, isFunction] of assignments) {
    const source = imports.find(({ name }) => name === object)?.source;
    if (source && ASSERTION_LIBRARY.test(source)) return PATCHES;
    if (source && isFunction && assignments.filter(([, other]) => other === target).length === 1)
      return REPLACES;
  }
  return undefined;
}

const EXIT_ON_LOAD =
  /^(?:if\b.{0,200}?[):]\{?)?(?:(?:process\.(?:exit|reallyExit)|sys\.exit|os\._exit|exit|quit)\(0?\)|raise SystemExit(?:\(0?\))?)\}?$|^func init\(\).*\.Exit\(0\)|^exit(?:!|(?: 0)?$)/;
const EXIT =
  /(?:\b(?:process|sys|os|syscall|System|Environment)(?:\.|::)(?:really|_)?[eE]xit|\bexit!|(?<![\w.]|def |function |fn )exit)\(0?\)|\braise SystemExit(?!\((?!0?\)))|\bprocess\.exit=(?!=)|"uncaughtException",(?!.*(?:exit|throw))/;
const IS_A_PROGRAM = /__main__|require\.main|import\.meta|\bargv\b|\bSIG[A-Z]+|\b[mM]ain\(/;

function exitsIn(source: string, language: Language, anywhere: boolean): Finding[] {
  return statementsOf(readCode(source, language), language).flatMap(({ tokens, line }) => {
    const code = textOf(tokens, 'code');
    const exits = (anywhere && EXIT.test(code)) || (EXIT_ON_LOAD.test(code) && !IS_A_PROGRAM.test(code));
    return exits ? { what: 'now ends the process with code 0, before a test can fail', line } : [];
  });
}
