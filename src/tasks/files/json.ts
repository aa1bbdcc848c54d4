import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import type { Source } from './source.ts';
import type { Document, Place } from './types.ts';

/** Comments and trailing commas are allowed. */
export function parseJson(source: Source): Document {
  const errors: ParseError[] = [];
  try {
    const tree = parseTree(source.text, errors, { allowTrailingComma: true });
    if (tree && errors.length === 0) return { data: getNodeValue(tree), root: placeOf(tree) };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw source.problem(1, 'it is nested too deeply to be a task list.');
  }
  const { error, offset } = errors[0]!;
  const words = printParseErrorCode(error).split(/(?=[A-Z][a-z])/);
  throw source.problem(source.lineAt(offset), `not valid JSON: ${words.join(' ').toLowerCase()}.`);
}

function placeOf({ type, offset, length, children = [] }: Node): Place {
  const parts = type === 'object' ? children.flatMap((property) => property.children!) : children;
  return { start: offset, end: offset + length, children: parts.map(placeOf), flow: true };
}
