import assert from 'node:assert/strict';
import { makeFolder } from '../support/files.js';
import { digest } from './support.js';

describe('the kind', () => {
  const TRAPS = [
    '401 Unauthorized',
    'Error: EACCES: permission denied, open /etc/x',
    'npm error code E401',
    'sh: 1: jest: not found',
    "Cannot find module 'express'",
  ];
  const FORMS = [
    (trap) => `not ok 1 - ${trap}\n# fail 1\n`,
    (trap) => `${trap}\n  1 failing\n\n  1) logs in:\n     ${trap}\n`,
    (trap) => `FAIL: login\n${trap}\n`,
    (trap) => `${trap}\nAssertionError: expected 1 to equal 2\n    at a.js:1:1\n`,
  ];
  it('V7: never stops for what a failing test is called or prints', async () => {
    for (const log of TRAPS.flatMap((trap) => FORMS.map((form) => form(trap)))) {
      assert.equal((await digest(log)).kind, 'test', log);
    }
  });

  const cases = [
    [
      'V8: a runner that is not installed',
      'dependency',
      '/bin/sh: 1: pytest: not found\n',
      { exitCode: 127 },
    ],
    [
      'V8: the same on Windows',
      'dependency',
      "'jest' is not recognized as an internal or external command,\r\noperable program or batch file.\r\n",
    ],
    ['V8: the same as a module', 'dependency', '/usr/bin/python3: No module named pytest\n'],
    ['V8: a watcher', 'timeout', 'Watching for changes\n', { exitCode: null, timedOut: true }],
    [
      'a script yet to be written',
      'unknown',
      'sh: 1: ./report.sh: not found\n',
      { command: './report.sh', exitCode: 127 },
    ],
    [
      'a network hiccup before a compile error',
      'build',
      'WARNING: Retrying (1) after connection broken\na.c:1:1: error: no\n',
    ],
    [
      'trouble in quoted source',
      'lint',
      'In a.sh line 2:\necho $x No space left on device\n     ^-- SC2086 (info): Quote.\n',
      { command: 'shellcheck a.sh' },
    ],
    [
      'a refusal given as the cause',
      'permission',
      'error: failed to open: a.lock\n\nCaused by:\n  Permission denied (os error 13)\n',
    ],
    ['a database that is down', 'infra', 'Error: connect ECONNREFUSED 127.0.0.1:5432\n    at a.js:1:1\n'],
    [
      "the project's own server not answering",
      'test',
      'Error: connect ECONNREFUSED 127.0.0.1:3000\n    at a.js:1:1\n',
    ],
    [
      'a refusal that the program got over',
      'test',
      'Error: EACCES: permission denied, open /x\n    at a.js:1:1\nusing defaults\nsum is 3\n',
    ],
  ];
  for (const [what, kind, log, context] of cases) {
    it([what, kind].map(String).join(' is '), async () =>
      assert.equal((await digest(log, context)).kind, kind),
    );
  }

  const manifests = [
    [true, 'package.json', '{"dependencies":{"tiny-lru":"^11"}}', 'tiny-lru'],
    [false, 'package.json', '{"name":"express","scripts":{"express":"node ."}}', 'express'],
    [true, 'requirements.txt', 'flask\r\nPyYAML==6.0\r\n', 'yaml'],
    [
      true,
      'pyproject.toml',
      '[project]\ndependencies = ["attrs", "typing-extensions>=4"]\n',
      'typing_extensions',
    ],
    [
      false,
      'pyproject.toml',
      '[project]\nname = "slugger"\n[tool.setuptools]\npackages = [\n  "slugger",\n]\n',
      'slugger',
    ],
  ];
  for (const [stops, file, content, name] of manifests) {
    it(`${stops ? 'stops' : 'goes on'} when ${name} is missing, going by ${file}`, async () => {
      const log =
        file === 'package.json'
          ? `Error: Cannot find module '${name}'\n`
          : `ModuleNotFoundError: No module named '${name}'\n`;
      assert.equal((await digest(log, { root: makeFolder({ [file]: content }) })).needsHuman, stops);
    });
  }
});
