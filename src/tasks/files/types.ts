export interface Task {
  /** As given in the file, or derived from the title. */
  id: string;
  title: string;
  /** Everything else that the file says about it, as text for the goal. */
  details: string;
  done: boolean;
  /** It is in a section that does not hold up the end. */
  optional: boolean;
  /** It is marked `[!]`: it waits for a person. */
  blocked: boolean;
  /** Ids. */
  dependsOn: string[];
  /** Commands that verify this task alone. */
  checks: string[];
  line: number;
}

/** Replaces the characters from `start` up to `end`. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** A task as it is written. `dependsOn` may still hold titles. */
export interface Entry extends Omit<Task, 'id'> {
  id?: string;
  priority?: number;
  /** What tells it from another entry with the same title. */
  context: string;
  /** The smallest edit that ticks or unticks it. Undefined where its own text has no place for one. */
  mark(done: boolean): Edit | undefined;
}

/** A JSON or YAML file: its data, and where each part of it is written. */
export interface Document {
  data: unknown;
  root: Place;
}

/** A scalar's range includes its quotes, and is empty when the value is left out. */
export interface Place {
  start: number;
  end: number;
  /** A list's items, or a mapping's keys and values in turn. */
  children: Place[];
  /** Whether its children are between brackets and separated by commas. */
  flow?: boolean;
}
