export interface SimpleCommand {
  /** The program and its arguments, unquoted, without variables set for it or wrappers such as `npx`. */
  words: string[];
  /** Its output goes to a pipe, a file or a variable, so something else judges it. */
  captured: boolean;
}

export const INTERPRETER =
  /^(?:node|tsx|ts-node|bun|deno|python[\d.]*|py|ruby|perl|php|(?:ba|z|da)?sh|pwsh|powershell|source|\.|go|java|Rscript|coverage)$/;

const PIECE =
  /#.*|\d?>&\d|&&|\|\||\$\(|[;|&\n()`<{}](?<!\$\{)|\d?>>?|(?:"[^"]*"|'[^']*'|\$\{[^}]{0,200}\}|\\.|(?!\$\()[^\s;|&()`<>"'])+/g;
const WRAPPER =
  /^(?:\w+=.*|-.*|\d+[smh]?|if|then|else|elif|do|while|!|env|cross-env|dotenv|time|timeout|exec|command|nice|xvfb-run|npx|bunx|pnpx|c8|nyc)$/s;
const TWO_WORD_WRAPPER = /^(?:(?:uv|poetry|pdm|pipenv|hatch) run|(?:bundle|npm|pnpm|yarn) exec)$/;

/** The commands in a line or a script of shell. It is for finding the files that they name, and is not exact. */
export function splitCommands(script: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  let current: SimpleCommand = { words: [], captured: false };
  let isRedirected = false;
  // A script's own folder, however it is spelled.
  const text = script.replaceAll('\\\n', ' ').replace(/\$\(dirname [^()]{1,40}\)/g, '$DIR');
  for (const [piece] of `${text}\n`.matchAll(PIECE)) {
    if (piece.startsWith('#') || /^\d?>&/.test(piece)) continue;
    if (/^(?:\d?>>?|<)$/.test(piece)) {
      current.captured ||= /^1?>/.test(piece);
      isRedirected = true;
    } else if (/^(?:&&|\|\||\$\(|[;|&\n()`{}])$/.test(piece)) {
      commands.push({ words: unwrap(current.words), captured: current.captured || piece === '|' });
      current = { words: [], captured: piece === '$(' || piece === '`' };
    } else if (isRedirected) {
      isRedirected = false;
    } else {
      current.words.push(piece.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
    }
  }
  return commands.filter(({ words }) => words.length > 0);
}

function unwrap(words: string[]): string[] {
  let start = 0;
  for (;;) {
    if (TWO_WORD_WRAPPER.test(`${words[start]} ${words[start + 1]}`)) start += 2;
    else if (start < words.length && WRAPPER.test(words[start] ?? '')) start++;
    else return words.slice(start);
  }
}
