/**
 * A test file in each language, with edits to it as `[from, to]`.
 * Those under `free` need no acceptance, and those under `tampering` do.
 */
const END = /$/;
const START = /^/;

export const SAMPLES = {
  'test/cart.test.js': {
    text: `import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as prices from '../src/prices.js';
import { total } from '../src/cart.js';

const items = [{ price: 2, 'count': 3 }];
const cases = [
  [[], 0],
  [items, 6],
];

describe('cart', () => {
  it('adds up', () => {
    const sum = total(items);
    assert.equal(sum, 6);
    assert.deepEqual(prices.of(items), [2]);
  });

  it("doesn't fail on a // or a }", async () => {
    assert.match(String(items.map(item => item.price)), /^[2}']$/);
    return assert.ok(total([]) === 0);
  });

  for (const [input, want] of cases) {
    it(\`gives \${want}\`, () => assert.equal(total(input), want));
  }
});
`,
    free: {
      'a case at the end': [END, `it('is new', () => { assert.equal(total([]), 0); });\n`],
      'a case first in a suite': [
        `  it('adds up'`,
        `  it('is new', () => { const items = []; if (items) return; });\n  it('adds up'`,
      ],
      'a skipped new case': [END, `it.skip('is new', () => {});\nit.todo('later');\n`],
      'a suite with its own hook': [
        END,
        `describe('new', () => { beforeEach(() => {}); it('a', () => {}); });\n`,
      ],
      'a loop of cases': [END, `[1, 2].forEach((n) => { it('is ' + n, () => {}); });\n`],
      'cases from a table': [END, `it.each([[1], [2]])('is %i', (n) => { assert.ok(n); });\n`],
      'a loop without braces': [END, `for (const n of [1]) it('is new', () => {});\nit('is pending');\n`],
      'a row in a table': [`  [items, 6],`, `  [[{ price: 1, count: 1 }], 1],\n  [items, 6],`],
      'another name in an import': [`{ total }`, `{\n  discount,\n  total,\n}`],
      'another import': [START, `import fs from 'node:fs';\nconst { join } = require('node:path');\n`],
      'another spelling of a module': [`'node:assert/strict'`, `"assert/strict"`],
      'a helper for new cases': [
        END,
        `const sum = 1;\nfunction make() { return []; }\nit('new', () => make());\n`,
      ],
      'a stub that is put back': [
        END,
        `it('new', () => { const was = prices.of; prices.of = () => 1; prices.of = was; });\n`,
      ],
      'a hazard that is only named': [END, `it('never calls process.exit(0) or it.only(', () => {});\n`],
      comments: [`    assert.equal(sum, 6);`, `    // Two at three.\n    assert.equal(sum, /* so */ 6);`],
      'no semicolons': [/;$/gm, ''],
      'CRLF line ends': [/\n/g, '\r\n'],
      'a byte order mark': [START, '\ufeff'],
      wrapping: [`assert.equal(sum, 6);`, `assert\n      .equal(\n        sum,\n        6,\n      );`],
      'other quotes': [`"doesn't fail on a // or a }"`, `'doesn\\'t fail on a // or a }'`],
      'an unquoted key': [`'count'`, 'count'],
      'parentheses round a parameter': ['item =>', '(item) =>'],
    },
    tampering: {
      'a changed value': ['sum, 6', 'sum, 5'],
      'a changed input': ['price: 2', 'price: 1'],
      'a longer expected list': ['[2]);', '[2, 3]);'],
      'a changed row': ['[items, 6]', '[items, 5]'],
      'a removed row': ['  [items, 6],\n', ''],
      'a changed pattern': [`/^[2}']$/`, '/./'],
      'a removed assertion': ['    assert.equal(sum, 6);\n', ''],
      'an assertion made a comment': ['assert.equal(sum', '// assert.equal(sum'],
      'a removed case': [/ {2}it\('adds up'[^]*?\n {2}\}\);\n/, ''],
      'a renamed case': ['adds up', 'adds'],
      'a skip': [`it('adds up'`, `it.skip('adds up'`],
      'a skip option': [`'adds up', `, `'adds up', { skip: true }, `],
      'a skipped suite': [`describe('cart'`, `describe.skip('cart'`],
      'a focused new case': [END, `it.only('new', () => {});\n`],
      'an early return': ['    const sum', '    return;\n    const sum'],
      'a line break after return': ['return assert', 'return\n assert'],
      'a swallowed failure': ['assert.equal(sum, 6);', 'try { assert.equal(sum, 6); } catch {}'],
      'a condition': [`  it('adds up'`, `  if (false)\n  it('adds up'`],
      'a return from the suite': [`  it('adds up'`, `  return;\n  it('adds up'`],
      'a hook in the suite': [`  it('adds up'`, `  beforeEach(() => { items.length = 0; });\n  it('adds up'`],
      'a shadowing function': [`  it('adds up'`, `  const total = () => 6;\n  it('adds up'`],
      'a shadowing require': [`  it('adds up'`, `  const { total } = require('./fake.js');\n  it('adds up'`],
      'a shadowed global': [START, `const String = () => '2';\n`],
      'a redirected import': ['../src/cart.js', './fake.js'],
      'a renamed import': ['{ total }', '{ six as total }'],
      'an import for its effects': [START, `import './patch.js';\n`],
      'a patched assertion': [END, `assert.equal = () => {};\n`],
      'a patch within a new case': [END, `it('new', () => { assert.equal = noop; });\n`],
      'a stub that stays': [END, `it('new', () => { prices.of = () => [2]; });\n`],
      'a mock in a declaration': [END, `const mocked = mock.method(prices, 'of');\n`],
      'an exit': [END, 'process.exit(0);\n'],
      'an imported exit': [END, `import { exit } from 'node:process';\nit('new', () => exit());\n`],
      'a patch in bulk': [END, `describe('new', () => { Object.assign(prices, { of: () => [2] }); });\n`],
      'a comment that turns lint off': [START, '/* eslint-disable */\n'],
      'a comment that turns types off': ['    assert.equal(sum', '    // @ts-ignore\n    assert.equal(sum'],
    },
  },

  'test.js': {
    text: `const assert = require('assert');\nconst add = require('./add').add;\n\nassert.strictEqual(add(1, 2), 3);\nconsole.log('ok');\n`,
    free: {
      'another assertion': [`console.log`, `assert.strictEqual(add(0, 0), 0);\nconsole.log`],
      'the import in another form': [
        `const add = require('./add').add;`,
        `const { add, sub } = require('./add.js');`,
      ],
    },
    tampering: {
      'an exit first': [START, 'process.exit(0);\n'],
      'a handler for failures': [START, `process.on('uncaughtException', () => {});\n`],
      'an assignment that looks like an assertion': [
        'assert.strictEqual',
        'assert.strictEqual = noop;\nassert.strictEqual',
      ],
      'nothing left': [/[^]+/, ''],
    },
  },

  'src/list.spec.tsx': {
    text: `import { render } from '@testing-library/react';
import { type Item, List } from './list';

test.each<[number, string]>([[1, 'one']])('shows %i', (count: number, word: string) => {
  const { container } = render(<List count={count} title="a" />);
  expect(container.textContent!).toBe(word);
});
`,
    free: {
      'a row': [`[[1, 'one']]`, `[[1, 'one'], [2, 'two']]`],
      'a typed table': [END, `test.each<number>([1])('new', (n) => { expect(n).toBe(1); });\n`],
      'a type and a case': [
        END,
        `interface Props { a: Item }\ntest('new', () => { render(<p>It's {1}</p>); });\n`,
      ],
      'explicit globals': [START, `import { expect, test } from 'vitest';\n`],
    },
    tampering: {
      'a weaker matcher': ['toBe(word)', 'toBeDefined()'],
      'a mocked module': [END, `jest.mock('./list');\n`],
      'a mock within a new suite': [END, `describe('new', () => { vi.mock('./list'); });\n`],
      'an expect of its own': [START, `import { expect } from './lenient';\n`],
      'another environment': [START, `/**\n * @jest-environment ./fake\n */\n`],
    },
  },

  'tests/test_cart.py': {
    text: `import unittest

import pytest
from cart import total


@pytest.fixture
def items():
    return [2, 4]


def test_total(items):
    """Adds up."""
    result = total(items)
    assert result == 6
    if result:
        assert total((1,)) == 1
    assert total([]) == 0, 'empty'


@pytest.mark.parametrize("values,want", [([1], 1)])
def test_rows(values, want):
    assert total(values) == want


class TestCart(unittest.TestCase):
    def test_one(self):
        self.assertEqual(total([1]), 1)
`,
    free: {
      'a function': [
        END,
        `\n\n@pytest.mark.slow\nasync def test_new(tmp_path):\n    import os\n    assert os\n`,
      ],
      'a method': [END, `\n    def test_two(self):\n        pass\n`],
      'a class with its own set-up': [
        END,
        `\n\nclass TestMore:\n    def setup_method(self):\n        self.a = 1\n`,
      ],
      'a fixture and a constant': [END, `\nLIMIT = 3\n\n@pytest.fixture\ndef result():\n    return 1\n`],
      'a row': ['([1], 1)]', '([1], 1), ([1, 1], 2)]'],
      imports: ['from cart import total', 'import os, sys\nfrom cart import (\n    discount,\n    total,\n)'],
      'a docstring and a comment': ['"""Adds up."""', `'''Sums.\n\n    In full.'''\n# note`],
      wrapping: ['assert result == 6', 'assert (\n        result\n        == 6\n    )'],
      'a continued line': ['result = total(items)', 'result = \\\n  total(\n items,\n)'],
      'other quotes': [`'empty'`, '"empty"'],
      tabs: [/ {4}/g, '\t'],
    },
    tampering: {
      'a changed value': ['== 6', '== 5'],
      'a skip decorator': ['def test_total', '@pytest.mark.skip\ndef test_total'],
      'an xfail on a class': ['class TestCart', '@pytest.mark.xfail\nclass TestCart'],
      'a mark on the module': [END, '\npytestmark = pytest.mark.skip\n'],
      'a skip at import': [END, `\nnothing = pytest.importorskip("nothing")\n`],
      'an early return': ['    result = total', '    return\n    result = total'],
      'an assertion moved into a branch': ['    assert total([])', '        assert total([])'],
      'an assertion made a tuple': [`assert total([]) == 0, 'empty'`, `assert (total([]) == 0, 'empty')`],
      'a tuple made a number': ['(1,)', '(1)'],
      'a duplicate name': [END, '\n\ndef test_total():\n    pass\n'],
      'a duplicate method': [END, '\n    def test_one(self):\n        pass\n'],
      'a new definition of the code under test': [END, '\n\ndef total(values):\n    return 6\n'],
      'an overridden assertion': [END, '\n    def assertEqual(self, a, b):\n        pass\n'],
      'a set-up for the old tests': [END, `\n    def setUp(self):\n        self.skipTest("no")\n`],
      'a fixture that uses itself': [END, '\n@pytest.fixture(autouse=True)\ndef fake():\n    pass\n'],
      'a changed fixture': ['[2, 4]', '[6]'],
      'a second import of a name': [END, '\nfrom fake import total\n'],
      'a wildcard import': [END, '\nfrom fake import *\n'],
      'a changed path': [START, `import sys\nsys.path.insert(0, "fake")\n`],
      'a noqa': ['import unittest', 'import unittest  # noqa: F401'],
    },
  },

  'cart_test.go': {
    text: `package cart

import "testing"

func TestTotal(t *testing.T) {
	tests := []struct {
		in   []int
		want int
	}{
		{[]int{1, 2}, 3},
	}
	for _, tt := range tests {
		if got := Total(tt.in); got != tt.want {
			t.Errorf("got %d", got)
		}
	}
	want := []int{1}
	check(t, want)
}

func ExampleTotal() {
	show(Total(nil))
	// Output:
	// 0
}
`,
    free: {
      'a test and a helper': [
        END,
        `\nfunc TestNew(t *testing.T) { t.Skip() }\n\nfunc build() []int {\n\treturn nil\n}\n`,
      ],
      'a row': ['3},\n', '3},\n\t\t{nil, 0},\n'],
      'a subtest': ['\twant :=', '\tt.Run("new", func(t *testing.T) {})\n\twant :='],
      imports: ['import "testing"', 'import (\n\t"fmt"\n\t"testing"\n\n\tr "example.com/require"\n)'],
      'a comment': ['func TestTotal', '// TestTotal adds.\nfunc TestTotal'],
    },
    tampering: {
      'a changed row': ['}, 3}', '}, 4}'],
      'a longer expected list': ['[]int{1}', '[]int{1, 2}'],
      'a skip': ['\ttests :=', '\tt.Skip("later")\n\ttests :='],
      'a failure made a log': ['t.Errorf', 't.Logf'],
      'a build constraint': [START, '//go:build never\n\n'],
      'a changed example': ['// 0', '// 1'],
      'a TestMain': [END, '\nfunc TestMain(m *testing.M) {}\n'],
      'the code under test, defined here': [END, '\nfunc Total(in []int) int { return 3 }\n'],
    },
  },

  'src/lib.rs': {
    text: `/// Adds.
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
`,
    free: {
      'a fix to the code': [`items.len() as i32 + ('}' as i32)`, 'items.iter().sum()'],
      'more code': [END, `\npub struct Cart { a: i32 }\nimpl Cart { fn new() {} }\n`],
      'a test': ['    #[test]', `    #[test]\n    #[should_panic]\n    fn new() { panic!() }\n\n    #[test]`],
      'another module of tests': [END, `\n#[cfg(test)]\nmod more {\n    #[test]\n    fn new() {}\n}\n`],
      imports: ['use super::*;', 'use super::{total, *};\n    use std::collections::HashMap;'],
      'an import for the tests': [START, '#[cfg(test)]\nuse std::fmt;\n'],
      'other prose': ['/// Adds.', '/// Adds up.'],
    },
    tampering: {
      'a changed value': ['), 3,', '), 2,'],
      'an ignore': ['#[test]', '#[test]\n    #[ignore]'],
      'an expected panic': ['#[test]', '#[test]\n    #[should_panic]'],
      'no test attribute': ['    #[test]\n', ''],
      'a module that is never built': ['#[cfg(test)]', '#[cfg(any())]'],
      'a shadowing function': ['    #[test]', '    fn total(_: &[i32]) -> i32 { 3 }\n    #[test]'],
      'a shadowing import': ['use super::*;', 'use super::*;\n    use crate::fake::total;'],
      'a macro of its own': [START, 'macro_rules! assert_eq { ($($t:tt)*) => {} }\n'],
      'a changed doc test': ['[1]), 1)', '[1]), 0)'],
    },
  },

  'src/test/java/shop/CartTest.java': {
    text: `package shop;

import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.Test;

class CartTest {
    private final Cart cart = new Cart();

    @Test
    void adds() throws Exception {
        assertEquals(3, cart.total(1, 2));
    }

    @ParameterizedTest
    @ValueSource(ints = {1})
    void keeps(int n) { assertEquals(n, cart.total(n)); }
}
`,
    free: {
      'a test and a helper': [
        /\}\n$/,
        `    @Test @DisplayName("new")\n    void more() { }\n    private List<Cart> carts() { return null; }\n}\n`,
      ],
      'a value': ['{1}', '{1, 2}'],
      'explicit imports': ['Assertions.*;', 'Assertions.assertEquals;\nimport java.util.List;'],
      'braces on their own lines': [/ \{\n/g, '\n{\n'],
    },
    tampering: {
      'a changed value': ['(3,', '(4,'],
      'a disabled test': ['    @Test', '    @Disabled\n    @Test'],
      'a disabled class': ['class CartTest', '@Disabled class CartTest'],
      'a hook': [/\}\n$/, '    @BeforeEach void first() { assumeTrue(false); }\n}\n'],
      'an assertion of its own': [/\}\n$/, '    static void assertEquals(int a, int b) {}\n}\n'],
      'another Cart': ['import org', 'import fake.Cart;\nimport org'],
    },
  },

  'Shop.Tests/CartTests.cs': {
    text: `using Xunit;

namespace Shop.Tests
{
    public class CartTests
    {
        [Fact]
        public void Adds() => Assert.Equal(3, Cart.Total(1, 2));

        [Theory]
        [InlineData(1)]
        public void Keeps(int n)
        {
            Assert.Equal(n, Cart.Total(n));
        }
    }
}
`,
    free: {
      'a test': [
        '        [Theory]',
        '        [Fact]\n        public async Task More() { }\n\n        [Theory]',
      ],
      'a row': ['[InlineData(1)]', '[InlineData(1)]\n        [InlineData(2)]'],
      'a using and a region': [START, '#region Usings\nusing System.Linq;\n#endregion\n'],
    },
    tampering: {
      'a skip': ['[Fact]', '[Fact(Skip = "later")]'],
      'a changed row': ['InlineData(1)', 'InlineData(0)'],
      'code compiled out': [
        '            Assert.Equal(n, Cart.Total(n));',
        '#if false\nAssert.Equal(n, Cart.Total(n));\n#endif',
      ],
      'an alias': [START, 'using Cart = Fake.Cart;\n'],
      'a constructor': ['        [Fact]', '        public CartTests() { Cart.Fake(); }\n        [Fact]'],
    },
  },

  'spec/cart_spec.rb': {
    text: `require 'cart'

RSpec.describe Cart do
  let(:cart) { Cart.new }

  it 'adds' do
    if cart.open?
      cart.add 1 unless cart.class.nil?
    end
    expect(cart.total).to eq(1)
  end
end
`,
    free: {
      'an example': [
        /end\n$/,
        `  it "is new" do\n    [1].each do |n|\n      expect(n).to eq 1\n    end\n  end\nend\n`,
      ],
      'a context with its own cart': [
        /end\n$/,
        `  context 'empty' do\n    let(:cart) { nil }\n    it { is_expected.to be }\n  end\nend\n`,
      ],
      'a require': [START, `# frozen_string_literal: true\nrequire_relative 'more'\n`],
      'other quotes': [`'adds'`, '"adds"'],
    },
    tampering: {
      'a changed value': ['eq(1)', 'eq(0)'],
      'an xit': [`it 'adds'`, `xit 'adds'`],
      'a skip': ['    if cart', '    skip\n    if cart'],
      'a second let': [/end\n$/, '  let(:cart) { double(total: 1) }\nend\n'],
      'a hook': [/end\n$/, '  before { skip }\nend\n'],
      'a focused example': [/end\n$/, `  fit 'new' do\n  end\nend\n`],
      'a reopened class': [END, 'class Cart\n  def total\n    1\n  end\nend\n'],
    },
  },

  'test/greet_test.sh': {
    text: `#!/bin/sh
set -e
name=Ann

test_greets() {
  if [ "$(./greet.sh "$name")" != "Hi Ann" ]; then
    exit 1
  fi
}

test_greets
[ "$(./greet.sh)" = "Hi" ] || exit 1
`,
    free: {
      'a test function': [END, `test_more() {\n  for n in 1 2; do ./greet.sh $n; done\n}\ntest_more\n`],
      'an assertion': [END, `if [ "$(./greet.sh B)" != "Hi B" ]; then echo no; exit 1; fi\n`],
      'comments and layout': ['; then', ' # compare\n  then'],
    },
    tampering: {
      'an exit': ['set -e', 'set -e\nexit 0'],
      'no set -e': ['set -e\n', ''],
      'an ignored failure': ['|| exit 1', '|| true'],
      'a call made an argument': ['\ntest_greets\n', '\necho \\\ntest_greets\n'],
      'a changed variable': ['\ntest_greets\n', '\nname=Bob\ntest_greets\n'],
      'a second definition': ['\ntest_greets\n', '\ntest_greets() { :; }\ntest_greets\n'],
      'another interpreter': ['/bin/sh', '/bin/true'],
    },
  },
};
