import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import * as z from 'zod';
import { ignoreMissing, messageOf, RalphError } from '../errors.ts';

export const FORMAT_VERSION = 2;
const NEWLINE = 0x0a;

export interface Stamp {
  /** Epoch milliseconds. */
  at: number;
}

/** How a journal's events become state. `apply` updates the state that `start` made, and does nothing else. */
export interface Fold<State, Event> {
  schema: z.ZodType<Event>;
  start(first: Event & Stamp): State;
  apply(state: State, event: Event & Stamp): void;
}

const envelope = z.object({ type: z.string(), at: z.number() });

/** Replays a journal, and on each later `read` only what has been appended since. */
export class JournalReader<State, Event> {
  /** Bytes of whole lines read. A line that is cut short, or still being written, does not count yet. */
  offset = 0;
  private lines = 0;
  private state: State | null = null;

  constructor(
    private readonly file: string,
    private readonly fold: Fold<State, Event>,
  ) {}

  /** Null while there is no journal. Calls must not overlap. */
  async read(): Promise<State | null> {
    const info = await stat(this.file).catch(ignoreMissing);
    if (!info) return null;
    if (info.size <= this.offset) return this.state;

    let unfinished: Buffer[] = [];
    for await (const chunk of createReadStream(this.file, { start: this.offset }) as AsyncIterable<Buffer>) {
      let start = 0;
      for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
        const line = Buffer.concat([...unfinished, chunk.subarray(start, end)]);
        unfinished = [];
        this.take(line.toString());
        this.lines++;
        this.offset += line.length + 1;
      }
      unfinished.push(chunk.subarray(start));
    }
    return this.state;
  }

  private take(line: string): void {
    if (!line.trim()) return;
    try {
      const event = this.parse(JSON.parse(line));
      if (this.state) this.fold.apply(this.state, event);
      else this.state = this.fold.start(event);
    } catch (error) {
      if (error instanceof RalphError) throw error;
      const place = { file: this.file, line: this.lines + 1 };
      throw new RalphError(
        'journal',
        `${place.file}:${place.line}: the journal is damaged (${messageOf(error)}).`,
        place,
      );
    }
  }

  private parse(json: unknown): Event & Stamp {
    const { version } = Object(json) as { version?: unknown };
    if (Number(version) > FORMAT_VERSION)
      throw this.newer(`format ${Number(version)}; this one reads ${FORMAT_VERSION}`);
    if (Number(version) < FORMAT_VERSION) throw new Error('its old format could not be converted');

    const { data: stamp } = envelope.safeParse(json);
    if (!stamp) throw new Error('not an event');
    const { data, error } = this.fold.schema.safeParse(json);
    if (!error) return { ...data, at: stamp.at };
    if (error.issues.every(isUnknownWord))
      throw this.newer(`this one does not know its "${stamp.type}" event`);
    throw new Error(`"${error.issues[0]!.path.join('.')}" of ${stamp.type} is wrong`);
  }

  private newer(how: string): RalphError {
    return new RalphError(
      'journal',
      `This run was written by a newer Ralph (${how}). Update Ralph to open it. Its journal is left as it is: ${this.file}`,
    );
  }
}

/** A later release may add kinds of event, reasons for an ending and the like, within one format. */
function isUnknownWord({ code }: z.core.$ZodIssue): boolean {
  return code === 'invalid_value' || code === 'invalid_union';
}
