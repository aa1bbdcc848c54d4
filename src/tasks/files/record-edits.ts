import type { Source } from './source.ts';
import type { Edit, Place } from './types.ts';

export interface Field {
  name: string;
  key: Place;
  value: Place;
}

const SPELLINGS = [
  ['false', 'true'],
  ['False', 'True'],
  ['FALSE', 'TRUE'],
  ['no', 'yes'],
] as const;

/** Changes a flag's value, and keeps its quotes and spelling. */
export function setFlag({ key, value }: Field, done: boolean, { text }: Source): Edit {
  if (value.start === value.end) {
    const colon = /^[ \t]*:/.exec(text.slice(key.end))?.[0];
    const at = key.end + (colon?.length ?? 0);
    return { start: at, end: at, text: `${colon ? '' : ':'} ${done}` };
  }
  const quote = Number(/["']/.test(text[value.start]!));
  const [start, end] = [value.start + quote, value.end - quote];
  const spelling = SPELLINGS.find((pair) => pair[done ? 0 : 1] === text.slice(start, end)) ?? SPELLINGS[0];
  return { start, end, text: spelling[done ? 1 : 0] };
}

/** Adds a flag after a task's title, laid out as the title is. */
export function addFlag(
  name: string,
  done: boolean,
  task: { place: Place; title: Field },
  source: Source,
): Edit {
  const { text } = source;
  const { key, value } = task.title;
  const quote = /["']/.exec(text[key.start]!)?.[0] ?? '';
  const colon = /^[ \t]*:[ \t]*$/.exec(text.slice(key.end, value.start))?.[0] ?? ': ';
  const pair = `${quote}${name}${quote}${colon}${done}`;
  const lead = text.slice(source.starts[source.lineAt(key.start) - 1], key.start);
  const newLine = (/\r\n?|\n/.exec(text.slice(key.end)) ?? /\r\n?|\n/.exec(text))?.[0] ?? '\n';

  if (task.place.flow) {
    const gap = lead.trim() === '' ? newLine + lead : colon.endsWith(' ') ? ' ' : '';
    return { start: value.end, end: value.end, text: `,${gap}${pair}` };
  }
  const titleEnd = text.slice(0, value.end).trimEnd().length;
  const lineEnd = titleEnd + text.slice(titleEnd).search(/[\r\n]|$/);
  return { start: lineEnd, end: lineEnd, text: newLine + lead.replace(/\S/g, ' ') + pair };
}
