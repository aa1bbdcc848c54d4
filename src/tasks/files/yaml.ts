import {
  COLLECTION_STYLE,
  constructFromEvents,
  type Event,
  EVENT_ID,
  FAILSAFE_SCHEMA,
  mergeTag,
  nullCoreTag,
  parseEvents,
  SCALAR_STYLE,
  YAMLException,
} from 'js-yaml';
import { type Source, sourceOf } from './source.ts';
import type { Document, Place } from './types.ts';

/** Scalars stay text, so that the id 1.10 is not the id 1.1. */
const SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);
const MAX_ALIASES = 10_000;
const TAB_WIDTHS = [2, 4, 8];

/** YAML forbids indenting with tabs, but editors do it. They get the first width at which the file makes sense. */
export function parseYaml(source: Source): Document {
  let fault: YAMLException | undefined;
  for (const width of /^ *\t/m.test(source.text) ? [0, ...TAB_WIDTHS] : [0]) {
    try {
      return width === 0 ? parse(source.text, (offset) => offset) : parseWithTabs(source, width);
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      if (!fault || lineOf(error) > lineOf(fault)) fault = error;
    }
  }
  throw source.problem(lineOf(fault!), `not valid YAML: ${fault!.reason}.`);
}

function lineOf({ mark }: YAMLException): number {
  return (mark?.line ?? 0) + 1;
}

function parseWithTabs(source: Source, width: number): Document {
  const spaced = sourceOf(
    source.text.replace(/^[ \t]+/gm, (indent) => indent.replaceAll('\t', ' '.repeat(width))),
    '',
  );
  // Only indentation differs, so an offset is as far from the end of its line in both.
  const endOf = ({ starts, text }: Source, line: number): number => starts[line] ?? text.length;
  return parse(spaced.text, (offset) => {
    const line = spaced.lineAt(offset);
    return Math.max(source.starts[line - 1]!, offset - endOf(spaced, line) + endOf(source, line));
  });
}

function parse(text: string, locate: (offset: number) => number): Document {
  const events = parseEvents(text, {});
  const [data, ...more] = constructFromEvents(events, {
    source: text,
    schema: SCHEMA,
    maxAliases: MAX_ALIASES,
  });
  if (more.some((document) => document !== null)) throw new YAMLException('it holds more than one document');

  const stream: Place = { start: 0, end: 0, children: [] };
  const open = [stream];
  for (const event of events) {
    if (event.type === EVENT_ID.POP) open.pop();
    else if (event.type === EVENT_ID.DOCUMENT) open.push(stream);
    else {
      const siblings = open.at(-1)!.children;
      const previous = siblings.at(-1)?.end ?? open.at(-1)!.start;
      const range = rangeOf(event);
      const place: Place = {
        start: range ? locate(range[0]) : previous,
        end: range ? locate(range[1]) : previous,
        children: [],
        flow: false,
      };
      siblings.push(place);
      if (event.type === EVENT_ID.MAPPING || event.type === EVENT_ID.SEQUENCE) {
        place.flow = event.style === COLLECTION_STYLE.FLOW;
        open.push(place);
      }
    }
  }
  return { data, root: stream.children[0] ?? stream };
}

function rangeOf(event: Event): [number, number] | undefined {
  if (event.type === EVENT_ID.ALIAS) return [event.anchorStart - 1, event.anchorEnd];
  if (event.type === EVENT_ID.MAPPING || event.type === EVENT_ID.SEQUENCE) return [event.start, event.start];
  if (event.type !== EVENT_ID.SCALAR || event.valueStart < 0) return undefined;
  const quote = Number(
    event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED,
  );
  return [event.valueStart - quote, event.valueEnd + quote];
}
