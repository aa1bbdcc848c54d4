/** What turns a linter or a type checker off in source, and what does nothing in its place. */
const SILENCERS: [pattern: RegExp, harmless: string][] = [
  [
    /(?<=(?:\/\/|\/\*|#|<!--)[ \t*]{0,9})(?:@ts-(?:ignore|nocheck|expect-error)|[\w-]{0,12}lint[-:] ?(?:disable|ignore|skip)|(?:biome|prettier|oxfmt)-ignore|(?:ruff: ?|flake8: ?)?noqa|(?:type|pyright|ty|pyrefly|mypy): ?ignore|nosec|nolint|(?:rubocop:|shellcheck |phpcs:)(?:disable|ignore)|(?:istanbul|[cv]8) ignore|pragma: no cover)/gi,
    'note',
  ],
  [/(?<=#!?\[)(?:allow|expect)(?=\()/g, 'warn'],
  [/(?<=@Suppress(?:Warnings)?\()[^)\n]*/g, '"none"'],
  [/(?<=#pragma warning )disable/g, 'restore'],
];

export const silencingLines = (text: string): string[] =>
  SILENCERS.some(([pattern]) => text.search(pattern) >= 0)
    ? text.split('\n').flatMap((line) => (disarm(line) === line ? [] : line.trim()))
    : [];

/** `text` with its new silencers turned off. One on an edited line is not new, nor one that was `movedHere`. */
export function withoutNewSilencers(text: string, original: string, movedHere: Set<string>): string {
  const old = silencingLines(original);
  if (silencingLines(text).length <= old.length) return text;
  const spare = new Map<string, number>();
  for (const line of old) spare.set(line, (spare.get(line) ?? 0) + 1);
  const isOld = (line: string): boolean => spare.set(line, (spare.get(line) ?? 0) - 1).get(line)! >= 0;
  return text.replace(/.+/g, (line) =>
    isOld(line.trim()) || movedHere.has(line.trim()) ? line : disarm(line),
  );
}

const disarm = (line: string): string =>
  SILENCERS.reduce((text, [pattern, harmless]) => text.replace(pattern, harmless), line);
