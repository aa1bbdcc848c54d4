import { show } from './activity.ts';
import { type Failure, kindOf } from './failures.ts';
import { commandDenial, isEditable, toolDenial } from './permissions.ts';
import type { ToolUse } from './tools.ts';
import type { AgentError, AgentRequest, AgentResult, Denial, Usage } from './types.ts';
import { combine, NOTHING, share } from './usage.ts';

const MAX_MESSAGE = 1024 * 1024;
const MAX_DENIALS = 50;
const MAX_REMEMBERED_TOOLS = 200;

/** What is known of one call so far. Adapters write to it as events arrive. */
export class Transcript {
  /** What the agent has said since it last used a tool. */
  message = '';
  usage: Usage | null = null;
  sessionId: string | undefined;
  readonly denials: Denial[] = [];
  /** Whether it has given its result, good or bad. */
  done = false;
  failure: Failure | undefined;
  /** What it is retrying, until it next gets somewhere. */
  retrying: Failure | undefined;
  /** Whether it is retrying something that only a person or a long wait can cure. */
  hopeless = false;
  /** Once Ralph is stopping it, its last words count for usage and denials, but are no result. */
  closed = false;
  /** The totals of the conversation that this call continues. */
  earlier: Usage | undefined;
  private pieces = '';
  private readonly tools = new Map<string, ToolUse>();

  constructor(private readonly request: AgentRequest) {
    this.earlier = request.conversation?.totals;
  }

  say(text: string): void {
    this.goOn(text);
    show(this.request, 'say', text);
  }

  /** For an agent that streams its words. They are shown together, once it turns to something else. */
  sayPiece(text: string): void {
    this.pieces += text;
    if (this.pieces.length > 2 * MAX_MESSAGE) this.pieces = this.pieces.slice(-MAX_MESSAGE);
  }

  /** With an `id`, the use can be looked up when its result arrives. */
  use(tool: ToolUse, id?: string): void {
    const { kind, name, target } = tool;
    this.sayPieces();
    this.goOn('');
    if (id !== undefined) this.tools.set(id, tool);
    if (this.tools.size > MAX_REMEMBERED_TOOLS) this.tools.delete(this.tools.keys().next().value!);
    show(this.request, kind, kind === 'tool' || !target ? `${name} ${target}` : target);
  }

  /** Records that a use, or the one with this id, was refused. Unless it was a command, `rule` says what would allow it. */
  deny(use: ToolUse | string, rule: (tool: ToolUse) => string): void {
    const tool = typeof use === 'string' ? this.tools.get(use) : use;
    if (!tool) return;
    const edit = tool.kind === 'edit' && isEditable(this.request, tool.target);
    const action = `${tool.name} ${tool.target}`.trim();
    this.addDenial(tool.kind === 'run' ? commandDenial(tool.target) : toolDenial(action, rule(tool), edit));
  }

  addDenial(denial: Denial): void {
    if (this.denials.length >= MAX_DENIALS || this.denials.some(({ action }) => action === denial.action))
      return;
    this.denials.push(denial);
    this.notice(`Denied: ${denial.action}`);
  }

  notice(text: string): void {
    show(this.request, 'notice', text);
  }

  spend(usage: Usage): void {
    this.report(combine(this.usage, usage));
  }

  /** For an agent that reports on the whole conversation, earlier calls included. */
  total(totals: Usage): void {
    this.report(share(totals, this.earlier));
  }

  /** All that this call has used so far. */
  report(usage: Usage): void {
    this.usage = usage;
    this.request.onUsage(usage);
  }

  retry(failure: Failure): void {
    this.retrying = failure;
    const kind = kindOf(failure);
    if (kind === 'auth' || kind === 'billing' || kind === 'usage_limit') this.hopeless = true;
    else this.notice(`Retrying: ${failure.text}`);
  }

  finish(failure?: Failure): void {
    this.sayPieces();
    if (this.closed) return;
    this.done = true;
    this.failure = failure;
    this.retrying = undefined;
  }

  get overBudget(): boolean {
    return (this.usage?.usd ?? 0) > this.request.maxUsd;
  }

  result(error: AgentError | undefined): AgentResult {
    const { usage, sessionId, denials, earlier } = this;
    return {
      // What it said on the way is not a final message.
      message: this.done && !error ? this.message : '',
      usage,
      denials,
      ...(sessionId && { conversation: { id: sessionId, totals: combine(usage, earlier ?? NOTHING) } }),
      ...(error && { error }),
    };
  }

  private sayPieces(): void {
    if (this.pieces) this.say(this.pieces);
    this.pieces = '';
  }

  private goOn(message: string): void {
    if (this.closed) return;
    this.message = message;
    this.done = false;
    this.failure = undefined;
    if (!this.hopeless) this.retrying = undefined;
  }
}
