import { parse, type ParseError, printParseErrorCode } from 'jsonc-parser';
import type { Source } from './source.ts';
import type { Document, Place } from './types.ts';

/** In valid JSON: a string, a comment, a bracket, or a number or keyword. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\/\/[^\r\n]*|\/\*.*?\*\/|[{}[\]]|[\w.+-]+/gs;

/** Comments and trailing commas are allowed. */
export function parseJson(source: Source): Document {
  return { data: dataOf(source), root: outline(source.text) };
}

function dataOf(source: Source): unknown {
  try {
    return JSON.parse(source.text);
  } catch {
    return parseLeniently(source);
  }
}

function parseLeniently(source: Source): unknown {
  const errors: ParseError[] = [];
  try {
    const data: unknown = parse(source.text, errors, { allowTrailingComma: true });
    if (errors.length === 0) return data;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw source.problem(1, 'it is nested too deeply to be a task list.');
  }
  const { error, offset } = errors[0]!;
  const words = printParseErrorCode(error).split(/(?=[A-Z][a-z])/);
  throw source.problem(source.lineAt(offset), `not valid JSON: ${words.join(' ').toLowerCase()}.`);
}

/** jsonc-parser's tree has the same offsets, but building it would be half of a long list's load time. */
function outline(text: string): Place {
  const top: Place[] = [];
  const open = [top];
  for (let token = TOKEN.exec(text); token; token = TOKEN.exec(text)) {
    const first = text[token.index];
    if (first === '}' || first === ']') open.pop();
    else if (first !== '/') {
      const place: Place = { start: token.index, end: TOKEN.lastIndex, children: [], flow: true };
      open.at(-1)!.push(place);
      if (first === '{' || first === '[') open.push(place.children);
    }
  }
  return top[0]!;
}
