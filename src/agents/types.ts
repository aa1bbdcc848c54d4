/** What only the user may choose, never a repository's `ralph.json`. */
export interface AgentPreferences {
  extraArgs: string[];
  bypassPermissions: boolean;
  /** What the user allowed after a denial: `Denial.rule`s, or commands. */
  allow: string[];
}

export interface Usage {
  /** Cached tokens included. */
  inputTokens: number;
  outputTokens: number;
  /** Null when the agent reports none. */
  usd: number | null;
}

/** What an agent needs to continue a conversation without counting its totals twice. */
export interface Conversation {
  id: string;
  totals: Usage;
}

export interface Activity {
  kind: 'say' | 'read' | 'edit' | 'run' | 'tool' | 'notice';
  text: string;
}

export interface Denial {
  /** What the agent tried, for people. */
  action: string;
  /** What to add to `AgentPreferences.allow` to permit it. */
  rule: string;
  /** Whether it was an edit inside the workspace. */
  edit: boolean;
}

export interface AgentError {
  kind: 'usage_limit' | 'overloaded' | 'auth' | 'billing' | 'setup' | 'context_full' | 'crashed' | 'timeout';
  /** The cause and, where a person must act, how. */
  message: string;
  /** When a usage limit lifts, in epoch milliseconds, if the agent said. */
  resetsAt?: number;
}

/** One tool step of an agent that runs inside Ralph, reported before and after its side effect. */
export interface AgentStep {
  id: string;
  phase: 'started' | 'finished';
  action: string;
}

export interface AgentRequest {
  prompt: string;
  root: string;
  /** `text` is a call without tools or edits. */
  mode: 'edit' | 'text';
  /** The checks and the install command, which the agent may run. */
  commands: string[];
  /** The run's logs, which the agent may read but not write. */
  logFolder: string;
  /** More variables for its processes. */
  env?: Record<string, string>;
  preferences: AgentPreferences;
  conversation?: Conversation;
  /** What is left of the run's budget. */
  maxUsd: number;
  maxTokens: number;
  timeoutMs: number;
  signal: AbortSignal;
  onActivity(activity: Activity): void;
  /** Hears what the call has used so far, whenever the agent reports it. */
  onUsage(usage: Usage): void;
  onStep(step: AgentStep): Promise<void>;
}

export interface AgentResult {
  /** The final message alone: no echoed prompt and no tool output. */
  message: string;
  /** Null when the agent reports nothing. */
  usage: Usage | null;
  conversation?: Conversation;
  denials: Denial[];
  /** Absent when the call finished or was cancelled. */
  error?: AgentError;
}

export interface Agent {
  /** Its name for people, such as "Claude Code". */
  label: string;
  /** Whether it has a mode without edits. */
  hasTextMode: boolean;
  /** Things to tell the user once, such as an API key that overrides a login. */
  notices: string[];
  /** Resolves once no process of the call is left. It rejects only for a bug in Ralph. */
  call(request: AgentRequest): Promise<AgentResult>;
}
