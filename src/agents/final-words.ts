import * as z from 'zod';

const eventSchema = z.record(z.string(), z.unknown());
type Event = z.output<typeof eventSchema>;

/** Where the CLIs that print JSON keep what the agent said, from the most final down. */
const WORDS = [
  'result',
  'response',
  'last_agent_message',
  'message',
  'item',
  'part',
  'data',
  'msg',
  'content',
  'text',
];
const NOT_THE_AGENT = /tool|function|command|user|system|reason|think|error|file|exec|patch/i;

/**
 * A command may print a transcript as JSON, in which tool output can hold anything. Then its message is what the
 * agent said last, after any plain lines. Other output, JSON or not, is the message as it stands.
 */
export function finalWords(output: string): string {
  const whole = parse(output);
  const lines = whole.length > 0 ? [] : output.split('\n');
  const events = whole.length > 0 ? whole : lines.flatMap(parse);
  if (!events.some(isOfTranscript)) return output;

  const last = events.findLastIndex((event) => wordsIn(event));
  const first =
    events.findLastIndex((event, index) => index < last && !(event.delta && events[last]!.delta)) + 1;
  const said = events
    .slice(first, last + 1)
    .map(wordsIn)
    .join('');
  // The start of a long transcript is cut off, in the middle of a line.
  return [...lines.filter((line) => !/^\s*\{"|"[\]}]+\s*$|","\w+":/.test(line)), said].join('\n');
}

function isOfTranscript(event: Event): boolean {
  const isEvent = /^(?:assistant|result)$|^(?:tool|item|turn|step|assistant)[._]/.test(kindOf(event));
  return isEvent || (wordsIn(event) !== '' && ('session_id' in event || 'stats' in event));
}

function parse(text: string): Event[] {
  try {
    return /^\s*[[{]/.test(text) ? z.array(eventSchema).parse([JSON.parse(text)].flat()) : [];
  } catch {
    return [];
  }
}

const kindOf = ({ type, role }: Event): string => [role, type].find((kind) => typeof kind === 'string') ?? '';

function wordsIn(value: unknown): string {
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return value.map(wordsIn).join('');
  const event = eventSchema.safeParse(value).data;
  if (!event || NOT_THE_AGENT.test(kindOf(event))) return '';
  return WORDS.map((key) => wordsIn(event[key])).find(Boolean) ?? '';
}
