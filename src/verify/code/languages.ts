/** As much of a language as it takes to tell a new test from an edit to an old one. */
export interface Language {
  id: 'js' | 'python' | 'go' | 'rust' | 'java' | 'csharp' | 'ruby' | 'shell' | 'c';
  /** These two are sticky, and match to the end of the file rather than fail, which keeps lexing linear. */
  comment: RegExp;
  string: RegExp;
  /** What ends a statement: any line break, a line break where the statement could end, or only `;`. */
  ending: 'line' | 'inferred' | 'semicolon';
  /** The rest are tried on a statement's outline: its compact text, without attributes or the insides of braces. */
  test: RegExp;
  suite?: RegExp;
  /** Its first group is the name declared, or a pattern of names. */
  declaration: RegExp;
}

const SLASHES = String.raw`//.*|/\*[^]*?(?:\*/|$)`;
const DOUBLE = String.raw`(?<!\\)"(?:[^"\\\n]|\\[^])*"`;
const SINGLE = String.raw`(?<!\\)'(?:[^'\\\n]|\\[^])*'`;
const LONG_DOUBLE = String.raw`"(?:[^"\\]|\\[^]?)*(?:"|$)`;
const CHARACTER = String.raw`'(?:[^'\\\n]|\\[^'\n]{0,9}'?)'`;
const TRIPLE = String.raw`"""[^]*?(?:"""|$)`;
const HEREDOC = String.raw`<<[-~]? ?['"]?(?<tag>[A-Z_]{2,})\b[^]*?(?:\n[ \t]*\k<tag>(?=\n|$)|$)`;
const TEMPLATE = '`(?:[^`\\\\$]|\\\\[^]?|\\$\\{(?:[^{}`]|`[^`]*`|\\{[^{}]*\\})*\\}|\\$)*(?:`|$)';

const sticky = (...sources: string[]): RegExp => new RegExp(sources.join('|'), 'y');

