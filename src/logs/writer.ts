import { createMaskingStream } from './mask.ts';
import { openStore } from './store.ts';

export interface LogWriter {
  /** Await each call, so that a fast writer waits for the disk. */
  write(chunk: Buffer | string): Promise<void>;
  close(): Promise<void>;
}

/** A new log file, masked as it is written and capped at `LOG_CAP`. Whole lines reach the disk at once. */
export async function openLog(file: string, options: { env?: NodeJS.ProcessEnv } = {}): Promise<LogWriter> {
  const masking = createMaskingStream(options.env);
  const store = await openStore(file);
  return {
    write: (chunk) => store.append(masking.push(chunk)),
    async close() {
      await Promise.all([store.append(masking.end()), store.close()]);
    },
  };
}
