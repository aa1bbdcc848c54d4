export type ErrorCode =
  | 'usage'
  | 'config'
  | 'no_folder'
  | 'no_git'
  | 'no_agent'
  | 'no_checks'
  | 'no_run'
  | 'locked'
  | 'journal'
  | 'checkpoint'
  | 'tasks'
  | 'worktree';

/** A problem that the user can fix. Its message names the cause and is shown as it is. */
export class RalphError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    /** Where to look, when the cause is in one of the user's files. */
    readonly place?: { file: string; line: number },
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether the operating system refused something, which is for the user to mend and no bug. */
export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && 'syscall' in error;
}

/** For `.catch()` on a file operation: a missing file gives `undefined`, any other failure is thrown. */
export function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error;
}
