import assert from 'node:assert/strict';
import { chmodSync, lstatSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../../src/errors.ts';
import { parseTasks, readTasks, setTaskDone } from '../../src/tasks/files/task-file.ts';
import { makeFolder, read } from '../support/files.js';

const prd = (...userStories) => JSON.stringify({ project: 'Shop', userStories }, null, 2);
const story = (id, more) => ({ id, title: id, ...more });

/** Each case is a file name, its text, and what its tasks hold: a title, or some fields. */
function reads(cases) {
  for (const [name, [file, text, expected]] of Object.entries(cases)) {
    it(name, () => {
      const found = parseTasks(text, file).map((task, index) => {
        const wanted = expected[index];
        if (typeof wanted !== 'object') return task.title;
        return Object.fromEntries(Object.keys(wanted).map((key) => [key, task[key]]));
      });
      assert.deepEqual(found, expected);
    });
  }
}

describe('task files: JSON and YAML', () => {
  reads({
    'a user story': [
      'prd.json',
      prd({
        id: 'US-1',
        title: 'Sign in',
        description: 'With a password.',
        acceptanceCriteria: ['Rejects a wrong one', 'Remembers me'],
        notes: 'See auth.js',
        priority: 1,
        passes: true,
        verify: 'npm test -- auth',
        labels: ['ui'],
      }),
      [
        {
          id: 'US-1',
          title: 'Sign in',
          details:
            'With a password.\n\nAcceptance criteria:\n- Rejects a wrong one\n- Remembers me\n\nNotes:\nSee auth.js',
          done: true,
          optional: false,
          blocked: false,
          dependsOn: [],
          checks: ['npm test -- auth'],
          line: 4,
        },
      ],
    ],
    'a lower priority goes first, and none goes last': [
      'prd.json',
      prd(
        story('a'),
        story('b', { priority: 10 }),
        story('c', { priority: '2' }),
        story('d', { priority: 2 }),
      ),
      ['c', 'd', 'b', 'a'],
    ],
    'a task waits for its dependencies, and no longer': [
      'prd.json',
      prd(story('a', { dependsOn: ['c'] }), story('b'), story('c'), story('d')),
      ['b', 'c', 'a', 'd'],
    ],
    'a dependency that is done holds nothing back': [
      'prd.json',
      prd(story('a', { dependsOn: ['c'] }), story('b'), story('c', { passes: true })),
      ['a', 'b', 'c'],
    ],
    'comments, trailing commas, numbers as ids and keys in another style': [
      'TASKS.JSON',
      '{"Tasks": [ // mine\n{"id": 2, "Title": "b", "depends_on": [1],}, {"id": 1, "title": "a", "passes": true}]}',
      [{ id: '2', dependsOn: ['1'] }, { done: true }],
    ],
    'YAML with block text, yes and no, and a list of checks': [
      'tasks.yml',
      'tasks:\n- title: a\n  completed: yes\n- title: b\n  description: |\n    One\n    Two\n  completed: no\n  verify: [x, true]',
      [{ done: true }, { done: false, details: 'One\nTwo', checks: ['x', 'true'], line: 4 }],
    ],
    'YAML keeps 1.10 apart from 1.1, and a colon in a criterion': [
      'tasks.yaml',
      'tasks:\n- {id: 1.1, title: a}\n- id: 1.10\n  title: b\n  acceptanceCriteria:\n  - Returns: 404',
      [{ id: '1.1' }, { id: '1.10', details: 'Acceptance criteria:\n- Returns: 404' }],
    ],
    'a dependency by title': ['t.yaml', 'tasks:\n- {title: a, dependsOn: b}\n- title: b', ['b', 'a']],
  });
});

describe('task files: Markdown', () => {
  const section = (heading) => `${heading}\n- [ ] a\n`;
  reads({
    'every list marker': [
      'a.md',
      '- [ ] a\n* [ ] b\n+ [ ] c\n1. [ ] d\n22) [ ] e\n-[ ] f',
      'abcdef'.split(''),
    ],
    'every mark': [
      'a.md',
      '- [x] a\n- [X] b\n- [х] c\n- [~] d\n- [/] e\n- [] f\n- [!] g',
      [true, true, true, false, false, false]
        .map((done) => ({ done, blocked: false }))
        .concat({ done: false, blocked: true }),
    ],
    'links, dates, footnotes and empty boxes are no tasks': [
      'a.md',
      '- [x](http://example.com)\n- [2026-01-29] Shipped\n- [1] A book\n- [ ]\n- [ ] a',
      ['a'],
    ],
    'details, nested checkboxes and checks belong to their task': [
      'a.md',
      '# Plan\n## Cart\n- [ ] a\n  Text\n\n  - [x] step\n    - deeper\n  verify: `npm test` and `npm run lint` pass\n  - **Verify:** test -n "`ls`"\n\nProse\n- [ ] b',
      [
        {
          details: 'Text\n\n- [x] step\n  - deeper\n\nSection: Cart',
          checks: ['npm test', 'npm run lint', 'test -n "`ls`"'],
          line: 3,
        },
        { title: 'b', checks: [], line: 12 },
      ],
    ],
    'a checkbox under a plain item is a task': [
      'a.md',
      '- Cart\n  - [ ] a\n  - [ ] b\n- [ ] c',
      'abc'.split(''),
    ],
    'a wrapped line': ['a.md', '- [ ] a\nand more\n- [ ] b', [{ details: 'and more' }, 'b']],
    'a list indented with tabs': [
      'a.md',
      '# Plan\n\n\t- [ ] a\n\t\tText\n\t- [ ] b',
      [{ details: 'Text' }, 'b'],
    ],
    'code fences, comments and quotations hold no tasks': [
      'a.md',
      '````md\n```\n- [ ] no\n```\n````\n~~~\n## Optional\n~~~\n<!--\n- [ ] no\n-->\n> - [ ] no\n\n```x``` is inline\n- [ ] a <!-- note -->\n- [ ] Escape `<!-- -->`',
      [{ title: 'a', optional: false }, 'Escape `<!-- -->`'],
    ],
    'a fence in the details stays text': [
      'a.md',
      '- [ ] a\n  ```\n  verify: no\n  - [ ] no\n  ```\n- [ ] b',
      [{ details: '```\nverify: no\n- [ ] no\n```', checks: [] }, 'b'],
    ],
    'an optional section covers its subsections, ends at the next, and goes last': [
      'a.md',
      '## Future\n- [ ] a\n### Ideas\n- [ ] b\n## Core\n- [ ] c',
      [
        { title: 'c', optional: false },
        { title: 'a', optional: true },
        { title: 'b', optional: true },
      ],
    ],
    ...Object.fromEntries([
      ...[
        '## OPTIONAL',
        '### 4. Nice-to-haves ✨',
        '## Future Enhancements',
        '## Phase 3 (optional)',
        'Nice to Have\n---',
        '**Optional**',
        'Optional:',
      ].map((heading) => [
        `${JSON.stringify(heading)} is optional`,
        ['a.md', section(heading), [{ optional: true }]],
      ]),
      ...['## Optional chaining', '## Future-proof the API', '## Non-optional', '## Low Priority'].map(
        (heading) => [`"${heading}" is required`, ['a.md', section(heading), [{ optional: false }]]],
      ),
    ]),
  });

  it('ids survive insertions and reordering, with repeated titles too', () => {
    const ids = (text) => parseTasks(text, 'a.md').map(({ id }) => id);
    const [a, b, c] = [
      '## A\n- [ ] Test it\n',
      '## B\n- [ ] Test it\n- [ ] Test it\n',
      '## C\n- [ ] 修复登录\n',
    ];
    const before = ids(a + b + c);
    assert.equal(new Set(before).size, 4);
    assert.deepEqual(ids(`- [ ] New\n${c}${b}${a}`).slice(1), [before[3], before[1], before[2], before[0]]);
  });
});

describe('task files: refusals', () => {
  const cases = {
    'a cycle': [
      'prd.json',
      prd(story('a', { dependsOn: 'b' }), story('b', { dependsOn: 'c' }), story('c', { dependsOn: 'b' })),
      9,
      /cycle: b → c → b/,
    ],
    'an unknown dependency': [
      'prd.json',
      prd(story('a', { dependsOn: ['z'] })),
      4,
      /"z", which is not in the list/,
    ],
    'an ambiguous dependency': [
      't.yaml',
      'tasks:\n- title: a\n- title: a\n- {title: b, dependsOn: a}',
      4,
      /several/,
    ],
    'a duplicate id': ['prd.json', prd(story('a'), story('a')), 8, /"a" is already used on line 4/],
    'an unknown shape': ['prd.json', '{"features": []}', 1, /"userStories" or "tasks"/],
    'two lists': ['prd.json', '{"tasks": [{}], "userStories": [{}]}', 1, /two lists/],
    'no title': ['t.yaml', 'tasks:\n- title: a\n- name: b', 3, /needs a "title"/],
    'a flag that is neither': [
      't.yaml',
      'tasks:\n- title: a\n  completed: soon',
      3,
      /"completed" must be true or false/,
    ],
    'a priority in words': [
      't.yaml',
      'tasks:\n- title: a\n  priority: high',
      3,
      /"priority" must be a number/,
    ],
    "another tool's status": ['t.yaml', 'tasks:\n- title: a\n  status: done', 2, /does not read "status"/],
    'a repeated key': [
      't.json',
      '{"tasks": [{"title": "a", "passes": true,\n"passes": false}]}',
      2,
      /given twice/,
    ],
    'broken JSON': [
      't.json',
      '{"tasks": [\n{"title": "a"}\n{"title": "b"}]}',
      3,
      /not valid JSON: comma expected/,
    ],
    'endless nesting': ['t.json', '['.repeat(100_000), 1, /nested too deeply/],
    'broken YAML': ['t.yaml', 'tasks:\n- title: a: b', 2, /not valid YAML/],
    'no checkbox': ['a.md', '# Plan\n- a', 1, /found no tasks/],
    'an unknown mark': ['a.md', '- [ ] a\n- [-] b', 2, /mark \[-\] is unknown/],
    'a fence that swallows tasks': ['a.md', '- [x] a\n```\n- [ ] b', 2, /never closed/],
    'too many tasks': ['a.md', '- [ ] a\n'.repeat(5001), 5001, /limit of 5000 tasks/],
    'too large a file': ['a.md', 'a'.repeat(3 << 20), 1, /limit of 2 MB/],
    'another encoding': ['a.md', Buffer.from('\uFEFF- [ ] a', 'utf16le'), 1, /not UTF-8/],
  };
  for (const [name, [fileName, text, line, message]] of Object.entries(cases)) {
    it(name, async () => {
      const file = join(makeFolder({ [fileName]: text }), fileName);
      await assert.rejects(readTasks(file), { code: 'tasks', message, place: { file, line } });
    });
  }

  it('a missing file', () => assert.rejects(readTasks(join(makeFolder(), 'prd.json')), RalphError));
});

describe('task files: ticking', () => {
  // «before|after» is the one change that ticking the task "a" makes.
  const cases = {
    'a checkbox, with a BOM and CRLF': ['a.md', '\uFEFF# 计划\r\n- [ ] b\r\n- [« |x»] a  \r\n  - [ ] step'],
    'a task in progress': ['a.md', '1. [«~|x»] a'],
    'passes, among comments': [
      'p.json',
      '\uFEFF{"userStories":[\r\n\t{"title":"a", /* é */ "passes" : «false|true»,},\r\n]}',
    ],
    'a flag in quotes': ['p.json', '{"tasks": [{"title": "a", "completed": "«false|true»"}]}'],
    'absent from indented JSON': [
      'p.json',
      '{"userStories": [{\r\n\t\t"title": "a"«|,\r\n\t\t"passes": true»\r\n}]}',
    ],
    'absent from compact JSON': ['p.json', '{"tasks":[{"title":"a"«|,"completed":true»,"id":1}]}'],
    'yes and no': ['t.yaml', 'tasks:\n- title: a\n  completed: «no|yes» # soon\n'],
    'left empty': ['t.yaml', 'tasks:\n- title: a\n  completed:«| true» # soon\n'],
    'absent from YAML': [
      't.yaml',
      'tasks:\r\n  - title: "a" # first«|\r\n    completed: true»\r\n  - title: b',
    ],
    'absent after a folded title': [
      't.yaml',
      'tasks:\n- title: >\n    a«|\n  completed: true»\n\n- title: b',
    ],
    'absent from a YAML flow mapping': ['t.yaml', 'tasks: [{title: a«|, completed: true»}]'],
    'YAML indented with tabs': [
      't.yaml',
      'tasks:\n\t- title: b\n\t- title: a\n\t\tcompleted: «false|true»\n',
    ],
    'inherited in YAML': [
      't.yaml',
      'new: &new {completed: false}\ntasks:\n- <<: *new\n  title: a«|\n  completed: true»',
    ],
  };
  const tick = async (file, title, done = true) =>
    setTaskDone(file, (await readTasks(file)).find((task) => task.title === title).id, done);

  for (const [name, [fileName, text]] of Object.entries(cases)) {
    it(name, async () => {
      const [before, after] = ['$1', '$2'].map((side) => text.replace(/«(.*)\|(.*)»/s, side));
      const root = makeFolder({ [fileName]: before });
      await tick(join(root, fileName), 'a');
      assert.equal(read(root, fileName), after);
    });
  }

  it('leaves the file alone when the task is already so', async () => {
    const file = join(makeFolder({ 'a.md': '- [X] a\n- [~] b' }), 'a.md');
    const { ino } = statSync(file);
    await tick(file, 'a');
    assert.equal(statSync(file).ino, ino);
    await tick(file, 'b', false);
    assert.equal(statSync(file).ino, ino);
  });

  it('keeps the mode and a symlink, and leaves nothing behind', async function () {
    if (process.platform === 'win32') this.skip();
    const root = makeFolder({ 'real.md': '- [ ] a' });
    chmodSync(join(root, 'real.md'), 0o666);
    symlinkSync('real.md', join(root, 'link.md'));
    await tick(join(root, 'link.md'), 'a');
    assert.equal(read(root, 'real.md'), '- [x] a');
    assert.equal(statSync(join(root, 'real.md')).mode & 0o777, 0o666);
    assert.ok(lstatSync(join(root, 'link.md')).isSymbolicLink());
    assert.deepEqual(readdirSync(root), ['link.md', 'real.md']);
  });

  it('loses none of several ticks made at once', async () => {
    const root = makeFolder({ 'a.md': '- [ ] a\n- [ ] b\n- [x] c' });
    const file = join(root, 'a.md');
    await Promise.all((await readTasks(file)).map(({ id, done }) => setTaskDone(file, id, !done)));
    assert.equal(read(root, 'a.md'), '- [x] a\n- [x] b\n- [ ] c');
  });

  it('refuses a tick that would reach another task, or a task that is gone', async () => {
    const text = 'tasks:\n- {title: a, completed: &same false}\n- {title: b, completed: *same}';
    const root = makeFolder({ 't.yaml': text });
    await assert.rejects(tick(join(root, 't.yaml'), 'a'), /t.yaml:2: .*anchors/);
    await assert.rejects(setTaskDone(join(root, 't.yaml'), 'z', true), /"z" is no longer in the list/);
    assert.equal(read(root, 't.yaml'), text);
  });
});
