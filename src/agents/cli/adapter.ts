import * as z from 'zod';
import type { Provider } from '../failures.ts';
import type { Permissions } from '../permissions.ts';
import type { AgentRequest } from '../types.ts';
import type { Transcript } from '../transcript.ts';

/** All that differs between agent CLIs that take a prompt on stdin and print one JSON event per line. */
export interface CliAdapter extends Provider {
  npmPackage: string;
  /** Environment variables that take the place of the user's login. */
  keyVariables: string[];
  /** It cannot be given leave to read a folder without leave to write there, so it reads copies of the logs. */
  readsLogCopies?: boolean;
  /** It reports what it has spent when interrupted, but not when terminated. */
  interruptFirst?: boolean;
  launch(call: Call): Launch;
  /** Gives the readers for one call's output. */
  listen(transcript: Transcript, call: Call): Listener;
}

export interface Call {
  request: AgentRequest;
  model: string | undefined;
  permissions: Permissions;
  /** An empty folder that lasts as long as the call. */
  scratch: string;
  /** Where the prompt says that the logs are. */
  logs: string;
}

export interface Launch {
  /** With the user's extra arguments in their place. */
  args: string[];
  env?: Record<string, string | undefined>;
  /** Files to write first, by path. */
  files?: Record<string, string>;
  /** When it has to differ from the request's. */
  prompt?: string;
}

export interface Listener {
  event(json: unknown): void;
  stderr?(line: string): void;
  /** After the process has ended. */
  end?(exitCode: number | null): void | Promise<void>;
}

/** A count that an agent may leave out. */
export const count = z.number().nonnegative().catch(0);

/** `[name, value]` if there is a value. */
export function option(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [name, value];
}
