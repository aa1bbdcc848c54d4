import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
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

/** Passes on each test of a JUnit XML report. False if the report is missing, older than `notBefore` or malformed. */
export async function readJunit(
  report: { file: string; notBefore: number },
  onCase: (test: TestCase) => void,
): Promise<boolean> {
  const { SaxesParser } = await import('saxes');
  const parser = new SaxesParser();
  let test: TestCase | undefined;
  let summary = '';
  let location = '';
  let isReport = false;

  parser.on('opentag', ({ name: tag, attributes }) => {
    const { name = '', classname, file, line, message = '' } = attributes;
    if (tag === 'testsuite' || tag === 'testsuites') isReport = true;
    else if (tag === 'testcase') {
      const qualified =
        classname && classname !== 'test' && !name.includes(classname) ? `${classname} > ${name}` : name;
      test = {
        name: qualified.replace(/\s+/g, ' ').trim(),
        outcome: 'passed',
        details: '',
        isTest: !STAND_IN.test(name),
      };
      location = file && line ? `at ${file}:${line}` : '';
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
    const { mtimeMs } = await stat(report.file);
    if (mtimeMs < report.notBefore - clockSlack(mtimeMs)) return false;
    for await (const text of createReadStream(report.file, 'utf8') as AsyncIterable<string>)
      parser.write(text);
    parser.close();
    return isReport;
  } catch {
    // The log has the same story, so a report that cannot be read is no loss.
    return false;
  }
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, '');
}

/** File times lag the clock by up to a kernel tick, and some file systems keep only whole seconds. */
function clockSlack(mtimeMs: number): number {
  return mtimeMs % 1000 === 0 ? 2000 : 10;
}
