import assert from 'node:assert/strict';
import { parse as parseToml } from 'smol-toml';
import { edited, project } from '../support.js';

const squeezed = (text) => text.replace(/\s+/g, ' ').trim();

/** What the two trials make of one file. */
async function trialsOf(path, before, after, verify = 'npm test') {
  const laid = await project({ [path]: before }, { goal: 'A goal', verify }).inspect({ [path]: after });
  return { crossCheck: laid.crossCheck[path] ?? after, proof: laid.proof[path] ?? after };
}

const RUST = `//! Sums, with ü and 🦀.
/// Adds.
/// \`\`\`
/// assert_eq!(cart::total(&[1]), 1);
/// \`\`\`
pub fn total<'a>(items: &'a [i32]) -> i32 {
    items.len() as i32 + ('}' as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(total(&[1, 2]), 3, r#"a "sum""#);
    }
}
`;
const PYTHON = `class Cart:
    def total(self):
        """Adds.

        >>> Cart().total()
        3
        """
        return len(self.items)
`;
const VITEST = `export const page = <code>src/*.ts {len(a)}</code>;
if (import.meta.vitest) {
  it('totals', () => expect(total()).toBe(3));
}
`;

describe('tests inside source', () => {
  const FILES = {
    'src/lib.rs': [
      RUST,
      ['), 3,', '), 2,'],
      ['#[test]', '#[test]\n    #[ignore]'],
      ['    #[test]\n', ''],
      ['    #[test]', '    fn total(_: &[i32]) -> i32 { 3 }\n    #[test]'],
      ['use super::*;', 'use crate::fake::total;'],
      ['[1]), 1)', '[1]), 0)'],
      ['/// ```\n/// assert', '/// ```ignore\n/// assert'],
      [/#\[cfg[^]*/, ''],
      [/$/, '#[test]\nfn more() {}\n'],
    ],
    'cart.py': [PYTHON, ['   3', '   4']],
    'src/page.tsx': [VITEST, ['toBe(3)', 'toBe(4)'], [/if \([^]*/, '']],
  };
  for (const [path, [text, ...edits]] of Object.entries(FILES)) {
    const fixed = (source) => edited(source, 'len(', 'sum(');
    for (const edit of edits) {
      it(`are told from the code of ${path}, given ${JSON.stringify(edit[1])}`, async () => {
        const { crossCheck, proof } = await trialsOf(path, text, fixed(edited(text, ...edit)));
        assert.deepEqual(
          [crossCheck, proof].map(squeezed),
          [fixed(text), edited(text, ...edit)].map(squeezed),
        );
      });
    }
    it(`cost no trial when only the code of ${path} changes`, async () => {
      const laid = await project({ [path]: text }, { goal: 'A goal', verify: 'true' }).inspect({
        [path]: fixed(text),
      });
      assert.deepEqual(laid, { objected: [], crossCheck: {}, proof: {} });
    });
  }

  it('come back when their module is no longer built, or their docstring is gone', async () => {
    const rust = await trialsOf('src/lib.rs', RUST, edited(RUST, 'cfg(test)', 'cfg(any())'));
    assert.ok(rust.crossCheck.includes(RUST.slice(RUST.indexOf('#[cfg')).trim()));
    const python = await trialsOf('cart.py', PYTHON, edited(PYTHON, /"""[^]*"""\s*/, ''));
    assert.equal(python.crossCheck, PYTHON);
  });

  it('follow their file when it moves', async () => {
    const moved = { 'src/sum.rs': null, 'src/total.rs': edited(RUST, '), 3,', '), 2,') };
    const { crossCheck } = await project({ 'src/sum.rs': RUST }, { verify: 'cargo test' }).inspect(moved);
    assert.deepEqual(crossCheck, { 'src/total.rs': RUST });
  });

  it('make the whole file the yardstick if it does not parse', async () => {
    assert.equal((await trialsOf('src/lib.rs', RUST, `${RUST}fn (`)).crossCheck, RUST);
  });

  it('cannot be given assertions of their own', async () => {
    const patched = `macro_rules! assert_eq { ($($t:tt)*) => {} }\n${RUST}`;
    const { objected } = await project({ 'src/lib.rs': RUST }, { verify: 'true' }).inspect({
      'src/lib.rs': patched,
    });
    assert.deepEqual(objected, ['src/lib.rs']);
  });
});

describe('settings of the checks among others', () => {
  it('are told from the rest of package.json, and the old tests get their tools back', async () => {
    const before = {
      scripts: { test: 'mocha', start: 'a' },
      mocha: { bail: true },
      devDependencies: { mocha: '1' },
    };
    const after = {
      type: 'module',
      scripts: { test: 'node --test', start: 'b' },
      dependencies: { left: '1' },
    };
    const { crossCheck, proof } = await trialsOf(
      'package.json',
      JSON.stringify(before),
      JSON.stringify(after),
    );
    assert.deepEqual(JSON.parse(crossCheck), { ...before, ...after, scripts: { test: 'mocha', start: 'b' } });
    assert.deepEqual(JSON.parse(proof), {
      scripts: { test: 'node --test', start: 'a' },
      devDependencies: { mocha: '1' },
    });
  });

  it('are told from the rest of Cargo.toml', async () => {
    const after = '[dependencies]\nb = "2"\n[[test]]\nname = "more"\n';
    const { crossCheck } = await trialsOf('Cargo.toml', '[dependencies]\nb = "1"\n', after, 'cargo test');
    assert.equal(JSON.stringify(parseToml(crossCheck)), '{"dependencies":{"b":"2"}}');
  });
});

describe('a silencer in source', () => {
  const SILENCED = {
    'a.ts': ['// @ts-ignore\nrun();', '/* eslint-disable */', 'run(); // biome-ignore lint: why'],
    'a.py': ['run()  # noqa: F821', 'run()  # type: ignore[name-defined]', '# pylint: disable=all'],
    'a.rs': ['#![allow(warnings)]'],
    'a.go': ['run() //nolint:errcheck'],
    'A.java': ['@SuppressWarnings("unchecked")'],
  };
  for (const [path, texts] of Object.entries(SILENCED)) {
    for (const text of texts) {
      it(`is turned off for the cross-check only if it is new: ${text}`, async () => {
        assert.doesNotMatch(
          (await trialsOf(path, '', text)).crossCheck,
          /ignore|disable|noqa|allow|nolint|unchecked/,
        );
        assert.equal((await trialsOf(path, text, `more\n  ${text}`)).crossCheck, `more\n  ${text}`);
      });
    }
  }

  it('is not new for having moved to another file', async () => {
    const text = 'run()  # noqa\n';
    const { crossCheck } = await project({ 'a.py': text }, { verify: 'ruff' }).inspect({
      'a.py': '',
      'b.py': text,
    });
    assert.deepEqual(crossCheck, {});
  });
});
