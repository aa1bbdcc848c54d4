import { stripVTControlCharacters } from 'node:util';

/** A result, for stdout. */
export function print(text: string): void {
  process.stdout.write(`${inert(text)}\n`);
}

/** Progress or a problem, for stderr. */
export function tell(text: string): void {
  process.stderr.write(`${inert(text)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

/** A file's content. A pipe gets it exactly. */
export function printExactly(text: string): void {
  process.stdout.write(process.stdout.isTTY ? inert(text) : text);
}

/** Text from agents, logs and file names must not steer the terminal. */
export function inert(text: string): string {
  return stripVTControlCharacters(text).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f]/g, '');
}
