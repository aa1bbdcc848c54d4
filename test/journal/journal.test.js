import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import * as z from 'zod';
import { RalphError } from '../../src/errors.ts';
import { Journal } from '../../src/journal/journal.ts';
import { JournalReader } from '../../src/journal/reader.ts';
import { runFold } from '../../src/run/fold.ts';
import { makeFolder } from '../support/files.js';
import { countUp, scriptedProject } from '../support/ralph.js';

const texts = {
  schema: z.object({ type: z.enum(['start', 'text']), text: z.string().optional() }),
  start: () => [],
  apply: (state, { text }) => state.push(text),
};

async function journalOf(values) {
  const file = join(makeFolder(), 'journal.jsonl');
  await Journal.create(file, { type: 'start' });
  const journal = await Journal.open(file, texts);
  await Promise.all(values.map((text) => journal.append({ type: 'text', text })));
  await journal.close();
  return file;
}

describe('journal', () => {
  it('gives the same state however its bytes arrive', async () => {
    const property = fc.asyncProperty(
      fc.array(fc.string({ unit: 'binary' })),
      fc.nat(),
      async (values, at) => {
        const file = await journalOf(values);
        const bytes = readFileSync(file);
        const reader = new JournalReader(file, texts);
        writeFileSync(file, bytes.subarray(0, at % bytes.length));
        await reader.read();
        appendFileSync(file, bytes.subarray(at % bytes.length));
        assert.deepEqual(await reader.read(), values);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it('names the line that is damaged', async () => {
    const file = await journalOf(['a']);
    appendFileSync(file, 'garbage\n');
    await assert.rejects(Journal.open(file, texts), {
      code: 'journal',
      message: /journal\.jsonl:3: the journal is damaged/,
    });
  });

  for (const [what, event, message] of [
    ['an unknown event is from a newer release', { type: 'race_won' }, /newer Ralph.*"race_won" event/],
    [
      'an unknown reason is from a newer release',
      { type: 'run_ended', reason: 'bored', message: '' },
      /newer Ralph/,
    ],
    ['a field of the wrong type is damage', { type: 'notice', text: 7 }, /damaged \("text" of notice/],
  ]) {
    it(what, async () => {
      const project = scriptedProject(countUp);
      const { runId } = (await project.run('--max-attempts', '1')).json;
      appendFileSync(
        join(project.runFolder(runId), 'journal.jsonl'),
        `${JSON.stringify({ ...event, at: 1, elapsedMs: 1 })}\n`,
      );
      assert.match((await project.ralph('status')).stderr, message);
    });
  }

  it('either replays a mangled run or says that it is damaged', async () => {
    const project = scriptedProject(countUp);
    const file = join(project.runFolder((await project.run()).json.runId), 'journal.jsonl');
    const lines = readFileSync(file, 'utf8').split('\n');
    const mangling = fc.tuple(fc.shuffledSubarray(lines.slice(1)), fc.nat(), fc.string());
    const property = fc.asyncProperty(mangling, async ([rest, at, junk]) => {
      const text = [lines[0], ...rest, ''].join('\n');
      writeFileSync(file, text.slice(0, at % text.length) + junk + text.slice(at % text.length));
      return new JournalReader(file, runFold).read().then(Boolean, (error) => error instanceof RalphError);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
