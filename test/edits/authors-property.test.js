import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { eventually, makeFolder, read, writeFiles } from '../support/files.js';
import { filesIn } from '../support/observe.js';
import { scriptedProject, startRalph } from '../support/ralph.js';
import { saveInEditor } from '../support/saves.js';

const FILES = ['a.txt', 'b.txt'];
const original = (path) => [1, 2, 3, 4, 5, 6].map((line) => `old ${path} ${line}\n`).join('');

const edit = fc.record({
  path: fc.constantFrom(...FILES),
  at: fc.nat(),
  out: fc.nat(1),
  put: fc.nat(2),
  saved: fc.boolean(),
});
const edits = fc.array(edit, { maxLength: 4 });
const round = fc.record({
  call: edits,
  check: edits,
  idle: edits,
  crash: fc.constantFrom(null, null, 'call', 'check'),
  revert: fc.constantFrom(null, 'undone', 'keep'),
  to: fc.nat(),
});

/** The agent and the check only wait. The test makes their edits meanwhile, which Ralph cannot tell from theirs. */
class World {
  made = 0;
  gates = makeFolder();
  project = scriptedProject(({ call, signal, until }) => (signal(`call-${call}`), until(`go-${call}`)), {
    files: {
      ...Object.fromEntries(FILES.map((path) => [path, original(path)])),
      'check.cjs': `const fs = require('node:fs');
        const gate = (name) => require('node:path').join(${JSON.stringify(this.gates)}, name);
        if (fs.existsSync(gate('hold'))) fs.writeFileSync(gate('checking'), '');
        setInterval(() => fs.existsSync(gate('hold')) || process.exit(1), 10);`,
    },
    config: { budget: { noProgress: 99 } },
  });

  lines = (path) => read(this.project.root, path).split('\n').slice(0, -1);

  async edit(author, { path, at, out, put, saved }) {
    const { root } = this.project;
    const lines = this.lines(path);
    const who = saved ? 'user' : author;
    lines.splice(at % (lines.length + 1), out, ...Array.from({ length: put }, () => `${who} ${this.made++}`));
    const text = lines.map((line) => `${line}\n`).join('');
    if (saved && author !== 'user') await saveInEditor(root, this.runId, path, text);
    else writeFiles(root, { [path]: text });
  }

  async attempt(number, { call, check, crash }) {
    const { root, agent } = this.project;
    const running = startRalph(root, [number === 1 ? 'run' : 'resume', '--max-attempts', `${number}`]);
    await eventually(() => agent.signalled(`call-${number}`));
    this.runId ??= await eventually(() => /Run +(\S+)/.exec(running.text.stderr)?.[1]);
    for (const each of call) await this.edit('agent', each);
    if (crash !== 'call') {
      writeFiles(this.gates, { hold: '' });
      writeFiles(agent.folder, { [`go-${number}`]: '' });
      await eventually(() => existsSync(join(this.gates, 'checking')));
      for (const each of check) await this.edit('check', each);
    }
    if (crash) running.child.kill('SIGKILL');
    for (const name of ['hold', 'checking']) rmSync(join(this.gates, name), { force: true });
    await running.finished;
    // Just after a crash, only file times could tell the user's edits from the run's, so it is settled first.
    if (crash) await this.revertAndUndo(0);
  }

  async revertAndUndo(to) {
    const { root, ralph } = this.project;
    const before = filesIn(root);
    const { code, stdout, output } = await ralph('revert', `${to}`, '--yes');
    assert.equal(code, 0, output);
    if (to === 0)
      for (const path of FILES.filter((each) => stdout.includes(each)))
        assert.equal(read(root, path), original(path));
    if (stdout.includes('takes this back')) assert.equal((await ralph('revert', '--undo')).code, 0);
    assert.deepEqual(filesIn(root), before, 'a byte is lost');
  }

  async revertKeepingMine() {
    const ofUser = () => FILES.flatMap(this.lines).filter((line) => line.startsWith('user'));
    const before = ofUser();
    const { stdout } = await this.project.ralph('revert', '0', '--keep-mine');
    assert.deepEqual(
      before.filter((line) => !ofUser().includes(line)),
      [],
      "a line of the user's is lost",
    );
    const reverted = FILES.filter((path) => !stdout.split('Left alone')[1]?.includes(path));
    assert.deepEqual(
      reverted.flatMap(this.lines).filter((line) => /^(agent|check)/.test(line)),
      [],
      "a line of the run's is left",
    );
  }
}

describe('agent, check and user edits, saves, reverts and crashes in any order', function () {
  this.timeout(3_600_000);

  it('lose no byte, and put no line on the wrong author', async () => {
    const property = fc.asyncProperty(fc.array(round, { minLength: 1, maxLength: 3 }), async (rounds) => {
      const world = new World();
      for (const [index, each] of rounds.entries()) {
        const first = world.made;
        await world.attempt(index + 1, each);
        const added =
          (await world.project.ralph('diff', `${index + 1}`)).stdout.match(/(?<=^\+)\w.*/gm) ?? [];
        const written = FILES.flatMap(world.lines).filter(
          (line) => line.startsWith('agent') && line.split(' ')[1] >= first,
        );
        assert.deepEqual(
          added.filter((line) => !line.startsWith('agent')),
          [],
          "the diff holds another's line",
        );
        assert.deepEqual(
          written.filter((line) => !added.includes(line)),
          [],
          "the diff lacks the agent's line",
        );

        for (const idle of each.idle) await world.edit('user', idle);
        if (each.revert === 'undone') await world.revertAndUndo(each.to % (index + 2));
        if (each.revert === 'keep') await world.revertKeepingMine();
      }
      await world.revertKeepingMine();
    });
    await fc.assert(property, { seed: 1, numRuns: 10, endOnFailure: true });
  });
});
