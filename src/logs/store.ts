import { mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../write-whole.ts';

/** A stored log holds at most this much of the start of the output, and this much of its end. */
export const LOG_CAP = { head: 16 * 2 ** 20, tail: 4 * 2 ** 20 };

export interface Store {
  /** Resolves once the text is on disk or in the tail. Calls take effect in order, awaited or not. */
  append(text: string): Promise<void>;
  close(): Promise<void>;
  /** After closing: where a byte of the appended text stands in the file. Bytes that were cut map to the cut. */
  locate(byte: number): number;
}

/** A file that keeps the head and the tail of whatever is appended, and says what it cut between them. */
export async function openStore(file: string, cap = LOG_CAP): Promise<Store> {
  await mkdir(dirname(file), PRIVATE_FOLDER);
  const handle = await open(file, 'w', PRIVATE_FILE.mode);
  let writing = Promise.resolve();
  let closing: Promise<void> | undefined;
  let ring: Buffer | undefined;
  let scratch = Buffer.alloc(0);
  let headBytes = 0;
  let laterBytes = 0;
  let cutBytes = 0;
  let noticeBytes = 0;

  function write(bytes: Buffer): Promise<void> {
    writing = writing.then(() => handle.writeFile(bytes));
    return writing;
  }

  function remember(bytes: Buffer): void {
    ring ??= Buffer.allocUnsafe(cap.tail);
    for (let done = 0; done < bytes.length;) {
      const copied = bytes.copy(ring, laterBytes % cap.tail, done);
      done += copied;
      laterBytes += copied;
    }
  }

  async function writeTail(tail: Buffer): Promise<void> {
    if (laterBytes <= cap.tail) return write(tail.subarray(0, laterBytes));
    const oldest = laterBytes % cap.tail;
    const ordered = Buffer.concat([tail.subarray(oldest), tail.subarray(0, oldest)]);
    const kept = ordered.subarray(ordered.subarray(0, cap.tail / 2).indexOf('\n') + 1);
    cutBytes = laterBytes - kept.length;
    const notice = Buffer.from(
      `\n[Ralph cut ${cutBytes} bytes here. A stored log keeps its first ${cap.head} and last ${cap.tail} bytes.]\n`,
    );
    noticeBytes = notice.length;
    await write(Buffer.concat([notice, kept]));
  }

  return {
    async append(text) {
      if (text === '' || closing) return;
      // Past the head, bytes are copied at once, so one buffer serves for all of them.
      if (ring && scratch.length < 3 * text.length) scratch = Buffer.allocUnsafe(3 * text.length);
      const bytes = ring ? scratch.subarray(0, scratch.write(text)) : Buffer.from(text);
      const room = ring ? 0 : cap.head - headBytes;
      if (bytes.length <= room) {
        headBytes += bytes.length;
        return write(bytes);
      }
      const fitting = bytes.subarray(0, room).lastIndexOf('\n') + 1;
      headBytes += fitting;
      remember(bytes.subarray(fitting));
      if (fitting > 0) await write(bytes.subarray(0, fitting));
    },
    close: () => (closing ??= (ring ? writeTail(ring) : writing).finally(() => handle.close())),
    locate(byte) {
      if (byte <= headBytes) return byte;
      return Math.max(byte - cutBytes, headBytes) + noticeBytes;
    },
  };
}