const MEMBER = /^[^=({]*?(\w+)(?:<[^(=]*>)?(?:[(={]|$)/;
const TYPE = /^(?:\w+ )*(?:class|namespace|object|record|interface|struct) /;

const JS: Language = {
  id: 'js',
  comment: sticky(SLASHES, '^#!.*'),
  string: sticky(DOUBLE, SINGLE, TEMPLATE),
  ending: 'inferred',
  test: /^(?:await |void )?(?:\w+\.)?(?:[xf]?it|x?test|tape|specify|bench|scenario|step)(?:\.(?:skip|only|todo|each|for|concurrent|serial|sequential|failing|fails|fixme|skipIf|runIf|prop|cb))*(?:<[^()]*>)?(?:\("[^]*(?:=>|function|",\w+\)$)|\(\{\}|\(function|\([^]*(?:=>|function\b)|[`"]|(?<=todo|it|it\.skip)\("[^"]*"\)$)|^(?:await )?test[A-Z_]\w*\(\)$/,
  suite: /^(?:await |void )?(?:\w+\.)?[xf]?(?:describe|context|suite)(?:\.(?!configure)\w+)*[("`]/,
  declaration:
    /^(?:(?:export |declare |abstract |async )*(?:function|class|const|let|var|type|interface|enum)\b[ *]?|(?:module\.)?exports\.)([\w$]+|(?=[[{]))/,
};

const PYTHON: Language = {
  id: 'python',
  comment: sticky('#.*'),
  string: sticky(String.raw`[rRbBuUfF]{0,2}(?:${TRIPLE}|'''[^]*?(?:'''|$)|${DOUBLE}|${SINGLE})`),
  ending: 'line',
  test: /^(?:async )?def test|^with self\.subTest\(|^test\w*\(\)$/,
  suite: /^class /,
  declaration: /^(?:(?:async )?def |class |(?=\w+(?::[^={]+)?=(?!=)))(\w+)/,
};

const GO: Language = {
  id: 'go',
  // The comment that ends an example is its expected output, however many lines it has.
  comment: sticky(String.raw`// ?(?:Unordered o|O)utput:.*(?:\n[ \t]*//.*)*`, SLASHES),
  string: sticky(DOUBLE, CHARACTER, '`[^`]*(?:`|$)'),
  ending: 'inferred',
  test: /^func(?: |\([^)]*\))(?:Test(?!Main\()|Benchmark|Fuzz|Example)|^(?:\w+\.Run|It|Specify)\(/,
  suite: /^(?:var _=)?(?:Describe|Context|When)\(/,
  declaration: /^(?:func(?:\([^)]*\))?|var|const|type)\b ?(\w+|(?=\())/,
};

const RUST: Language = {
  id: 'rust',
  comment: sticky(SLASHES),
  string: sticky(
    String.raw`b?r(?<hashes>#{0,9})"[^]*?(?:"\k<hashes>|$)`,
    `b?${LONG_DOUBLE}`,
    `b?${CHARACTER}`,
  ),
  ending: 'semicolon',
  test: /^proptest!/,
  suite: /^(?:pub(?: |\([^)]*\)))?mod |^impl\b/,
  declaration:
    /^(?:pub(?: |\([^)]*\)))?(?:async |unsafe |const (?=fn))*(?:(?:fn|struct|enum|const|static(?: mut)?|type|trait|mod) |macro_rules!)(\w+)/,
};

const JAVA: Language = {
  id: 'java',
  comment: sticky(SLASHES),
  string: sticky(TRIPLE, DOUBLE, CHARACTER),
  ending: 'semicolon',
  test: /^(?:public )?void test\w*\(\)/,
  suite: TYPE,
  declaration: MEMBER,
};

/** Kotlin, Groovy, Scala and Swift. */
const JAVA_WITHOUT_SEMICOLONS: Language = {
  ...JAVA,
  string: sticky(TRIPLE, DOUBLE, SINGLE),
  ending: 'inferred',
  test: /^(?:fun|func|void|def) test|^(?:test|it|should)\("|^(?:def)?"/,
  declaration: /^(?:\w+ )*(?:fun|func|def|val|var|let|class|object) (\w+)/,
};

const CSHARP: Language = {
  ...JAVA,
  id: 'csharp',
  comment: sticky(SLASHES, '#.*'),
  string: sticky(TRIPLE, String.raw`(?:\$?@|@\$)"(?:[^"]|"")*(?:"|$)`, DOUBLE, CHARACTER),
};

const RUBY: Language = {
  id: 'ruby',
  comment: sticky('#.*', String.raw`(?<=^|\n)=begin[^]*?(?:\n=end|$)`),
  string: sticky(HEREDOC, LONG_DOUBLE, SINGLE),
  ending: 'inferred',
  test: /^def test_|^[xf]?(?:it|its|specify|example|test|scenario|should)(?:["'({]| do\b)/,
  suite: /^(?:RSpec\.)?[xf]?(?:describe|context|feature)\b|^(?:class|module) /,
  declaration: /^(?:def (?:self\.)?|class |module |let\(:|(?=\w+=(?!=)))(\w+)/,
};

const SHELL: Language = {
  id: 'shell',
  comment: sticky(String.raw`(?<=^|[\s;])#.*`),
  string: sticky(HEREDOC, LONG_DOUBLE, `'[^']*(?:'|$)`),
  ending: 'line',
  test: /^@test["' ]|^(?:function )?test\w+(?:\(\))?\{\}$/,
  declaration: /^(?:function |(?=\w+(?:\(\)|=(?:"[^"]*"|\$\(.*\)|[\w./-]*)$)))(\w+)/,
};

/** C, C++ and PHP. */
const C: Language = {
  id: 'c',
  comment: sticky(SLASHES, String.raw`#(?!\[)(?:\\\n|.)*`),
  string: sticky(DOUBLE, SINGLE),
  ending: 'semicolon',
  test: /^(?:TEST\w*|SECTION|SCENARIO|RUN_TEST|it|test)\(|^(?:\w+ )+test\w*\(|^test_\w+\(\)$/,
  suite: /^(?:\w+ )*(?:class|namespace)\b/,
  declaration: /^(?:\w+[ *&]+)+(\w+)[(=[{]/,
};

const BY_EXTENSION: [RegExp, Language][] = [
  [/\.[cm]?[jt]sx?$/, JS],
  [/\.pyi?$/, PYTHON],
  [/\.go$/, GO],
  [/\.rs$/, RUST],
  [/\.java$/, JAVA],
  [/\.(?:kts?|groovy|gradle|scala|swift)$/, JAVA_WITHOUT_SEMICOLONS],
  [/\.cs$/, CSHARP],
  [/\.(?:rb|rake)$|(?:^|\/)Rakefile$/, RUBY],
  [/\.(?:sh|bash|zsh|bats)$/, SHELL],
  [/\.(?:c|h|cc|cpp|cxx|hpp|php)$/, C],
];

const BY_INTERPRETER: [RegExp, Language][] = [
  [/^#!.*\b(?:node|deno|bun|tsx)\b/, JS],
  [/^#!.*\bpython/, PYTHON],
  [/^#!.*\bruby\b/, RUBY],
  [/^#!.*\b(?:(?:ba|z|da|k)?sh|bats)\b/, SHELL],
];

/** Goes by the file's extension or, given its text, by its first line. */
export function languageOf(path: string, text = ''): Language | undefined {
  return (
    BY_EXTENSION.find(([name]) => name.test(path)) ??
    BY_INTERPRETER.find(([line]) => line.test(text.slice(0, 200)))
  )?.[1];
}
