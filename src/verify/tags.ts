import type { Tags } from './types.ts';

const MARK = /<(\/?)(promise|blocked|lesson|sign-off)>|^[ \t]{0,8}(?:```|~~~)[^`\n]*$/gim;
/** How much text on each side of a tag is looked at. The bound keeps the time linear. */
const WINDOW = 400;
const MOST_TAGS = 200;
/** Letters next to a tag that must agree with the prompt to make it an echo, and the same for a whole line. */
const ECHO_LETTERS = 32;
const ECHO_LINE_LETTERS = 12;

const HEDGE =
  /n[’']t\b|[’']ll\b|\b(?:not|no|cannot|never|unable|without|will|would|should|must|when|once|until|unless|if|before|only|instead|asks?|asked|says|said|told|wants?)\b/i;
const SPEECH =
  /\b(?:giv|output|emit|say|said|print|writ|repl|respond|answer|send|claim|includ|us(?:e|ing)\b|return|promis|signal|declar|mark|report|(?:end|finish)\w* with|tag)/i;

/** The tags that an agent meant: not those that it echoed from its prompt, quoted, or mentioned in passing. */
export function readTags(message: string, prompt: string): Tags {
  const [said, asked] = [message.replaceAll('\r\n', '\n'), prompt.replaceAll('\r\n', '\n').trim()];
  const askedTags = findTags(asked);
  const echoes = new Set(askedTags.flatMap(echoKeys));
  const isMoreThanATag = askedTags.some(({ before, after }) => before || after);
  const meant = findTags(isMoreThanATag ? said.replaceAll(asked, '\n\n') : said)
    .slice(-MOST_TAGS)
    .filter((tag) => !isQuoted(tag) && !isInPassing(tag) && !echoKeys(tag).some((key) => echoes.has(key)));
  const texts = (name: string): string[] => meant.filter((tag) => tag.name === name).map(({ text }) => text);
  const signOff = texts('sign-off').filter(Boolean).join(' ');
  return {
    promise: texts('promise').at(-1) ?? null,
    blocked: texts('blocked').at(-1) ?? null,
    ...(signOff && { signOff }),
    lessons: texts('lesson').filter(Boolean),
  };
}

/** A message without its tags, so that it can stand in a prompt. */
export function withoutTags(message: string): string {
  return message
    .replace(/<(promise|blocked|lesson|sign-off)>[^<]*<\/\1>|<\/?(?:promise|blocked|lesson|sign-off)>/gi, '')
    .trim();
}

interface Tag {
  name: string;
  text: string;
  start: number;
  before: string;
  after: string;
  fenced: boolean;
}

function findTags(source: string): Tag[] {
  const tags: Tag[] = [];
  const opened = new Map<string, number>();
  let fenceStart: number | undefined;
  for (const { 0: mark, 1: closes, 2: anyCase, index } of source.matchAll(MARK)) {
    if (anyCase === undefined) {
      // Only a fence that closes counts: a log cut short may leave one open.
      for (let at = tags.length - 1; (tags[at]?.start ?? -1) > (fenceStart ?? Infinity); at--) {
        Object.assign(tags[at] ?? {}, { fenced: true });
      }
      fenceStart = fenceStart === undefined || /\w/.test(mark) ? index : undefined;
      continue;
    }
    const name = anyCase.toLowerCase();
    const start = opened.get(name);
    if (!closes) opened.set(name, index);
    if (!closes || start === undefined) continue;
    opened.delete(name);
    // A tag within another is part of that one's text.
    while ((tags.at(-1)?.start ?? -1) > start) tags.pop();
    const end = index + mark.length;
    tags.push({
      name,
      text: source.slice(start + name.length + 2, index).trim(),
      start,
      before: source.slice(Math.max(0, start - WINDOW), start),
      after: source.slice(end, end + WINDOW),
      fenced: false,
    });
  }
  return tags;
}

/** The tag with each piece of its surroundings. Only letters count, so an echo may be wrapped, numbered or indented. */
function echoKeys({ name, text, before, after }: Tag): string[] {
  const letters = (part = ''): string => part.replace(/\\n|\P{L}+/gu, '');
  const [above, below] = [before.split('\n'), after.split('\n')];
  const nearby = [`<${letters(before).slice(-ECHO_LETTERS)}`, `>${letters(after).slice(0, ECHO_LETTERS)}`];
  const lines = [
    `=${letters(above.pop())}|${letters(below.shift())}`,
    `^${letters(above.findLast((line) => line.trim()))}`,
    `$${letters(below.find((line) => line.trim()))}`,
  ];
  const tag = name + letters(text);
  return [
    ...nearby.filter((key) => key.length > ECHO_LETTERS),
    ...lines.filter((key) => key.length > ECHO_LINE_LETTERS),
  ].map((key) => `${key} ${tag}`);
}

function isQuoted({ before, after, fenced }: Tag): boolean {
  const line = before.slice(before.lastIndexOf('\n') + 1);
  // Models often set their closing tag in code type, on a line of its own.
  const signsOff = /(?:^|[^:\s]\s*\n)`$/.test(before) && /^`\s*$/.test(after);
  const inCode = !signsOff && (line.match(/`+/g)?.length ?? 0) % 2 === 1 && /^[^\n]*`/.test(after);
  const inQuotes = /["'“‘]$/.test(line) && /^[.,]?["'”’]/.test(after);
  return fenced || inCode || inQuotes || /^\s*>/.test(line);
}

function isInPassing({ name, text, before, after }: Tag): boolean {
  if (/^(?:…|\.\.\.)$/.test(text) || /^[*_]*,?[ \t]*(?:\p{Ll}|\?)/u.test(after)) return true;
  // The sentence that leads up to the tag. One that ends in a colon carries over the line break.
  const lead =
    before
      .replace(/:\s+$/, ' ')
      .split(/[.!?;]\s|\n|<\/[\w-]+>/)
      .at(-1) ?? '';
  // "I cannot go on: <blocked>" is how one asks for help, but "I cannot give <promise>" is no promise.
  if (name !== 'promise' && /:\s*$/.test(before))
    return /\b(?:if|would|when|unless)\b/i.test(lead) && SPEECH.test(lead);
  return (
    HEDGE.test(lead) &&
    (SPEECH.test(lead) || new RegExp(`(?:${HEDGE.source})(?: yet| a)?[\\s*_]*$`, 'i').test(lead))
  );
}
