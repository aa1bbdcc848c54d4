import assert from 'node:assert/strict';
import fc from 'fast-check';
import { createMasker, createMaskingStream } from '../../src/logs/mask.ts';

// Put together here, so that no scanner takes this file for a leak.
const body = (length) => 'Ab3dEf6hIj9lMn2pQr5tUv8xYz1'.repeat(20).slice(0, length);
const KEYS = [
  ...[
    'sk-ant-api03-',
    'sk-proj-',
    'sk-',
    'sk_live_',
    'rk_test_',
    'whsec_',
    'ghp_',
    'gho_',
    'ghu_',
    'ghs_',
    'ghr_',
    'github_pat_',
    'glpat-',
  ].map((prefix) => prefix + body(40)),
  ...['npm_', 'hf_', 'gsk_', 'shpat_', 'dop_v1_', 'lin_api_', 'xoxb-', 'xai-', 'pypi-AgE', 'ya29.'].map(
    (prefix) => prefix + body(40),
  ),
  `AKIA${body(16).toUpperCase()}`,
  `ASIA${body(16).toUpperCase()}`,
  `AIza${body(35)}`,
  `SG.${body(22)}.${body(43)}`,
  `eyJ${body(20)}.eyJ${body(60)}.${body(43)}`,
];
const SECRET = body(30);
const IN_CONTEXT = [
  `postgres://app:${SECRET}@db.example.com/shop`,
  `https://${SECRET}@git.example.com/shop.git`,
  `https://hooks.slack.com/services/${SECRET}`,
  `Authorization: Bearer ${SECRET}`,
  `{"authorization":"Basic ${SECRET}"}`,
  `x-api-key: ${SECRET}`,
  `X-Api-Key: ${SECRET}`,
  `AWS_SECRET_ACCESS_KEY=${SECRET}`,
  `//registry.example.com/:_authToken=${SECRET}`,
  `aws_secret_access_key = ${SECRET}`,
  `AccountKey=${SECRET};EndpointSuffix=example.com`,
];
const ROWS = [body(64), body(64).toLowerCase(), 'Qw9xZg=='];
const KEY_LINES = ['-----BEGIN RSA PRIVATE KEY-----', ...ROWS, '-----END RSA PRIVATE KEY-----'];

function inChunks(text, size, env = {}) {
  const stream = createMaskingStream(env);
  const bytes = Buffer.from(text);
  let output = '';
  for (let at = 0; at < bytes.length; at += size) output += stream.push(bytes.subarray(at, at + size));
  return output + stream.end();
}

describe('masking', () => {
  const mask = createMasker({});

  it('V13: masks known key shapes, whatever stands around them', () => {
    for (const key of KEYS) {
      for (const [before, after] of [
        ['', ''],
        ['key=', ' ok'],
        ['"', '"'],
        ['\x1b[31m', '\x1b[0m'],
        ['one\\n', '\\ntwo'],
      ]) {
        assert.equal(mask(before + key + after), `${before}[masked]${after}`, key);
      }
    }
  });

  it('masks credentials in URLs and headers, and nothing else of them', () => {
    for (const text of IN_CONTEXT) assert.equal(mask(text), text.replace(SECRET, '[masked]'));
  });

  it('masks a key that a diff has partly coloured', () => {
    const text = `\x1b[1mplain\x1b[0m\nghp_${body(10)}\x1b[7m${body(26)}\x1b[27m\n`;
    assert.equal(mask(text), '\x1b[1mplain\x1b[0m\n[masked]\n');
  });

  it('masks a private key as a file, in JSON and under a prefix, whole or byte by byte', () => {
    const forms = [
      KEY_LINES.join('\n'),
      KEY_LINES.join('\r\n'),
      JSON.stringify({ key: KEY_LINES.join('\n') }),
      KEY_LINES.map((line) => `E   ${line}`).join('\n'),
    ];
    for (const form of forms) {
      for (const masked of [mask(`${form}\nDone42`), inChunks(`${form}\nDone42`, 1)]) {
        for (const row of ROWS) assert.ok(!masked.includes(row), masked);
        assert.match(masked, /END RSA PRIVATE KEY-----.*\nDone42$/);
      }
    }
  });

  it('goes on reading after a private key that never ends', () => {
    const text = `${KEY_LINES[0]}\nAssertionError: expected 3 to equal 40\n    at TestCase\n`;
    assert.equal(inChunks(text, 7), text);
  });

  it('masks the values of variables named like secrets, also when escaped', () => {
    const env = {
      DB_PASSWORD: 'p@ss "word"/1',
      MY_API_KEY: 'correcthorse',
      PGPASSWORD: 'hunter2',
      CERT_SECRET: 'first-line\nsecond-line',
    };
    const forms = [
      ...Object.values(env),
      JSON.stringify(env.DB_PASSWORD),
      encodeURIComponent(env.DB_PASSWORD),
    ];
    for (const form of forms) assert.match(createMasker(env)(form), /^("?\[masked\]["\n]?)+$/);
  });

  it('leaves ordinary text alone', () => {
    const env = {
      PWD: '/home/dev/project',
      USE_AUTH: 'true',
      DB_PASSWORD: 'postgres',
      SSH_AUTH_SOCK: '/run/agent.sock',
      GIT_AUTHOR_NAME: 'Ada Lovelace',
      GIT_CONFIG_KEY_0: 'core.editor',
      MAX_TOKENS: '128000',
      GOOGLE_APPLICATION_CREDENTIALS: '/home/dev/key.json',
    };
    const text = `${Object.values(env).join(' ')} Bearer token missing, http://localhost:3000/@scope/name git@example.com:a/b
      disk-usage-report-for-the-whole-of-the-year-2026 task-test-runs-every-single-night npm_config_registry ${'a1'.repeat(20)}`;
    assert.equal(createMasker(env)(text), text);
  });

  it('gives the same text wherever chunks are cut, and changes nothing the second time', () => {
    const piece = fc.oneof(
      fc.constantFrom(...KEYS, ...IN_CONTEXT, 'sésame-ouvre-toi', '\n', '日本語'),
      fc.string(),
    );
    const env = { A_TOKEN: 'sésame-ouvre-toi' };
    const property = fc.property(fc.array(piece), fc.integer({ min: 1, max: 90 }), (pieces, size) => {
      const whole = createMasker(env)(pieces.join(' '));
      assert.equal(inChunks(pieces.join(' '), size, env), whole);
      assert.equal(createMasker(env)(whole), whole);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it('masks every key in a line too long to hold', () => {
    const text = Array.from({ length: 20_000 }, (_, at) => KEYS[at % KEYS.length]).join(' 👍');
    assert.ok(inChunks(text, 4099) === Array(20_000).fill('[masked]').join(' 👍'));
  });
});
