/** A language model that can call tools. It rejects with a `ModelError` where it knows the cause. */
export interface ChatModel {
  label: string;
  maxInputTokens: number;
  send(messages: Message[], tools: ToolSpec[], signal: AbortSignal): Promise<Reply>;
  countTokens(text: string): Promise<number>;
}

export type Message =
  | { role: 'user'; text: string }
  | ({ role: 'assistant' } & Reply)
  /** Follows an assistant's message, with one result for each of its calls. */
  | { role: 'tool'; results: ToolResult[] };

export interface Reply {
  text: string;
  calls: ToolCall[];
}

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: object;
}

export interface ToolCall {
  id: string;
  name: string;
  input: object;
}

export interface ToolResult {
  callId: string;
  text: string;
}

export class ModelError extends Error {
  constructor(
    readonly kind: 'consent_refused' | 'no_model' | 'quota' | 'other',
    message: string,
  ) {
    super(message);
  }
}
