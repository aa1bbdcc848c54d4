import assert from 'node:assert/strict';
import { Ajv } from 'ajv';
import fc from 'fast-check';
import { configJsonSchema } from '../../src/config/json-schema.ts';
import { loadConfig, parseConfig } from '../../src/config/load.ts';
import { saveConfig } from '../../src/config/save.ts';
import { RalphError } from '../../src/errors.ts';
import { makeFolder, read } from '../support/files.js';

const CLEAN = `{
  "goal": "Handle discounts",
  "agent": "claude",
  "verify": ["npm test", { "run": "npm run lint", "timeoutSeconds": 60 }],
  "budget": { "attempts": 5 }
}
`;

const load = (text, name = 'ralph.json') => loadConfig(makeFolder({ [name]: text }));

describe('ralph.json', () => {
  it('gives its values, and defaults for the rest', async () => {
    const config = await load(CLEAN);
    assert.deepEqual(config.agent, [{ name: 'claude' }]);
    assert.deepEqual(config.verify, [{ run: 'npm test' }, { run: 'npm run lint', timeoutSeconds: 60 }]);
    assert.deepEqual([config.budget.attempts, config.budget.minutes, config.budget.usd], [5, 60, 10]);
  });

  for (const [form, text, name] of [
    ['a BOM', `\uFEFF${CLEAN}`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['comments', `// Ours\n${CLEAN.replace('"claude",', '"claude", /* or codex */')}`],
    ['trailing commas', CLEAN.replace('5 }', '5, },')],
    ['a name in capitals', CLEAN.replace('claude', 'Claude'), 'Ralph.JSON'],
  ]) {
    it(`reads the same with ${form}`, async () =>
      assert.deepEqual(await load(text, name), await load(CLEAN)));
  }

  it('may be empty or missing', async () => {
    assert.deepEqual(await load('\n// nothing yet\n'), await loadConfig(makeFolder()));
  });

  for (const [text, expected] of [
    [
      '{\n  "goal": "x"\n  "agent": "claude"\n}',
      /^ralph\.json:3: not valid JSON: comma expected at "agent", after the key "goal"/,
    ],
    ['{\n  "verfy": []\n}', /^ralph\.json:2: unknown key "verfy"\. Did you mean "verify"\?/],
    ['{ "Goal": "x" }', /Did you mean "goal"\?/],
    ['{ "maxAttempts": 3 }', /Did you mean "budget\.attempts"\?/],
    ['{ "budget": {\n "atempts": 3 } }', /:2: unknown key "budget\.atempts"\. Did you mean "attempts"\?/],
    [
      '{ "verify": ["a",\n { "run": "b", "timeout": 5 }] }',
      /:2: unknown key "verify\[1\]\.timeout"\. Did you mean "timeoutSeconds"\?/,
    ],
    ['{ "verify": [{ "rn": "b" }] }', /Did you mean "run"\?/],
    ['{ "agent": { "comand": "x" } }', /Did you mean "command"\?/],
    ['{ "bypassPermissions": true }', /unknown key "bypassPermissions"\. The keys here are/],
    ['{ "agent": { "name": "claude", "args": ["--yolo"] } }', /unknown key "agent\.args"/],
    ['{ "agent": "cluade" }', /"agent" must be "claude" or .*, not "cluade"/],
    ['{ "budget": {\n\n "attempts": 0 } }', /:3: "budget\.attempts" must be more than 0, not 0/],
    ['{ "budget": { "usd": -1 } }', /"budget\.usd" must be more than 0, not -1/],
    ['{ "budget": { "attempts": "three" } }', /"budget\.attempts" must be a number, not "three"/],
    ['{ "budget": { "attempts": 2.5 } }', /must be a whole number/],
    ['{ "verify": [""] }', /"verify\[0\]" must be filled in/],
    ['{ "verify": 7 }', /"verify" must be text or an object or a list, not 7/],
    ['{ "verify": ["a"],\n "verify": [] }', /:2: "verify" is given twice/],
    ['[]', /the file must be an object/],
    ['['.repeat(100_000), /nested too deeply/],
    [Buffer.from('\uFEFF{}', 'utf16le'), /not UTF-8/],
    [' '.repeat(2 << 20), /over the limit of 1 MB/],
  ]) {
    it(`explains ${expected}`, () => assert.rejects(load(text), { code: 'config', message: expected }));
  }

  it('either parses any JSON, or explains it', () => {
    const key = fc.constantFrom(
      'goal',
      'agent',
      'verify',
      'budget',
      'run',
      'file',
      'attempts',
      'name',
      '__proto__',
      'x',
    );
    const explained = (value) => {
      try {
        return Boolean(parseConfig(JSON.stringify(value), 'ralph.json'));
      } catch (error) {
        return error instanceof RalphError && !error.message.includes('undefined');
      }
    };
    fc.assert(fc.property(fc.object({ key, maxDepth: 3 }), explained), { seed: 1, numRuns: 300 });
  });

  it('has a JSON Schema that agrees with it', () => {
    const validate = new Ajv({ strict: false, validateFormats: false }).compile(configJsonSchema());
    assert.ok(validate(JSON.parse(CLEAN)));
    for (const bad of [{ verfy: [] }, { budget: { attempts: 0 } }, { agent: 'cluade' }])
      assert.ok(!validate(bad));
  });

  it('is saved with its comments, BOM and line endings', async () => {
    const root = makeFolder({ 'ralph.json': '\uFEFF{\r\n  // Why\r\n  "goal": "a"\r\n}\r\n' });
    await saveConfig(root, [[['goal'], 'b']]);
    assert.equal(read(root, 'ralph.json'), '\uFEFF{\r\n  // Why\r\n  "goal": "b"\r\n}\r\n');
  });
});
