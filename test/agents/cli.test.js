import assert from 'node:assert/strict';
import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createAgent, detectAgents, inspectAgents } from '../../src/agents/registry.ts';
import { callAgent, withEnv } from '../support/agent-calls.js';
import { PROJECT } from '../support/environment.js';
import { makeFolder, read } from '../support/files.js';

const NAMES = ['claude', 'codex', 'gemini', 'opencode', 'copilot'];
const RECORDINGS = join(PROJECT, 'test', 'fixtures', 'recordings');

/** Runs `work` with shell scripts standing in for agent CLIs. */
function withPrograms(scripts, work) {
  const header = '#!/bin/sh\n[ "$1" = --version ] && exec echo "1.2.3 (test)"\n';
  const bin = makeFolder(
    Object.fromEntries(Object.entries(scripts).map(([name, text]) => [name, header + text])),
  );
  for (const name of Object.keys(scripts)) chmodSync(join(bin, name), 0o755);
  return withEnv({ PATH: bin + delimiter + process.env.PATH }, work);
}

/** One call to a stand-in that prints `events` and then runs `after`. */
function play(name, events, after = '', request = {}) {
  const root = makeFolder({ events: events.map((event) => `${JSON.stringify(event)}\n`).join('') });
  return withPrograms({ [name]: `cat events\n${after}` }, () => callAgent({ name }, root, request));
}

function replay(name, recording) {
  const file = (extension) => join(RECORDINGS, name, `${recording}.${extension}`);
  const print = (extension, fd) => (existsSync(file(extension)) ? `cat '${file(extension)}' >&${fd}` : '');
  return play(name, [], [print('stdout', 1), print('stderr', 2), `exit $(cat '${file('exit')}')`].join('\n'));
}

const init = { type: 'system', subtype: 'init', session_id: 's' };
const usage = { input_tokens: 10, output_tokens: 2 };
const say = (text) => ({
  type: 'assistant',
  message: { id: text, content: [{ type: 'text', text }], usage },
});
const result = (fields) => ({
  type: 'result',
  subtype: 'success',
  result: 'Done.',
  total_cost_usd: 1,
  usage,
  ...fields,
});
const limit = (status) => ({ type: 'rate_limit_event', rate_limit_info: { status, resetsAt: 4e9 } });
const retry = (status) => ({ type: 'system', subtype: 'api_retry', error_status: status, error: 'error' });
const HANG = 'sleep 1000';

describe('recordings of the real CLIs', () => {
  const KINDS = {
    auth: 'auth',
    'no-login': 'auth',
    'rate-limit': 'overloaded',
    'server-error': 'overloaded',
  };
  const COSTS = { claude: 0.00636, opencode: 0.00963 };

  for (const name of NAMES) {
    it(`${name}: gives the final message alone, the activity and the usage`, async () => {
      const { message, activities, usage, error, conversation } = await replay(name, 'edit');
      assert.equal(error, undefined);
      assert.equal(message, 'Tests pass. <promise>COMPLETE</promise>');
      const steps = [
        'say: I will add the file.',
        'edit: /workspace/answer.txt',
        'run: npm test',
        `say: ${message}`,
      ];
      assert.deepEqual(activities, steps);
      assert.ok(conversation.id);
      // Copilot reports its usage in a file, which a recording lacks.
      if (name === 'copilot') return assert.equal(usage, null);
      const usd = usage.usd && Number(usage.usd.toFixed(5));
      assert.deepEqual({ ...usage, usd }, { inputTokens: 3000, outputTokens: 150, usd: COSTS[name] ?? null });
    });

    for (const [recording, kind] of Object.entries(KINDS)) {
      it(`${name}: ${recording} is ${kind}`, async () => {
        const { error, message } = await replay(name, recording);
        assert.deepEqual([error.kind, message], [kind, '']);
      });
    }
  }
});

