import { join } from 'node:path';
import envPaths from 'env-paths';

/** A folder that Ralph works on, and where it keeps its records of it. */
export interface Workspace {
  root: string;
  /** Null for a folder with no repository. */
  gitDir: string | null;
  /** The folder's path within its repository, with a slash at its end. */
  prefix: string;
  /** In the user's state directory, where no search, `sed` or `rm` in the project reaches. */
  records: string;
}

export function stateFolder(): string {
  const { log, data } = envPaths('ralph-loop', { suffix: '' });
  return process.platform === 'linux' ? log : data;
}

/** One for all projects, so that a run knows of those in the folders above and below its own. */
export const locksFolder = (): string => join(stateFolder(), 'locks');
export const projectsFolder = (): string => join(stateFolder(), 'projects');
export const worktreesFolder = (): string => join(stateFolder(), 'worktrees');

type Records = Pick<Workspace, 'records'>;

export const storeFolder = ({ records }: Records): string => join(records, 'store');
export const undoMarker = ({ records }: Records): string => join(records, 'latest-undo');
/** Holds an empty folder, named by its id, for each run whose files are swapped. */
export const swapsFolder = ({ records }: Records): string => join(records, 'swaps');
export const runsFolder = ({ records }: Records): string => join(records, 'runs');
export const runFolder = (at: Records, id: string): string => join(runsFolder(at), id);
export const journalFile = (at: Records, id: string): string => join(runFolder(at, id), 'journal.jsonl');
export const logFolder = (at: Records, id: string): string => join(runFolder(at, id), 'logs');
export const inboxFolder = (at: Records, id: string): string => join(runFolder(at, id), 'inbox');
export const pulseFile = (at: Records, id: string): string => join(runFolder(at, id), 'pulse.json');
