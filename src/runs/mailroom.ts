import { type Message, takeMessages } from '../journal/inbox.ts';
import type { RunFiles } from '../loop/context.ts';
import { oneAtATime } from '../one-at-a-time.ts';

const POLL_MS = 100;

/** Turns the messages that other processes and views leave for a live job into events of its current run. */
export class Mailroom {
  /** Null between the runs of a task list. Messages for a run then stay in the inbox. */
  recipient: RunFiles | null = null;
  /** Outlasts the run that was current, which may end by itself before it can pause. */
  pauseRequested = false;

  private readonly stopper = new AbortController();
  readonly stopped = this.stopper.signal;
  private readonly inTurn = oneAtATime();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly inbox: string) {}

  /** Requests that an earlier owner never saw were not meant for this one. */
  async open(): Promise<void> {
    await takeMessages(this.inbox, async ({ type }) => type !== 'note' && type !== 'saved');
    // The loop also collects before each step, and that is where a failure ends the run.
    this.timer = setInterval(() => void this.collect().catch(() => {}), POLL_MS);
  }

  collect(): Promise<void> {
    return this.inTurn(() => takeMessages(this.inbox, (message) => this.deliver(message)));
  }

  /** Resolves once nothing is being delivered to the run any more. */
  async release(): Promise<void> {
    this.recipient = null;
    await this.inTurn(async () => {});
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await this.release();
  }

  private async deliver(message: Message): Promise<boolean> {
    const { recipient } = this;
    if (message.type === 'stop') {
      this.stopper.abort();
      return true;
    }
    if (!recipient) return false;

    switch (message.type) {
      case 'pause':
        this.pauseRequested = true;
        await recipient.record({ type: 'pause_requested' });
        break;
      case 'retry_now':
        if (recipient.run.waiting) await recipient.record({ type: 'wait_finished' });
        break;
      case 'note':
        await recipient.record({
          type: 'note_added',
          note: { text: message.text, file: message.file, line: message.line },
        });
        break;
      case 'saved': {
        const blob = await recipient.checkpoints.snapshotFile(message.path);
        if (blob !== null) await recipient.record({ type: 'file_saved', path: message.path, blob });
      }
    }
    return true;
  }
}