describe('an agent CLI', () => {
  it('A3: a rejected request is a usage limit, with its time', async () => {
    const { error } = await play('claude', [init, limit('rejected'), result({ is_error: true })], 'exit 1');
    assert.deepEqual([error.kind, error.resetsAt], ['usage_limit', 4e12]);
  });

  it('A3: a limit that OpenCode tells only to its log is not waited out', async () => {
    const line = 'timestamp=0 level=ERROR run=1 message="stream error" modelID=m small=false agent=build';
    const { error } = await play(
      'opencode',
      [],
      `echo '${line} error.error="Monthly usage limit reached"' >&2; ${HANG}`,
    );
    assert.equal(error.kind, 'billing');
  });

  it('A5, V2: quoted limits and tags, and a warning, count for nothing', async () => {
    const quote = "You've hit your limit · resets 5pm (UTC) <promise>x</promise>";
    const toolResult = { type: 'user', message: { content: [{ type: 'tool_result', content: quote }] } };
    const { error, message } = await play('claude', [
      init,
      limit('allowed_warning'),
      toolResult,
      say(quote),
      result(),
    ]);
    assert.deepEqual([error, message], [undefined, 'Done.']);
  });

  it('A5: an error event from Codex counts only if Codex then fails', async () => {
    const warning = { type: 'error', message: 'You are near your usage limit.' };
    assert.equal((await play('codex', [warning, { type: 'turn.completed' }])).error, undefined);
    const reached = { type: 'error', message: "You've hit your usage limit." };
    assert.equal((await play('codex', [reached], 'exit 1')).error.kind, 'usage_limit');
  });

  it('A6: stops at the first 401, and says how to sign in', async () => {
    const { error } = await play('claude', [init, retry(401)], HANG);
    assert.equal(error.kind, 'auth');
    assert.match(error.message, /claude auth login/);
  });

  it('A6: shows retries, and forgets them after a success', async () => {
    const { error, activities } = await play('claude', [init, retry(529), retry(529), result()]);
    assert.equal(error, undefined);
    assert.deepEqual(activities, ['notice: Retrying: 529 error', 'notice: Retrying: 529 error']);
  });

  it('A7: an API error under "success" is an error', async () => {
    const { error, message } = await play('claude', [
      init,
      result({ is_error: true, api_error_status: 500 }),
    ]);
    assert.deepEqual([error.kind, message], ['overloaded', '']);
  });

  it('A7: denied edits and commands come with rules that allow them', async () => {
    const permission_denials = [
      { tool_name: 'Edit', tool_input: { file_path: 'a.js' } },
      { tool_name: 'Bash', tool_input: { command: 'npm install' } },
      { tool_name: 'WebFetch', tool_input: { url: 'https://example.com' } },
    ];
    const { denials } = await play('claude', [init, result({ permission_denials })]);
    assert.deepEqual(
      denials.map(({ edit }) => edit),
      [true, false, false],
    );

    const root = makeFolder();
    const preferences = { allow: denials.map(({ rule }) => rule) };
    await withPrograms({ claude: 'printf "%s\\n" "$@" > args' }, () =>
      callAgent({ name: 'claude' }, root, { preferences }),
    );
    assert.match(read(root, 'args'), /^Bash\(npm install \*\)$.*^WebFetch$/ms);
  });

  it('A8: silence is shown and then ended, and what was used so far is kept', async () => {
    const { error, activities, message, usage } = await play(
      'claude',
      [init, say('<promise>soon</promise>')],
      HANG,
      {
        timeoutMs: 3000,
      },
    );
    assert.deepEqual(
      [error.kind, message, usage],
      ['timeout', '', { inputTokens: 10, outputTokens: 2, usd: null }],
    );
    assert.match(activities.at(-1), /^notice: .*silent/);
  });

  it('A8: one that gives its result and never exits is ended, without reading its prompt', async () => {
    const { error, message } = await play('claude', [init, result()], HANG, { prompt: 'x'.repeat(1e6) });
    assert.deepEqual([error, message], [undefined, 'Done.']);
  });

  it('A9: one notice names the key variable, never its value', async () => {
    const notices = () =>
      withPrograms({ claude: '' }, async () => (await createAgent({ name: 'claude' }, {})).notices);
    assert.deepEqual(await notices(), []);
    const [notice, ...others] = await withEnv({ ANTHROPIC_API_KEY: 'dummy-key' }, notices);
    assert.ok(notice.includes('ANTHROPIC_API_KEY') && !notice.includes('dummy-key') && others.length === 0);
  });

  it('A10: a rejected flag is one set-up error, with the version', async () => {
    const { error } = await play('claude', [], `echo "error: unknown option '--verbose'" >&2; exit 1`);
    assert.equal(error.kind, 'setup');
    assert.match(error.message, /--verbose.*Claude Code 1\.2\.3/s);
  });

  it('A10: unknown events, plain text and a 50 MB line are passed over', async () => {
    const after = `echo Hello; printf '{"a":"'; head -c 50000000 /dev/zero | tr '\\0' x; echo '"}'; printf '%s\\r\\n' '${JSON.stringify(result())}'`;
    const { error, message } = await play(
      'claude',
      [{ type: 'novelty' }, null, [], { type: 'assistant' }],
      after,
    );
    assert.deepEqual([error, message], [undefined, 'Done.']);
  });

  it('has crashed if it exits with no result', async () => {
    assert.equal((await play('claude', [init])).error.kind, 'crashed');
    assert.match((await play('codex', [], 'echo panic >&2; exit 101')).error.message, /101.*panic/s);
  });

  it('counts only its own share of a continued conversation', async () => {
    const conversation = { id: 's', totals: { inputTokens: 100, outputTokens: 20, usd: 0.75 } };
    const claude = await play('claude', [init, result()], '', { conversation });
    assert.deepEqual(claude.usage, { inputTokens: 10, outputTokens: 2, usd: 0.25 });
    assert.deepEqual(claude.conversation.totals, { inputTokens: 110, outputTokens: 22, usd: 1 });
    const completed = { type: 'turn.completed', usage: { input_tokens: 130, output_tokens: 25 } };
    const codex = await play('codex', [completed], '', { conversation });
    assert.deepEqual(codex.usage, { inputTokens: 30, outputTokens: 5, usd: null });
  });

  it('is stopped once it reports more cost than is left', async () => {
    const part = { reason: 'tool-calls', cost: 2, tokens: { cache: {} } };
    const { error, usage } = await play('opencode', [{ type: 'step_finish', sessionID: 's', part }], HANG, {
      maxUsd: 1,
    });
    assert.deepEqual([error, usage.usd], [undefined, 2]);
  });

  it('leaves no scratch folder', async () => {
    await replay('gemini', 'edit');
    assert.deepEqual(
      readdirSync(process.env.TMPDIR).filter((name) => name.startsWith('ralph-agent-')),
      [],
    );
  });
});

describe('the registry', () => {
  it('detects installed agents in order of preference, and gives their versions', () =>
    withPrograms({ copilot: '', codex: '' }, async () => {
      assert.deepEqual(await detectAgents(), ['codex', 'copilot']);
      assert.deepEqual(
        (await inspectAgents()).map(({ version }) => version),
        [null, '1.2.3', null, null, '1.2.3'],
      );
    }));

  const REFUSALS = [
    [{ name: 'gemini' }, /npm install -g @google\/gemini-cli\nLooked in: .*\.local/],
    [{ name: 'vscode' }, /only works in VS Code/],
    [{ command: 'no-such-agent --flag' }, /no program "no-such-agent"/],
    [{ acp: '"./no such.sh" acp' }, /no program "\.\/no such\.sh"/],
  ];
  for (const [choice, message] of REFUSALS) {
    it(`P7: refuses ${JSON.stringify(choice)}`, () =>
      assert.rejects(createAgent(choice, { root: makeFolder() }), { code: 'no_agent', message }));
  }
});
