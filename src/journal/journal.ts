import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { RalphError } from '../errors.ts';
import { oneAtATime } from '../one-at-a-time.ts';
import { PRIVATE_FOLDER, writeWhole } from '../write-whole.ts';
import { type Fold, FORMAT_VERSION, JournalReader, type Stamp } from './reader.ts';

/** The writing end of a journal, with the state that its events fold into. Only the lock's holder has one. */
export class Journal<State, Event extends { type: string }> {
  private readonly inTurn = oneAtATime();

  private constructor(
    readonly state: State,
    private readonly fold: Fold<State, Event>,
    private readonly handle: FileHandle,
    private size: number,
  ) {}

  /** The journal appears whole, or not at all. */
  static async create(file: string, first: object, ...more: Stamp[]): Promise<void> {
    const events = [{ version: FORMAT_VERSION, at: Date.now(), ...first }, ...more];
    await mkdir(dirname(file), PRIVATE_FOLDER);
    await writeWhole(file, events.map(lineOf).join(''), { flush: more.length > 0 });
  }

  /** Drops a last line that a crash cut short. What it announced never began. */
  static async open<State, Event extends { type: string }>(
    file: string,
    fold: Fold<State, Event>,
  ): Promise<Journal<State, Event>> {
    const reader = new JournalReader(file, fold);
    const state = await reader.read();
    if (!state) throw new RalphError('journal', `The journal ${file} is missing or empty.`);
    const handle = await open(file, 'r+');
    await handle.truncate(reader.offset);
    return new Journal(state, fold, handle, reader.offset);
  }

  /** The state changes only once the event is written. A `durable` event also survives a power cut. */
  append(event: Event, { durable = false } = {}): Promise<void> {
    return this.inTurn(async () => {
      const stamped = { ...event, at: Date.now() };
      const line = Buffer.from(lineOf(stamped));
      const { bytesWritten } = await this.handle.write(line, 0, line.length, this.size);
      if (bytesWritten < line.length)
        throw new RalphError('journal', 'The journal cannot be written: the disk is full.');
      if (durable) await this.handle.datasync();
      this.size += line.length;
      this.fold.apply(this.state, stamped);
    });
  }

  close(): Promise<void> {
    return this.inTurn(() => this.handle.close());
  }
}

function lineOf(event: object): string {
  return `${JSON.stringify(event)}\n`;
}
