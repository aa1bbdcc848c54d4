import { basename } from 'node:path';
import { RalphError } from '../../errors.ts';

/** The text of a task file, with the means to point into it. Lines count from 1. */
export interface Source {
  text: string;
  /** The offset at which each line starts. */
  starts: number[];
  lineAt(offset: number): number;
  problem(line: number, message: string): RalphError;
}

export function sourceOf(text: string, file: string): Source {
  const starts = [0];
  for (const ending of text.matchAll(/\r\n?|\n/g)) starts.push(ending.index + ending[0].length);
  return {
    text,
    starts,
    lineAt: (offset) => countUpTo(starts, offset),
    problem: (line, message) =>
      new RalphError('tasks', `${basename(file)}:${line}: ${message}`, { file, line }),
  };
}

function countUpTo(ascending: number[], limit: number): number {
  let [low, high] = [1, ascending.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (ascending[middle]! <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
