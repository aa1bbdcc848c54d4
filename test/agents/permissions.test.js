import assert from 'node:assert/strict';
import { mayRun, permissionsFor } from '../../src/agents/permissions.ts';
import { agentRequest } from '../support/agent-calls.js';

describe('permissions', () => {
  const PARTS = {
    'npm run build && npm test || exit 1': ['npm run build', 'npm test', 'exit 1'],
    '(cd api; CI=1 pytest -k "a or (b)") 2>&1 | tee log': ['cd api', 'CI=1 pytest -k "a or (b)"', 'tee log'],
    "grep -q 'a > b; c' out.txt >/dev/null": ["grep -q 'a > b; c' out.txt"],
  };
  for (const [check, parts] of Object.entries(PARTS)) {
    it(`allows each part of ${check}`, () => {
      const { commands } = permissionsFor(agentRequest('/work', { commands: [check] }));
      assert.deepEqual(commands, ['git status', 'git diff', ...parts]);
    });
  }

  const request = agentRequest('/work', { commands: ['npm test', 'cd .. && make > log'] });
  const ALLOWED = [
    'npm test -- a.js 2>&1',
    'git status && git diff HEAD',
    'cd .. && make > log',
    'rm -rf a /work/b',
    'mv a b',
  ];
  const DENIED = [
    '',
    'npm testing',
    'npm test; git push',
    'npm test & git push',
    'npm test $(git push)',
    'npm test > ../out',
    'rm ../a',
    'rm -rf .',
    'rm -rf .git',
    'rm ~/a',
    'mv a /elsewhere',
    'mv a -t/elsewhere',
    'cd .. && rm a',
  ];
  for (const line of ALLOWED) it(`allows ${line}`, () => assert.ok(mayRun(request, line)));
  for (const line of DENIED) it(`denies "${line}"`, () => assert.ok(!mayRun(request, line)));
});
