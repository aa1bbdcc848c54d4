import type { Binding } from '../code/imports.ts';
import type { Language } from '../code/languages.ts';
import type { Statement } from '../code/statements.ts';
import type { Token } from '../code/tokens.ts';

/** Where a statement stands: at the top of a file, directly in a suite or class, or within a test or helper. */
export type Scope = 'file' | 'suite' | 'body';

/** Names that a runner calls or reads unasked. */
const MAGIC_NAME =
  /^(?:(?:async|oneTime)?(?:set_?up|tear_?down)(?:_?(?:class|module|method|function|test|suite|file))?|(?:before|after)_?(?:all|each|test|setup|teardown)|pytestmark|load_tests|pytest_\w+|collect_ignore\w*|__\w+__|mochaHooks|mochaGlobal\w+|static)$/i;
const MAGIC_MEMBER =
  /^(?:run|runTest|fail|failureException|assert|_(?:base|get|call)[A-Z]\w+|Dispose|InitializeAsync)$/;
const HOOK_ATTRIBUTE =
  /Before|After|SetUp|TearDown|Initialize|Cleanup|Rule\b|Extension|Bean\b|Override|autouse|\bname=|ctor\b|macro_use/;
const ACTS_ON_LOAD =
  /\b(?:mock|doMock|stub|spyOn|method|patch|object|setattr|skip|importorskip|useFakeTimers|globals|exec|eval|before\w*|after\w*)\(/;
const ASSERTION =
  /^(?:await |if\{)?!?(?:\w+\.)?(?:assert|expect|check|verify|test_)|^(?:if\{)?!?(?:\[|test\b|diff\b|cmp\b)|^if\b.*\b(?:throw|raise)\b/i;
const PRINTS = /^(?:console\.log|print)\(|^echo\b[^>|;&]*$/;

/** Why a new statement may not stand among old ones, or null if it leaves them as they were. */
export function objectionTo(
  added: Statement,
  scope: Scope,
  taken: () => Set<string>,
  language: Language,
): string | null {
  if (added.tokens[0]?.kind === 'directive') return 'has a new comment that turns a check off';
  if (scope === 'body' && added.kind !== 'test') return 'has new code';

  const shadowed = added.declares.find((name) => name !== '_' && taken().has(name));
  if (shadowed) return `declares ${shadowed}, a name that the existing tests already use`;
  // These calls are hoisted, so they hold for the whole file wherever they stand.
  if (/\b(?:vi|jest)\.mock\(/.test(added.text)) return 'mocks a module for the existing tests too';
  if (added.kind === 'test' || added.kind === 'suite') return null;
  if (added.kind === 'other') {
    // In a plain script, each assertion is a test case.
    const isHarmless = scope === 'file' && checksOrPrints(added, taken, language);
    return isHarmless || /^(?:private|"use strict")$/.test(added.text)
      ? null
      : 'has new code that runs with the existing tests';
  }

  const isHook =
    HOOK_ATTRIBUTE.test(added.attributes) ||
    added.declares.some((name) => MAGIC_NAME.test(name) || (scope === 'suite' && MAGIC_MEMBER.test(name))) ||
    (/^[^(]*=/.test(added.outline) && ACTS_ON_LOAD.test(added.outline.split(/=>|lambda\b/)[0] ?? ''));
  return isHook ? `adds ${added.title}, which changes how the existing tests run` : null;
}

/** A project's own test function shows by its shape: it compares, or takes a title and a callback, and is called like this already. */
export function isLikeOtherCases(added: Statement, old: Statement[]): boolean {
  const called = /^[\w$]+\(/.exec(added.text)?.[0];
  const compares = ({ declares, text }: Statement): boolean =>
    declares.some((name) => `${name}(` === called) &&
    /assert|[!=]=/.test(text) &&
    /assert|throw|raise|fail|exit/i.test(text);
  if (called && old.some(compares) && old.some(({ text }) => text.startsWith(called))) return true;

  const calleeOf = ({ outline }: Statement): string | undefined =>
    /^(?:await )?(?!before|after|.{0,40}[mM]ock)([\w$]+)\("[^"]*",(?:async ?)?(?:function\b|(?:\([^()]*\)|\w+)=>)/.exec(
      outline,
    )?.[1];
  const callee = calleeOf(added);
  return callee !== undefined && old.some((statement) => calleeOf(statement) === callee);
}

function checksOrPrints(added: Statement, taken: () => Set<string>, language: Language): boolean {
  const start = added.text.slice(0, 500);
  if (ASSERTION.test(start) || PRINTS.test(start)) return !isEscape(added, language);
  if (language.id === 'shell' || !/^(?:\{|(?:for|try|with)\b)/.test(start)) return false;
  // A loop or a block around assertions may set names of its own.
  const assigned =
    added.text.match(/(?<![\w$.]|const |let )[\w$]+(?=(?:\.[\w$]+|\[[^\]]{0,80}\])*=(?![=>]))/g) ?? [];
  return (
    /\b(?:assert|expect\()/.test(added.text) &&
    !ACTS_ON_LOAD.test(added.text) &&
    !/\breturn\b/.test(added.text) &&
    !assigned.some((name) => taken().has(name) || name === 'process')
  );
}

function isEscape({ text }: Statement, { id }: Language): boolean {
  if (id === 'shell')
    return /\b(?:exit|return)\b(?! [1-9])|\bset\+e|\btrap\b|\bexec\b|(?:[&|;]|then |else )\w+=(?![1-9]|\$\(\()/.test(
      text,
    );
  return /^[^(]*[^=!<>]=(?!=)|\breturn\b/.test(text);
}

/** The names that a new declaration would take over: those that old statements declare, or use and do not define. */
export function namesTaken(old: Statement[], withMembers: boolean): Set<string> {
  const taken = new Set<string>();
  for (const statement of old) {
    const [used, local] = [new Set<string>(), new Set<string>()];
    collectNames(statement.tokens, used, local, withMembers);
    for (const name of used) if (!local.has(name)) taken.add(name);
    for (const name of statement.declares) taken.add(name);
  }
  return taken;
}

function collectNames(tokens: Token[], used: Set<string>, local: Set<string>, withMembers: boolean): void {
  for (const [index, { kind, text, children }] of tokens.entries()) {
    const [previous = '', next = ''] = [tokens[index - 1]?.text, tokens[index + 1]?.text];
    if (kind === 'group') collectNames(children, used, local, withMembers);
    // A shell expands names inside strings.
    if (kind === 'string') for (const [, name = ''] of text.matchAll(/\$\{?(\w+)/g)) used.add(name);
    if (kind !== 'word' || (previous === '.' && !withMembers)) continue;
    const isLocal =
      /^(?:const|let|var|function|fn|def)$/.test(previous) ||
      next === ':=' ||
      (next === '=' && /^;?$/.test(previous) && tokens[index + 2]?.text !== text);
    if (isLocal) local.add(text);
    else if (next !== ':' || !/^,?$/.test(previous) || index === tokens.length - 3)
      used.add(text.replace(/^\$(?=\w)/, ''));
  }
}

const TRUSTED_SOURCE =
  /^(?:(?:test|assert|vitest|@jest\/globals|bun:test|mocha|chai|process|buffer|url|timers|pytest|unittest|typing|java|javax|org\.junit|System)(?:[./]|$)|(?:std|core|alloc)::)/;
const TEST_DOUBLE = /mock|fake|stub|\btests?\b/i;
const AMBIENT_NAME =
  /^(?:describe|it|test|expect|assert|jest|vi|require|(?:before|after)\w*|len|abs|all|any|round|sorted|sum|min|max|str|int|float|list|set|dict|tuple|bool|isinstance|range|open|type|repr|print|\w*(?:Error|Exception)|assert_(?:eq|ne)|panic)$/;

/** Why a change to a block's imports is not harmless, or null if every old name still means what it did. */
export function objectionToImports(
  change: { before: Binding[]; after: Binding[]; outer: Binding[]; removed: string[] },
  taken: () => Set<string>,
  { id }: Language,
): string | null {
  const { outer, removed } = change;
  const followsMove = ({ name, source }: Binding): boolean =>
    removed.some((path) => isFrom(source, path)) &&
    change.after.some((now) => now.name === name && !TEST_DOUBLE.test(now.source.slice(0, -name.length)));
  const moved = new Set(change.before.filter(followsMove).map(({ name }) => name));
  const [before = [], after = []] = [change.before, change.after].map((list) =>
    list.filter(({ name }) => !moved.has(name)),
  );
  const missingFrom = (list: Binding[]) => (one: Binding) =>
    !list.some(({ name, source }) => name === one.name && source === one.source);
  const known = [...outer, ...before];
  const wildcards = known.filter(({ name }) => name === '*').map(({ source }) => source.replace(/\*$/, ''));
  const hasHiddenNames = wildcards.length > 0 || id === 'java' || id === 'csharp';

  for (const { name, source } of after.filter(missingFrom(known))) {
    if (name === '' && id === 'js' && source.startsWith('.') && !/\.(?:s?css|less)$/.test(source))
      return `now loads ${source} before the existing tests`;
    if (name === '*' && id === 'python') return `now imports ${source}, which can replace any name`;
    if (name === '' || name === '*') continue;
    if (id === 'python' && MAGIC_NAME.test(name) && !name.startsWith('__'))
      return `now imports ${name}, which changes how the existing tests run`;
    const isSafe = TRUSTED_SOURCE.test(source) || wildcards.some((prefix) => source === prefix + name);
    const hadMeaning = hasHiddenNames || AMBIENT_NAME.test(name) || (id === 'js' && name in globalThis);
    if (known.some((old) => old.name === name) || (hadMeaning && !isSafe && taken().has(name))) {
      return `now takes ${name} from ${source}`;
    }
  }
  for (const { name, source } of before.filter(missingFrom(after))) {
    if (name === '' && id === 'js') return `no longer loads ${source}`;
    if (taken().has(name) && !after.some((now) => now.name === '*')) return `no longer imports ${name}`;
  }
  return null;
}

/** Whether an import's source, such as `../src/cart.total` or `shop.cart`, may lead to this file. */
function isFrom(source: string, path: string): boolean {
  const module = /([^/.]+)(?:\/(?:index|__init__|mod))?\.\w+$/.exec(path)?.[1];
  return module !== undefined && !TRUSTED_SOURCE.test(source) && source.split(/[/.:]/).includes(module);
}

const NOT_CASES = /skip|ignor|exclu|xfail|known|broken|disabl|expect|want/i;
const LEADS_TO_TABLE = [
  /(?:parametrize\([^(]*(?:,|argvalues=|ids=)|\.expand\(|fixture\([^(]*params=|\.(?:each|for)(?:<[^()]*>)?\(|@\w+Source\((?:\w+=)?)$/,
  /(?:cases|tests|examples|scenarios|vectors|\btcs)(?::[^=]*)?:?=(?![^(]*\()[^=]*$/i,
  /(?:\[\]|map\[string\])struct\{\}$/,
  /^for\b[^{]*\b(?:of|in)&?$/,
  /^return Stream\.of$/,
  /^(?:module\.exports=|export|__all__=)$/,
];

/** Whether a bracket holds test cases or exports, to which rows may be added. `lead` is the code before it. */
export function isTable(group: Token, lead: string, following: string, { id }: Language): boolean {
  const isList =
    group.text === '[' ||
    (group.text === '(' && /(?:=|\bof)$/.test(lead)) ||
    (group.text === '{' && (/^(?:go|java|csharp|c)$/.test(id) || /^(?:module\.exports=|export)$/.test(lead)));
  if (!isList || NOT_CASES.test(/(\w*)(?::[^=(]*)?:?=[^=]*$/.exec(lead)?.[1] ?? '')) return false;
  return (
    LEADS_TO_TABLE.some((pattern) => pattern.test(lead)) ||
    (lead === '' && /^\.(?:forEach|each)/.test(following))
  );
}

/** An attribute that gives a parameterised test one more case. */
export function isRowAttribute({ kind, text, children }: Token): boolean {
  return (
    kind === 'group' &&
    text.endsWith('[') &&
    /^(?:InlineData|TestCase|DataRow|case|test_case)$/.test(children[0]?.text ?? '')
  );
}
