import { messageOf } from '../../errors.ts';
import type { Usage } from '../types.ts';
import { combine, NOTHING } from '../usage.ts';
import { ContextFull } from './errors.ts';
import { type ChatModel, type Message, ModelError, type Reply, type ToolSpec } from './model.ts';
import { untilAborted } from './until-aborted.ts';

interface Turn {
  reply: Reply;
  feedback: Message;
  tokens: number;
}

/** Leaves room for the framing that a provider adds to each message. */
const USABLE_SHARE = 0.9;
const DROPPED = '[dropped to save room]';

/** A conversation that stays within the model's limit, and counts what it uses. */
export class Chat {
  usage: Usage = NOTHING;
  private turns: Turn[] = [];

  constructor(
    readonly model: ChatModel,
    private readonly signal: AbortSignal,
    private readonly onUsage: (usage: Usage) => void,
  ) {}

  /** Sends `opening`, and as much of what followed it as fits. */
  async ask(opening: string, tools: ToolSpec[]): Promise<Reply> {
    const { label, maxInputTokens } = this.model;
    const fixed = await this.count([opening, tools]);
    const room = maxInputTokens * USABLE_SHARE - fixed;
    if (room < 0) {
      throw new ContextFull(
        `The prompt needs ${fixed} tokens, too many for the ${maxInputTokens} of ${label}. Shorten the goal, or choose a larger model.`,
      );
    }
    await this.shrinkTo(room);

    const history = this.turns.flatMap(({ reply, feedback }): Message[] =>
      // Providers refuse an empty message.
      reply.text || reply.calls.length > 0 ? [{ role: 'assistant', ...reply }, feedback] : [feedback],
    );
    const messages: Message[] = [{ role: 'user', text: opening }, ...history];
    const reply = await this.useModel(() => this.model.send(messages, tools, this.signal));
    const outputTokens = await this.count(reply);
    this.usage = combine(this.usage, { inputTokens: fixed + this.size(), outputTokens, usd: null });
    this.onUsage(this.usage);
    return reply;
  }

  async remember(reply: Reply, feedback: Message): Promise<void> {
    this.turns.push({ reply, feedback, tokens: await this.count([reply, feedback]) });
  }

  forget(): void {
    this.turns = [];
  }

  /** Tool output goes first, from the oldest, since it can be asked for again. Then whole turns go. */
  private async shrinkTo(room: number): Promise<void> {
    const latest = this.turns.at(-1);
    for (const turn of this.turns) if (turn !== latest) await this.dropOutput(turn, room);
    while (this.size() > room && this.turns.length > 1) this.turns.shift();
    if (latest) await this.dropOutput(latest, room);
    if (this.size() > room) this.forget();
  }

  private async dropOutput(turn: Turn, room: number): Promise<void> {
    if (turn.feedback.role !== 'tool') return;
    for (const [index, { callId, text }] of turn.feedback.results.entries()) {
      if (this.size() <= room) return;
      if (text.length <= DROPPED.length) continue;
      turn.feedback.results[index] = { callId, text: DROPPED };
      turn.tokens = await this.count([turn.reply, turn.feedback]);
    }
  }

  private size(): number {
    return this.turns.reduce((sum, { tokens }) => sum + tokens, 0);
  }

  private count(content: object): Promise<number> {
    return this.useModel(() => this.model.countTokens(JSON.stringify(content)));
  }

  private async useModel<T>(action: () => Promise<T>): Promise<T> {
    try {
      return await untilAborted(this.signal, action);
    } catch (error) {
      throw error instanceof ModelError ? error : new ModelError('other', messageOf(error));
    }
  }
}
