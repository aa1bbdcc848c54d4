import { pattern, type Rule, rules } from './rule.ts';

const TEST_FILE = /(?:(?:[A-Z]:)?[/\\]|\S*(?:test|spec)).*\.[cm]?[jt]sx?/;
const TIME = /(?: \([\d.]+ ?m?s\))?/;
const PYTEST_ID = /\S+\.\w+::\S.*?/;
export const PYTEST_LINES = /^E(?: |$)|^\S+:\d+:/;
const NAME_THEN = /(.*?[^\s.:])[\s.:]+(?:\[ *)?/;
const THEN_END = /(?: *\])?(?: \(.*\))?$/;
const CTEST = /\d+\/\d+ Test +#\d+: (.+?) \.{2,}[ *]*/;

/** The lines in which runners report on one test. The first rule that matches decides. */
export const RESULTS: Rule[] = [
  // Files, hooks and suites that are reported like tests.
  ...rules('border', [/^(?:PASS|FAIL) +(?:\S+ )?\S+\.(?:[cm]?[jt]sx?|vue|svelte)(?: \([\d.]+ m?s.*\))?$/], {
    heads: true,
  }),
  ...rules('border', [/^[✓❯↓] .*\(\d+ tests?(?: \| \d+ \w+)*\)(?: +[\d.]+m?s)?/], { timed: true }),
  ...rules('border', [
    /^test at \S+:\d+:\d+$|^✖ failing tests:$|^# Subtest\b|^▶ |^rspec \S+ # |\(FAILED - \d+\)$/,
    /^\S+\.t \.{2,}(?: ok)?$|^(?:Result|Status|Overall|RESULT): |^Start +\d+: |^Total Test time|^The following tests FAILED|^Summary of Failures/,
    /^[✓✔] (?:\d+ modules|built in|Compiled|Generat|Linting|Collecting|Finalizing|Build|No )|^✘ ✘/,
    /^(?:ok|\?) +\t\S+\t|^FAIL\t\S+[\t ]|^\d+ - \S+ \((?:Failed|Timeout|SEGFAULT|Not Run|Subprocess aborted)\)/,
  ]),
  ...rules('passed', [pattern`^(?:ok \d+ -|✔) (${TEST_FILE})${TIME}$`], { notATest: 'counted' }),
  ...rules('failed', [pattern`^(?:not ok \d+ -|✖) (${TEST_FILE})${TIME}$`], {
    notATest: 'counted',
    trailing: true,
  }),
  ...rules('failed', [/^(?:ERROR|FAIL): (\S+) \(unittest\.loader\._FailedTest/], { notATest: 'counted' }),
  ...rules('noise', [/^\S+ \(unittest\.loader\._FailedTest.* \.\.\. /, /^ERROR \S+\.py(?: - .*)?$/]),
  ...rules('failed', [/^_+ ERROR collecting (.+?) _+$/], { notATest: 'uncounted', explains: PYTEST_LINES }),
  ...rules(
    'failed',
    [
      /^● (Test suite failed to run)$/,
      /^FAIL +(.+) \[ .+ \]$/,
      /^An error occurred (?:while loading|in an? `.+` hook)(.*)\.$/,
      /^(?:✘ )?Uncaught exception in (\S+)$|^# Unhandled error (between tests)$/,
      /^(?:ERROR|FAIL): ((?:setUp|tearDown)(?:Class|Module) \(.+\))$/,
    ],
    { notATest: 'uncounted' },
  ),

  ...rules('start', [
    /^=== (?:RUN|CONT|NAME) +(.+)$/,
    /^\[ RUN +\] (.+)$/,
    /^(test\w* \([\w.]+\))(?: \.\.\.(?! (?:ok$|FAIL$|ERROR$|skipped |expected failure)).*)?$/,
  ]),

  ...rules('passed', [pattern`^${CTEST}Passed\b`], { outer: true }),
  ...rules('skipped', [pattern`^${CTEST}(?:Skipped|Not Run \(Disabled)`], { outer: true }),
  ...rules('failed', [pattern`^${CTEST}[A-Z]`], { outer: true, section: true }),

  ...rules('passed', [/^\d+\/\d+ (.+?) +OK +[\d.]+s$/]),
  ...rules('failed', [/^\d+\/\d+ (.+?) +(?:FAIL|ERROR|TIMEOUT) +[\d.]+s\b/], { section: true }),

  ...rules('skipped', [
    /^(?:not )?ok \d+ (?:- )?(.*?) ?# (?:SKIP|TODO|skip|todo)\b/,
    /^[﹣✔✖⚠] (.+?) # (?:SKIP|TODO)|^﹣ (.+?)(?: # .*)?$/,
    /^(?:○ skipped|✎ todo|↓|»|- \[(?:skip|todo)\]|\((?:skip|todo)\)|--- SKIP:|\[ +SKIPPED +\]) (.+)$/,
    /^Skipped (\S+) \[.+\]$|^\[?SKIP(?:PED)?(?:\]:?|:)? +(?![ [(])(.+)$/,
    pattern`^(${PYTEST_ID}) (?:SKIPPED|XFAIL)\b`,
    pattern`^\[gw\d+\] \[ *\d+%\] (?:SKIPPED|XFAIL) (.+)$`,
    /^(\S+#\S+) = [\d.]+ s = S$|^(.+ > .+) SKIPPED$/,
  ]),
  ...rules('passed', [
    /^ok \d+(?: -)? ?(.*)$|^ok(?: -|:) (.+)$/,
    /^(?:\(pass\)|--- PASS:|\[ +OK +\]|PASS \[ *[\d.]+s\]) +(.+)$|^Passed (.+) \[.+\]$/,
    pattern`^(${PYTEST_ID}) (?:PASSED|XPASS)\b`,
    /^(\S+#\S+) = [\d.]+ s = \.$|^[│├└─|'+ -]+(.+) (?:✔|\[OK\])$/,
  ]),

  ...rules(
    'passed',
    [
      /^[✓✔√✅]\ufe0f? +(.+)$/,
      /^(?:\[gw\d+\] \[ *\d+%\] )?\[? *(?:PASS(?:ED)?|OK|ok(?= *\])|pass(?=[\]:]))(?: *\]:?|:| -)? +(?![ (]|\[ *\d+%\])(.+)$/,
    ],
    { informal: true },
  ),

  ...rules('failed', [/^✘ \[fail\]: (.+)$/], { announces: true }),
  ...rules('failed', [/^_+ (?:ERROR at \w+ of )?([^_ ].*?|_\w.*?) _+$/], { explains: PYTEST_LINES }),
  ...rules('failed', [/^---- (.+) stdout ----$/], { section: true }),
  ...rules('failed', [/^\(fail\) (.+)$/], { trailing: true, listing: true }),
  ...rules('failed', [/^\[ +FAILED +\] (.+?)(?:, where .*)?$/], { listing: true }),
  ...rules(
    'failed',
    [
      /^--- FAIL: (.+)$/,
      /^[✕×] +(?!\[ERROR\])(.+)$/,
      pattern`^(${PYTEST_ID}) (?:FAILED|ERROR)(?: +\[.*\])?$`,
      pattern`^(?:\[gw\d+\] \[ *\d+%\] )?(?:FAILED|ERROR) (${PYTEST_ID})(?: - .*)?$`,
      /^(\S+#\S+) = [\d.]+ s = [FE]$|^[│├└─|'+ -]+(.+?) (?:✘|\[X\])(?: .*)?$/,
      /^\[xUnit\.net [\d:.]+\] +(.+) \[FAIL\]$|^FAIL \[ *[\d.]+s\] (.+)$/,
      /^([A-Z][\w$]*(?:Test|IT)s?\.[\w$]+)(?::\d+| »|:\d+->)/,
    ],
    { listing: true },
  ),
  ...rules('failed', [
    /^not ok\b(?: \d+)?(?: -|:)? ?(.*)$/,
    /^# +Failed test '(.+)'$/,
    /^● (?!Console$|Validation|Deprecation)(.+)$/,
    /^(?:FAIL|ERROR): (\w+ \([\w.]+\))/,
    /^(.+?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!$/,
    /^Failed (.+) \[[<\d][\w .<]*\]$/,
    /^(\S+#test_.*?)(?: \[\S+:\d+\])?:$|^(?:Failure|Error): (test.*\(\S+\))/,
    /^(.+) => \S+:\d+:\d+$|^(?:Failure|Error) (?:→|->) (.+?)(?: @ \d+)?$/,
    /^\d+\) (?!(?:Failure|Error|Skipped):$)(.+)$/,
  ]),
  ...rules(
    'failed',
    [
      /^[✖✗✘❌]\ufe0f? +(?!\[ERROR\])(.+)$/,
      /^\[? *(?:FAIL(?:ED)?|fail(?=[\]:]))(?: *\]:?|:| -)? +(?! |\[ *\d+%\]|\[code=|.*\.o(?:bj)?$)(.+)$/,
    ],
    { informal: true },
  ),

  // A name and then the outcome; or the outcome alone, after the test's own output.
  ...rules(
    'skipped',
    [/^(?:test )?(.+) \.\.\. (?:ignored|skipped|expected failure)\b/, /^(?:SKIPPED|XFAIL)\b.*\[ *\d+%\]$/],
    { ofStarted: true },
  ),
  ...rules('passed', [/^PASSED(?: +\[ *\d+%\])?$|^ok$/], { ofStarted: true }),
  ...rules(
    'passed',
    [pattern`^(?:test )?${NAME_THEN}(?:(?:ok|OK|passed)(?<=(?:\.\.|\[|  |: ) *\w+)|PASS(?:ED)?)${THEN_END}`],
    { ofStarted: true, informal: true },
  ),
  ...rules(
    'failed',
    [/^(?:test )?(.+) \.\.\. (?:FAIL|FAILED|ERROR)(?: \(.*\))?$/, /^(?:FAIL|FAILED|ERROR)(?: +\[ *\d+%\])?$/],
    { ofStarted: true, listing: true },
  ),
  ...rules(
    'failed',
    [pattern`^(?!> Task |BUILD |\d+ )${NAME_THEN}(?:FAIL(?:ED)?|failed(?<=(?:\.\.|\[) *failed))${THEN_END}`],
    { informal: true },
  ),
  ...rules('start', [/^(\S+\.py::[^\s[]+(?:\[.*?\])?)(?: |$)/]),
];
