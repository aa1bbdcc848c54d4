/** All that passes between the extension host and the page. Every string is plain text, already worded. */

export type Tone = 'passed' | 'failed' | 'warning' | 'running' | 'neutral';

/** What a page shows, and is opened on again after a reload. */
export interface Place {
  runId: string;
  attempt?: number;
}

interface PageHeader {
  place: Place;
  title: string;
  tone: Tone;
  status: string;
  /** Why the run ended or waits, or what was wrong with the attempt. */
  remarks: string[];
  actions: { title: string; icon: string; detail?: string }[];
}

export interface RunPage extends PageHeader {
  kind: 'run';
  bars: Bar[];
  meters: Meter[];
  tasks: { title: string; status: string; tone: Tone; attempt?: number }[];
  /** The agent's log, while it works. */
  activity: string | null;
  handover: Section[];
  notes: string[];
  plan: [label: string, value: string][];
}

export interface Bar {
  attempt: number;
  /** Null until it is verified. */
  failures: number | null;
  tone: Tone;
  label: string;
  best: boolean;
}

export interface Meter {
  label: string;
  text: string;
  /** From 0 to 1. Null when what was used is not known. */
  share: number | null;
}

export interface Section {
  title: string;
  items: string[];
}

export interface AttemptPage extends PageHeader {
  kind: 'attempt';
  runTitle: string;
  lastAttempt: number;
  facts: string;
  checks: Checks[];
  /** Null for the baseline. */
  agent: { working: boolean; activity: string; prompt: string } | null;
}

/** One verification. */
export interface Checks {
  title: string;
  recheck: boolean;
  moves: { label: string; names: string; tone: Tone }[];
  verdicts: VerdictView[];
}

export interface VerdictView {
  name: string;
  tone: Tone;
  summary: string;
  /** The compacted log, with its colour codes. */
  lines: string[];
  gaps: Gap[];
  log?: string;
}

export interface Stretch {
  startByte: number;
  endByte: number;
}

/** Lines of the full log that would stand before the line `before` of the compacted one. */
export interface Gap extends Stretch {
  before: number;
  lines: number;
}

/** The most that one `Excerpt` holds. */
export const LOG_PAGE = { lines: 200, bytes: 64 * 1024 };

export interface Excerpt extends Stretch {
  lines: { text: string; startByte: number }[];
}

export interface FileLocation {
  path: string;
  line: number;
  column?: number;
}

export type Page = RunPage | AttemptPage | { kind: 'missing'; place: Place };

/** What the page may ask of the host, and the answers. A `log` is a name that the page was given. */
export interface Api {
  ready(params: object): void;
  go(params: { attempt?: number }): void;
  act(params: { title: string }): void;
  copyHandover(params: object): void;
  openFile(params: FileLocation): void;
  openLog(params: { log: string; line?: number }): void;
  /** One page from the start or the end of a stretch. */
  read(params: Stretch & { log: string; from: 'start' | 'end' }): Excerpt;
  /** The last page, or null if the log has not grown. */
  tail(params: { log: string; knownBytes?: number }): Excerpt | null;
  text(params: { log: string }): string;
  search(params: { log: string; query: string }): {
    lines: { text: string; number: number }[];
    more: boolean;
  };
}

export type Params<Method extends keyof Api> = Parameters<Api[Method]>[0];

export interface Request {
  id: number;
  place: Place | undefined;
  method: keyof Api;
  params: unknown;
}

export type HostMessage =
  | { type: 'page'; page: Page }
  | { type: 'reveal'; verdict: string; recheck: boolean }
  | { type: 'answer'; id: number; result?: unknown; error?: string };

export const isSamePlace = (a?: Place, b?: Place): boolean =>
  a?.runId === b?.runId && a?.attempt === b?.attempt;
