import { plain } from './activity.ts';
import { resetTimeIn } from './reset-time.ts';
import type { AgentError } from './types.ts';

/** What an agent itself said about going wrong. Never a tool's output or the model's prose. */
export interface Failure {
  text: string;
  /** The HTTP status from its provider. */
  status?: number | null;
  /** Where a structured event leaves no doubt. */
  kind?: AgentError['kind'];
  resetsAt?: number;
}

export interface Provider {
  label: string;
  /** How to sign in, as a sentence. */
  signIn: string;
}

const MAX_TEXT = 2000;
const SOON_MS = 60_000;

/** The first that matches decides, so narrow wordings come before the broad ones that they contain. */
const WORDINGS: [AgentError['kind'], RegExp][] = [
  ['overloaded', /not your usage limit/i],
  ['billing', /spend(ing)? limit|monthly usage limit|credit balance|out of credits|payment required/i],
  ['billing', /insufficient[_ ](quota|balance|credits|funds)|^quota exceeded\./im],
  ['usage_limit', /hit your [\w -]{0,30}limit|usage ?limit|(hour|session|weekly|daily) limit reached/i],
  ['usage_limit', /TerminalQuotaError|(reached|exhausted) your daily|out of extra usage/i],
  ['context_full', /(prompt|input) is too long|context[_ ](window|length)|ContextOverflow/i],
  ['context_full', /exceeds the maximum number of tokens/i],
  ['auth', /not logged in|token (has expired|has been revoked|could not be refreshed)|please run \/login/i],
  [
    'auth',
    /(invalid|incorrect) (x-)?api[ _-]key|api key (is missing|not valid)|must specify the \w+_API_KEY/i,
  ],
  ['auth', /authentication[_ ](failed|required)|failed to authenticate|no authentication information/i],
  ['auth', /IneligibleTier|set an auth method|ProviderAuthError/i],
  [
    'setup',
    /(unknown|unexpected|unrecognized) (option|argument|flag)|invalid values?\b|argument .{1,80} is invalid/i,
  ],
  ['setup', /model.{0,80}(not found|not exist|not supported)|ModelNotFound|cannot be used with root/i],
  ['overloaded', /overloaded|at capacity|no capacity|high demand|rate.?limit|too many requests/i],
  [
    'overloaded',
    /request timed out|stream disconnected|fetch failed|(unable to|cannot) connect|connection (error|refused)/i,
  ],
];
const STATUS_IN_TEXT = /(?:status:?|API Error:|HTTP) ([45]\d\d)\b/i;

export function kindOf({ text, status, kind }: Failure): AgentError['kind'] | undefined {
  if (kind) return kind;
  const start = text.slice(0, MAX_TEXT);
  const worded = WORDINGS.find(([, wording]) => wording.test(start))?.[0];
  return worded ?? kindOfStatus(status ?? Number(STATUS_IN_TEXT.exec(start)?.[1]));
}

export function classify(failure: Failure, { label, signIn }: Provider, now = Date.now()): AgentError {
  const kind = kindOf(failure) ?? 'crashed';
  const text = plain(failure.text, MAX_TEXT);
  const message = `${label}: ${text}${kind === 'auth' ? `\n${signIn}` : ''}`;
  const stated = kind === 'usage_limit' ? (failure.resetsAt ?? resetTimeIn(text, now)) : undefined;
  if (stated === undefined) return { kind, message };
  return { kind, message, resetsAt: stated > now ? stated : now + SOON_MS };
}

function kindOfStatus(status: number): AgentError['kind'] | undefined {
  if (status === 401 || status === 403) return 'auth';
  if (status === 402) return 'billing';
  if (status === 404) return 'setup';
  if (status === 413) return 'context_full';
  return status === 408 || status === 429 || status >= 500 ? 'overloaded' : undefined;
}
