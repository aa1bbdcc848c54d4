/** What a line does in a log. */
export type Role =
  // Test results. `start` announces a test whose output and result follow.
  | 'passed'
  | 'skipped'
  | 'failed'
  | 'start'
  | 'tally'
  // Lines that open a complaint. A `finding` has a location and no severity; a `hint` merely sounds like a failure.
  | 'error'
  | 'finding'
  | 'warning'
  | 'exception'
  | 'hint'
  // Lines that explain one. A `pointer` gives the location of the line above it; a `heading`, of those below.
  | 'value'
  | 'frame'
  | 'pointer'
  | 'heading'
  | 'source'
  | 'note'
  | 'text'
  // Lines of little use. A `border` ends a complaint; an `aside` starts captured output; an `ending` only says
  // that the command failed.
  | 'library'
  | 'log'
  | 'noise'
  | 'border'
  | 'aside'
  | 'ending'
  | 'blank';

export interface Rule {
  role: Role;
  /** Matched against a line without its indentation and colours. Its first group that takes part is a test's name. */
  pattern: RegExp;
  /** The line is one of a list: only what is indented below it belongs to it, and a fuller report may follow. */
  listing?: boolean;
  /** The failure's details are printed before this line. */
  trailing?: boolean;
  /** The result belongs to the test that last started, if one did. */
  ofStarted?: boolean;
  /** It only announces a report, which later stands under the bare name. */
  announces?: boolean;
  /** Build tools and applications print such lines too. */
  informal?: boolean;
  /** Not a test, although the runner reports it like one; `counted` if its totals include it. */
  notATest?: 'counted' | 'uncounted';
  /** Below this line, only lines that match say what went wrong. The others are source code and variables. */
  explains?: RegExp;
  /** Everything up to the next result belongs to it. */
  section?: boolean;
  /** A `border` that names the file or group of the results below it. */
  heads?: boolean;
  /** The results below this `border` end with a bare duration, which is no part of their names. */
  timed?: boolean;
  /** The first line after an `aside`. Without it, the aside ends with its indentation. */
  until?: RegExp;
  /** Unindented lines directly below belong to it. */
  paragraph?: boolean;
  /** How a `tally` adds up. `total` counts tests that a later `breakdown` may declare failed or skipped. */
  sum?: 'outcomes' | 'total' | 'breakdown';
  /** The runner wraps others, so only its own results count. */
  outer?: boolean;
}

/** Rules that differ only in their pattern. */
export function rules(role: Role, patterns: RegExp[], traits: Partial<Rule> = {}): Rule[] {
  return patterns.map((pattern) => ({ role, pattern, ...traits }));
}

/** Builds a pattern from text and other patterns. */
export function pattern(text: TemplateStringsArray, ...parts: RegExp[]): RegExp {
  return new RegExp(String.raw(text, ...parts.map((part) => `(?:${part.source})`)));
}
