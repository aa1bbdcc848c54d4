/** A place in a run. Every tree row is one, so every command takes one. */
export interface Selection {
  runId: string;
  /** The state of the run that a button was offered for. */
  revision?: number;
  /** 0 is the baseline, and absent is the whole run. */
  attempt?: number;
  /** Set for the checks that ran again after `attempt`, on files that were reverted or edited since. */
  recheck?: boolean;
  /** A changed file, relative to the folder in which the agent works. */
  path?: string;
  /** The key of an item that waits for sign-off. */
  item?: string;
  /** A verdict's name. */
  verdict?: string;
}
