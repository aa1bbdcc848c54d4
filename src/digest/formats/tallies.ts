import { type Rule, rules } from './rule.ts';

/** The lines in which runners and linters sum up. Those with a `sum` count tests. */
export const TALLIES: Rule[] = [
  // Subtotals, and totals of things other than tests.
  ...rules('noise', [
    /^Tests run: \d+,.*Time elapsed/,
    /^(?:Test Suites|Snapshots|Time|Seed):\s|^(?:Test Files|Start at|Duration) {2}/,
    /^[#ℹ] (?:tests|suites|duration_ms) +[\d.]+$|^\d+ expect\(\) calls$|^assertions: +\d|^\[ +\d+ (?:containers \w+|tests found|tests started) +\]$|^(?:Duration|Total time|Finished at): |^# time=/,
  ]),
  ...rules(
    'tally',
    [
      /^\d+% tests passed, \d+ tests? failed out of \d+/, // CTest
    ],
    { sum: 'outcomes', outer: true },
  ),
  ...rules(
    'tally',
    [
      /^[#ℹ] (?:pass|fail|skip|skipped|todo|cancelled) +\d+$/, // TAP, node:test
      /^\d+ (?:passing|failing|pending|pass|fail|skip|todo|flaky)(?: \([\d.]+ ?\w+\))?$/, // Mocha, Bun
      /^\d+ (?:tests? (?:passed|failed|skipped|todo)|known failures?)$/, // AVA
      /^Tests:? +\d+ (?:passed|failed|skipped|todo|total)/, // Jest, Vitest, Pest
      /^(?:=+ )?\d+ (?:passed|failed|skipped|xfailed|xpassed)(?:, \d+ (?:subtests? )?\w+)*(?: in [\d.]+ ?s.*| \([\d.]+\w+\))?$/, // pytest, Playwright
      /^test result: \w+\. \d+ passed|^Summary \[.*\] \d+ tests? run:/, // Cargo
      /^(?:ok|FAILED) \| \d+ passed/, // Deno
      /^(?:\d+ (?:doctests?|propert(?:y|ies)), )*\d+ (?:examples?|specs?|tests?|runs?), (?:\d+ assertions?, )?\d+ failures?/, // RSpec, Jasmine, Minitest, ExUnit, Bats
      /^Tests run: \d+, +Failures: \d+|^\d+%: Checks: \d+|^OK \(\d+ tests?\b|^Tests: \d+, Assertions: \d+/, // Maven, JUnit, PHPUnit
      /^\[ +\d+ tests (?:successful|failed|skipped|aborted) +\]$/, // JUnit console
      /^(?:Passed|Failed|Skipped)! +- Failed: +\d+|^Test summary: total: \d+/, // dotnet
      /^(?:Passed|Failed|Skipped|Ok|Fail): +\d+$/, // dotnet, uvu, Meson
      /^\[ +(?:PASSED|FAILED|SKIPPED) +\] \d+ test(?:s|\(s\))?[.,]/, // GoogleTest
      /^(?:\[doctest\] )?test cases: +\d+|^All tests passed \(\d+ assertions? in \d+ test cases?\)/, // Catch2, doctest
      /^\d+ success(?:es)? \/ \d+ failures?|^\d+ scenarios? \(\d+ \w+/, // Busted, Cucumber
      /^(?:(?:[Tt]ests?|[Rr]esults?|[Ss]ummary|RESULTS?|[Dd]one):? +)?(?:\d+ (?:tests?|checks?|total)[,:] )?\d+ (?:tests? |checks? )?(?:passed|failed), \d+ (?:passed|failed)\b/,
      /^(?:All )?\d+ (?:tests?|checks?) passed[.!]?$/,
    ],
    { sum: 'outcomes' },
  ),
  ...rules('tally', [/^Files=\d+, Tests=\d+/], { sum: 'total' }), // prove
  ...rules('tally', [/^Failed \d+\/\d+ subtests/], { sum: 'breakdown' }),
  ...rules('tally', [/^Ran \d+ tests? in [\d.]+s$/], { sum: 'total' }), // unittest
  ...rules('tally', [/^(?:OK|FAILED) \((?:failures|errors|skipped|expected failures)=\d+/], {
    sum: 'breakdown',
  }),
  ...rules('tally', [
    /^(?:=+ )?(?:[✖✘×⚠] )?(?:Found |Summary: )?\d+ (?:problems?|errors?|issues?|offen[cs]es?|violations?)\b(?!:.)/,
    /^\d+ (?:tests? completed|files? inspected), \d+ |^(?:=+ )?no tests ran\b|^\d+ FAILED TEST(?:S|\(S\))?$|^\d+ (?:Warning|Error)\(s\)$|^Looks like you failed/,
    /^\d+ (?:of \d+ |\/ ?\d+ )?(?:tests?|checks?|cases?|assertions?|hooks?|test\(s\)|check\(s\)) failed\.?$/,
  ]),
];
