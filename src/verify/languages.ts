/** Each language, with the names of its files and the interpreters that a script may ask for. */
const LANGUAGES = {
  js: [/\.[cm]?[jt]sx?$/, /\b(?:node|deno|bun|tsx)\b/],
  python: [/\.pyi?$/, /\bpython/],
  go: [/\.go$/],
  rust: [/\.rs$/],
  java: [/\.(?:java|kts?|groovy|gradle|scala|swift)$/],
  csharp: [/\.cs$/],
  ruby: [/\.(?:rb|rake)$|(?:^|\/)Rakefile$/, /\bruby\b/],
  shell: [/\.(?:sh|bash|zsh|bats)$/, /\b(?:(?:ba|z|da|k)?sh|bats)\b/],
  c: [/\.(?:c|h|cc|cpp|cxx|hpp|php)$/],
} satisfies Record<string, [name: RegExp, interpreter?: RegExp]>;

export type Language = keyof typeof LANGUAGES;

/** Goes by the file's name or, given its text, by its first line. */
export function languageOf(path: string, text = ''): Language | undefined {
  const all = Object.entries(LANGUAGES) as [Language, [RegExp, RegExp?]][];
  const firstLine = /^#!.{0,200}/.exec(text)?.[0] ?? '';
  return (
    all.find(([, [name]]) => name.test(path)) ??
    all.find(([, [, interpreter]]) => interpreter?.test(firstLine))
  )?.[0];
}
