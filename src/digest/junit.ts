import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import picomatch from 'picomatch';
import type { Outcome } from './types.ts';

export interface TestCase {
  name: string;
  outcome: Outcome;
  /** A failure's message, text and location. */
  details: string;
  /** False for a file that stands in for its tests, because it did not load or ran none. */
  isTest: boolean;
}

const STAND_IN = /^(?:[/\\]|[A-Z]:|\S*(?:test|spec))\S*\.[cm]?[jt]sx?$|^Test suite failed to run/;
const LONGEST_DETAILS = 64_000;

const NOT_RUN = /^(?:disabled|notrun|skipped|suppressed)$/;
const HOLDS_NO_REPORTS = /^(?:\..*|node_modules|src|(?:test-)?classes)$/;

export interface Reports {
  folder: string;
  /** A file, a folder of XML files, or a glob. */
  reports: string;
  notBefore: number;
}

/** Passes on each test of some JUnit XML reports. False unless there are some since `notBefore`, and none is malformed. */
export async function readJunit(
  { folder, reports, notBefore }: Reports,
  onCase: (test: TestCase) => void,
): Promise<boolean> {
  let found = false;
  for (const file of await findReports(folder, reports)) {
    const { mtimeMs = 0 } = (await stat(file).catch(() => undefined)) ?? {};
    if (mtimeMs < notBefore - clockSlack(mtimeMs)) continue;
    const outcome = await readReport(file, onCase);
    if (outcome === 'malformed') return false;
    found ||= outcome === 'read';
  }
  return found;
}

async function findReports(folder: string, reports: string): Promise<string[]> {
  const whole = await stat(resolve(folder, reports)).catch(() => undefined);
  if (whole?.isFile()) return [resolve(folder, reports)];
  const { base, glob } = whole ? { base: reports, glob: '**/*.xml' } : picomatch.scan(reports);
  if (!glob) return [];
  const matches = picomatch(glob, { dot: true });
  const [folders, files]: [string[], string[]] = [[''], []];
  for (const inner of folders) {
    for (const entry of await readdir(resolve(folder, base, inner), { withFileTypes: true }).catch(
      () => [],
    )) {
      if (!entry.isDirectory()) files.push(inner + entry.name);
      else if (!HOLDS_NO_REPORTS.test(entry.name)) folders.push(`${inner}${entry.name}/`);
    }
  }
  return files.flatMap((file) => (matches(file) ? resolve(folder, base, file) : [])).sort();
}

async function readReport(
  file: string,
  onCase: (test: TestCase) => void,
): Promise<'read' | 'no report' | 'malformed'> {
  const { SaxesParser } = await import('saxes');
  const parser = new SaxesParser();
  let test: TestCase | undefined;
  let summary = '';
  let location = '';
  let isReport = false;

  parser.on('opentag', ({ name: tag, attributes }) => {
    const { name = '', classname, file: source, line, message = '', status = '' } = attributes;
    if (tag === 'testsuite' || tag === 'testsuites') isReport = true;
    else if (tag === 'testcase') {
      const qualified =
        classname && classname !== 'test' && !name.includes(classname) ? `${classname} > ${name}` : name;
      test = {
        name: qualified.replace(/\s+/g, ' ').trim(),
        outcome: NOT_RUN.test(status) ? 'skipped' : 'passed',
        details: '',
        isTest: !STAND_IN.test(name),
      };
      location = source && line ? `at ${source}:${line}` : '';
    } else if (test && tag === 'skipped') test.outcome = 'skipped';
    else if (test && (tag === 'failure' || tag === 'error')) {
      if (test.outcome !== 'skipped') test.outcome = 'failed';
      parser.on('text', addDetails);
      parser.on('cdata', addDetails);
      if (message === 'collection failure') test.isTest = false;
      summary = message.slice(0, LONGEST_DETAILS).trim();
    }
  });
  parser.on('closetag', ({ name: tag }) => {
    // With no listener, the parser does not gather text, and captured output can be huge.
    parser.off('text');
    parser.off('cdata');
    if (tag !== 'testcase' || !test) return;
    const lead = squeezed(test.details).includes(squeezed(summary).slice(0, 200)) ? '' : `${summary}\n`;
    onCase({ ...test, details: `${lead}${test.details}\n${location}` });
    summary = '';
    test = undefined;
  });

  function addDetails(text: string): void {
    if (test && test.details.length < LONGEST_DETAILS) test.details += text.slice(0, LONGEST_DETAILS);
  }

  try {
    for await (const text of createReadStream(file, 'utf8') as AsyncIterable<string>) parser.write(text);
    parser.close();
    return isReport ? 'read' : 'no report';
  } catch {
    // The log has the same story, so a report that cannot be read is no loss.
    return 'malformed';
  }
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, '');
}

/** File times lag the clock by up to a kernel tick, and some file systems keep only whole seconds. */
function clockSlack(mtimeMs: number): number {
  return mtimeMs % 1000 === 0 ? 2000 : 10;
}
