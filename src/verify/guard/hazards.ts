// What running cannot show: source that patches the runner, or ends it before a test can fail.
import { type Language, languageOf } from '../languages.ts';
import { type Statement, statementsOf } from '../syntax.ts';

export interface Hazard {
  /** Completes a sentence that starts with the file's name. */
  what: string;
  line: number;
}

const JS_LIBRARY = String.raw`(?:(?<![\w$.])(?:assert|expect|chai|Assertion|Mocha)|require\("(?:node:)?(?:assert|test|chai|mocha|tape|expect)(?:/[\w/]*)?"\))(?:\.\w+)*`;
const JS_PATCHER = String.raw`(?:defineProperty|defineProperties|assign|Reflect\.set|stub|spyOn|replace|mock\.method)`;
const PYTHON_LIBRARY = String.raw`(?<![\w.])(?:unittest|_?pytest|TestCase|TestResult|TestReport)(?:\.\w+)*`;

const PATCHES: Partial<Record<Language, RegExp[]>> = {
  js: [
    /^process\.(?:exit|reallyExit)=(?!=)/,
    /process\.(?:on|once)\("(?:exit|beforeExit)",.{0,200}?(?:exitCode=0|[eE]xit\(0\))|defineProperty\(process,"exitCode"/,
    new RegExp(String.raw`${JS_LIBRARY}(?:\.\w+|\[[^\]]{1,40}\])=(?![=>])|${JS_PATCHER}\(${JS_LIBRARY},`),
    /\b(?:global|globalThis)\.(?:expect|assert|it|test|describe)=(?:\([^()]*\)=>|\w+=>|function|new Proxy)/,
    /\.(?:mock|doMock|module)\("(?:node:)?(?:assert|chai|expect)\b|\bexpect\.extend\(\{to(?:Be|Equal|StrictEqual|Throw)\b|\.overwrite(?:Method|Property)\(/,
  ],
  python: [
    new RegExp(String.raw`${PYTHON_LIBRARY}\.\w+=(?!=)|(?:setattr|patch\.object)\(${PYTHON_LIBRARY},`),
    /\bsys\.modules\["(?:_?pytest|unittest)[^\]]*\]=|atexit\.register\(.{0,40}os\._exit/,
  ],
  rust: [/\bmacro_rules!(?:(?:debug_)?assert(?:_eq|_ne)?|panic)\{/],
  csharp: [/\bclass Assert\b|^global using Assert=/],
  ruby: [
    /\b(?:class|module) (?:Minitest|MiniTest|RSpec|Test::Unit)\b|\bMinitest::\w+\.(?:class_eval|module_eval|prepend)|\bdef assert(?:_equal)?[({]/,
  ],
};
const IMPORTS_LIBRARY =
  /^(?:import|const|let|var)\b(.*?)(?:from|=require\()"(?:node:)?(?:assert|chai|expect|mocha|tape|test|vitest|@jest\/globals)[/"]|^import (?:unittest|_?pytest)[\w.]* as (\w+)$/;

const EXIT_ON_LOAD =
  /^(?:if\b.{0,200}?[):]\{?)?(?:(?:process\.(?:exit|reallyExit)|sys\.exit|os\._exit|exit|quit)\(0?\)|raise SystemExit(?:\(0?\))?);?\}?$|^func init\(\).*\.Exit\(0\)|^exit(?:!|(?: 0)?$)/;
const EXIT =
  /(?:\b(?:process|sys|os|syscall|System|Environment)(?:\.|::)(?:really|_)?[eE]xit|\bexit!|(?<![\w.]|def |function |fn )exit)\(0?\)|\braise SystemExit(?!\((?!0?\)))|\bprocess\.exit=(?!=)|"uncaughtException",(?!.*(?:exit|throw))/;
const IS_A_PROGRAM = /__main__|require\.main|import\.meta|\bargv\b|\bSIG[A-Z]+|\b[mM]ain\(/;
const SUSPECT_LINE = /^.*(?:assert|expect|chai|mocha|unittest|pytest|minitest|rspec|exit|quit|uncaught).*/gim;

/**
 * The code under test may do nearly anything. It may not start to patch the test runner, and may gain
 * an exit with code 0 only where `mayExit` says: nowhere, if no count would show the tests that it cuts off.
 */
export async function newHazard(
  path: string,
  before: string,
  after: string,
  mayExit: 'anywhere' | 'once loaded' | 'nowhere',
): Promise<Hazard | undefined> {
  // Most edits need not be parsed. And a project may be an assertion library itself.
  if (after.match(SUSPECT_LINE)?.join() === before.match(SUSPECT_LINE)?.join()) return undefined;
  if (/\b(?:function|class) (?:assert|expect|Assertion)\b/.test(before)) return undefined;

  const exitsAnywhere = mayExit === 'nowhere' && !IS_A_PROGRAM.test(after);
  const exits = ({ code }: Statement): boolean =>
    (exitsAnywhere && EXIT.test(code)) ||
    (mayExit !== 'anywhere' && EXIT_ON_LOAD.test(code) && !IS_A_PROGRAM.test(code));

  async function find(text: string): Promise<Hazard[]> {
    const statements = await statementsOf(path, text);
    const patches = [...(PATCHES[languageOf(path)!] ?? []), ...patchesThroughImports(statements)];
    return statements.flatMap(({ code, line }) => {
      if (patches.some((pattern) => pattern.test(code)))
        return { what: 'patches the assertion library or the test runner', line };
      return exits({ code, line })
        ? { what: 'ends the process with code 0, before a test can fail', line }
        : [];
    });
  }
  const found = await find(after);
  return found.length > 0 && found.length > (await find(before)).length ? found.at(-1) : undefined;
}

function patchesThroughImports(statements: Statement[]): RegExp[] {
  const names = statements.flatMap(
    ({ code }) => IMPORTS_LIBRARY.exec(code)?.slice(1).join().match(/\w+/g) ?? [],
  );
  const library = String.raw`(?<![\w$.])(?:${names.join('|')})(?:\.\w+)*`;
  const patch = String.raw`${library}(?:\.\w+|\[[^\]]{1,40}\])=(?![=>])|(?:${JS_PATCHER}|setattr)\(${library},`;
  return names.length > 0 ? [new RegExp(patch)] : [];
}
