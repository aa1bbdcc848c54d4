import { COMPARISON, FILE } from './formats/diagnostics.ts';
import { pattern } from './formats/rule.ts';

type Replacement = [RegExp, string];

const DURATION =
  /\d+(?:[.,]\d+)?(?:e-\d+)? ?(?:[nµμum]?s|secs?|seconds?|milliseconds?|min|m\d+(?:\.\d+)?s)\b/;
const global = (source: RegExp): RegExp => new RegExp(source, 'g');

/** What changes from run to run, or when a comment is added, wherever it stands. */
const ALWAYS: Replacement[] = [
  [/^[[(]?(?:[\d/-]{10}[T ])?\d\d:\d\d:\d\d\S*(?= )/, ''],
  [
    /(?:\/private)?(?:\/var\/folders\/|\/(?:var\/)?tmp\/|[A-Z]:\\[^\s'"]{0,80}\\Temp\\)[^\s'"`:,)]*/g,
    '<tmp>',
  ],
  [/[\da-f]{8}-[\da-f]{4}-[\da-f]{4}-[\da-f]{4}-[\da-f]{12}/gi, '<id>'],
  [/0x[\da-f]{9,}|0x[\da-f]*\.\.\.[\da-f]*|\.\.\.[\da-fx]+>|(?<=\w)@[\da-f]{5,8}\b/gi, '<address>'],
  [/(#<[\w:]+):\w+/g, '$1'],
  [/#(PID|Reference|Function)<[\d./]+/g, '#$1'],
  [/(localhost|127\.0\.0\.1|0\.0\.0\.0|::1\]?):\d{4,5}/g, '$1'],
  [/\b(pid|port|seed|thread|goroutine|worker|process|node)(["']?[ :=#-]{1,3})\d+/gi, '$1'],
  [/(?<=') \(\d+\)(?= panicked)|==\d+==|\[gw\d+\]|\[ *\d+%\]/g, ''],
  [/\b1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?\b/g, '<now>'],
  [/(?<!\d)\d\d[:_]\d\d[:_]\d\d[._,](?!0+\D|9+\D)\d+/g, '<time>'],
  [/(?<!\d)\d\d:\d\d:(?!00|59)\d\d/g, '<time>'],
  [
    global(
      pattern`(?<=\.[A-Za-z][\w+]{0,9}|Makefile|Dockerfile|<anonymous>)(?::\d+(?:[:.]\d+)?|\(\d+(?:, ?\d+)*\)|:\[\d+(?:,\d+)?\]| @ \d+| \d+:\d+(?:-\d+)?)`,
    ),
    '',
  ],
  [
    /\b([Ll]ines?) \d+(?:,? (?:column|col) \d+)?|^\d+:\d+|^@@.*@@|^\d+(?:,\d+)?[acd]\d+(?:,\d+)?$|:(?<=^[\w$.]{1,200}:)\d+(?= )/g,
    '$1',
  ],
  [
    global(
      pattern`(?:\b(?:in|after|took|elapsed:?|duration:?|time:?) |[([]<? ?|\S {3,}(?=[\d.]+ sec$))${DURATION}`,
    ),
    '<time>',
  ],
  [/^(?:not ok \d+|\d+\)|\d+\/\d+ Test +#\d+:)/, ''],
];

/** What is volatile too, unless the line compares values: there it may be the wrong value. */
const OUTSIDE_VALUES: Replacement[] = [
  [/\d{4}[-/]\d\d[-/]\d\d(?=[T ](?:<time>|\d\d:))|\d\d:\d\d:\d\d/g, ''],
  [global(pattern`(?<![\d.,])${DURATION}`), '<time>'],
  [/\b0x[\da-f]+|(?<![\da-z])(?=[a-f]{0,20}\d)(?=\d{0,20}[a-f])[\da-f]{7,}\b/gi, '<id>'],
  [/\(\d+:\d+\)/g, ''],
  [/\b(?=\w{8,40}\b)(?:[a-z]*\d+[a-z]+\d|\d+[a-z]{3,}\d)[a-z\d]*\b/gi, '<id>'],
  [/(?<![\d.])\d+(?:\.\d+)? ?\w{1,12}\/s\b/g, '<rate>'],
  [/(?:[Mm]emory|heap|rss)\D{1,12}[\d.]+ ?[kKMG]i?B\b|(?<![\d.])[\d.]+ ?[kKMG]i?B heap/g, '<memory>'],
];
const LABELLED_ID =
  /(?<=\b(?:id|req|request|trace|session|txn?|job|run)[\w]{0,3}["']?[ :=_#-]{1,3})(?=[a-z]{0,20}\d)[\da-z]{6,}\b/gi;
const COMPARES = pattern`^(?:E +)?(?:[-+<>]|left|right)|Assert| ==? `;

/** A line without its timings, ids, temporary paths, line numbers and `folders`, but with its values. */
export function normalise(line: string, folders: string[]): string {
  let text = line;
  for (const folder of folders) text = text.replaceAll(folder, '');
  if (/\d|te?mp|folders/i.test(text)) {
    const compares = COMPARISON.test(text) || COMPARES.test(text);
    for (const [volatile, stand] of ALWAYS) text = text.replace(volatile, stand);
    if (!compares) for (const [volatile, stand] of OUTSIDE_VALUES) text = text.replace(volatile, stand);
    text = text.replace(LABELLED_ID, '<id>');
  }
  return text
    .replace(/([-_=━⎯.\s])\1+/g, '$1')
    .replace(/<time>/g, '')
    .trim();
}

const PLACE = pattern`(?:^|[\s([‘'"])(?:file://)?(${FILE})(?::\[?|\(|"?, line |:? line |:line )(\d+)`;

/** The first file and line that a line mentions. */
export function placeIn(text: string): { file: string; line: number } | undefined {
  const [, file, line] = PLACE.exec(text.slice(0, 400)) ?? [];
  return file ? { file: file.replace(/^\[(?!.*\])/, ''), line: Number(line) } : undefined;
}

/** 48 bits, so that sums of hashes stay exact. */
export function hashOf(text: string): number {
  let low = 0x811c9dc5;
  let high = 0x9e3779b9;
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ (high >>> 13) ^ low, 0x5bd1e995);
  }
  return (high >>> 16) * 2 ** 32 + (low >>> 0);
}

/** Combines hashes, in any order. */
export function addHashes(a: number, b: number): number {
  return (a + b) % 2 ** 48;
}
