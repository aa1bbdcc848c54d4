import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { claude } from '../../src/agents/cli/claude.ts';
import { codex } from '../../src/agents/cli/codex.ts';
import { copilot } from '../../src/agents/cli/copilot.ts';
import { gemini } from '../../src/agents/cli/gemini.ts';
import { opencode } from '../../src/agents/cli/opencode.ts';
import { classify } from '../../src/agents/failures.ts';
import { readLines } from '../../src/agents/lines.ts';
import { Transcript } from '../../src/agents/transcript.ts';
import { agentRequest } from '../support/agent-calls.js';
import { PROJECT } from '../support/environment.js';
import { read } from '../support/files.js';

function recordedEvents(name) {
  const folder = join(PROJECT, 'test', 'fixtures', 'recordings', name);
  const files = readdirSync(folder).filter((file) => file.endsWith('.stdout'));
  return files.flatMap((file) =>
    read(folder, file)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  );
}

/** A copy of `value` in which the field that `path` leads to is `replacement`. */
function mutate(value, [step, ...path], replacement) {
  const keys = value && typeof value === 'object' ? Object.keys(value) : [];
  if (step === undefined || keys.length === 0) return replacement;
  const key = keys[step % keys.length];
  return Object.assign(structuredClone(value), { [key]: mutate(value[key], path, replacement) });
}

describe('stream parsers', () => {
  for (const [name, adapter] of Object.entries({ claude, codex, gemini, opencode, copilot })) {
    it(`A10: ${name} gives a sound result for damaged events in any order`, () => {
      const damaged = fc
        .tuple(
          fc.constantFrom(...recordedEvents(name)),
          fc.array(fc.nat(), { minLength: 1, maxLength: 5 }),
          fc.jsonValue(),
        )
        .map((parts) => mutate(...parts));
      const property = fc.property(fc.array(damaged, { maxLength: 20 }), fc.string(), (events, stderr) => {
        const request = agentRequest('/workspace');
        const transcript = new Transcript(request);
        const listener = adapter.listen(transcript, { request });
        for (const event of events) listener.event(event);
        listener.stderr?.(stderr);
        const { message, usage } = transcript.result(
          transcript.failure && classify(transcript.failure, adapter),
        );
        assert.equal(typeof message, 'string');
        for (const amount of Object.values(usage ?? {})) assert.ok(amount === null || amount >= 0);
      });
      fc.assert(property, { seed: 10, numRuns: 300 });
    });
  }

  it('finds the same lines wherever the chunks are cut', async () => {
    const line = fc.string({ unit: fc.constantFrom('a', 'é', '漢', ' '), maxLength: 30, size: 'max' });
    const property = fc.asyncProperty(
      fc.array(line),
      fc.integer({ min: 1, max: 50 }),
      async (lines, size) => {
        const bytes = Buffer.from(lines.map((text) => `${text}\n`).join(''));
        const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
          bytes.subarray(n * size, (n + 1) * size),
        );
        const found = [];
        await readLines(Readable.from(chunks, { objectMode: false }), 20, (some) => found.push(...some));
        assert.deepEqual(
          found,
          lines.map((text) => text.slice(0, 20)),
        );
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
