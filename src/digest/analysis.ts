import { sep } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { Background } from './background.ts';
import { Census } from './census.ts';
import { createClassifier, type Line } from './classify.ts';
import { Collection } from './collection.ts';
import { listFailures } from './failures.ts';
import { weigh } from './findings.ts';
import { TEST_WORDS } from './formats/environment.ts';
import type { TestCase } from './junit.ts';
import { kindOf, needsHuman } from './kind.ts';
import { splitLines } from './lines.ts';
import { Reader } from './reader.ts';
import { render, sizeOf } from './render.ts';
import { select } from './select.ts';
import { signatureOf } from './signature.ts';
import type { Digest, DigestContext } from './types.ts';

export interface Analysis {
  /** Takes masked text, cut anywhere. */
  push(text: string): void;
  /** Takes a test from a report instead. */
  pushCase(test: TestCase): void;
  finish(context: DigestContext): Promise<Digest>;
}

/** Digests a log in one pass and in bounded memory. Paths under `root` count the same wherever `root` is. */
export function analyse(root: string | undefined, mask: (text: string) => string): Analysis {
  const folders = root
    ? [...new Set([root + sep, `${root.replaceAll('\\', '/')}/`, root])].filter((path) => path.length > 2)
    : [];
  const classify = createClassifier();
  const census = new Census();
  const collection = new Collection(folders);
  const background = new Background();
  const reader = new Reader(census, (block) => collection.add(block));
  let ofCase: Line[] | undefined;
  const splitter = splitLines((raw) => {
    const line = classify(raw);
    if (ofCase) ofCase.push(line);
    else {
      reader.push(line);
      background.push(line);
    }
  });

  function pushCase({ name, outcome, details, isTest }: TestCase): void {
    const title = mask(name);
    census.state(outcome);
    if (outcome !== 'failed') return isTest ? census.add(outcome, title) : census.discount(outcome);
    ofCase = [];
    splitter.push(`FAIL: ${title}\n${mask(details).replace(/^/gm, '  ')}\n`);
    reader.pushReport(title, ofCase, isTest);
  }

  async function finish(context: DigestContext): Promise<Digest> {
    const size = splitter.end();
    reader.end();
    const stated = census.statedFailures;
    const failed = collection
      .failedTests(stated)
      .filter(({ informal }) => !informal || context.exitCode !== 0 || !!stated);
    await yieldToEventLoop();
    for (const { standing, name, head } of failed) {
      if (standing === 'counted') census.discount('failed');
      else if (standing !== 'uncounted' && census.accepts(head)) census.add('failed', name);
    }
    const counts = census.result(TEST_WORDS.test(context.command));
    const findings = weigh(collection, background, failed, stated);
    await yieldToEventLoop();
    const kind = await kindOf(findings, counts.tests, context);
    await yieldToEventLoop();

    const folder = (context.cwd ?? context.root) + sep;
    const { lines, unmentioned } = select(findings, background, kind, (line) => sizeOf(line, folder));
    await yieldToEventLoop();
    const shown = new Set(lines);
    const leftOut = {
      failures: unmentioned + collection.overflow.count,
      warnings: findings.warnings.reduce(
        (sum, { count, members }) => sum + count - members.filter(({ head }) => shown.has(head)).length,
        0,
      ),
      'passing tests': background.roles.get('passed') ?? 0,
      'library frames': background.roles.get('library') ?? 0,
    };
    const passed = context.exitCode === 0 && !context.timedOut && !counts.tests?.failed;
    const overflow = collection.overflow.hash;
    return {
      kind,
      needsHuman: needsHuman(kind),
      signature: passed
        ? ''
        : signatureOf({ findings, background, kind, folders, overflow, statedFailures: stated }),
      ...render({ lines, size, folder, leftOut, mask }),
      ...(passed ? { failures: [], failureIds: [] } : await listFailures(findings, kind === 'lint', context)),
      ...counts,
      truncated: counts.truncated || collection.overflow.count > 0,
    };
  }

  return { push: (text) => splitter.push(text), pushCase, finish };
}
