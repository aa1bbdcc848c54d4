import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { ignoreMissing, messageOf, RalphError } from '../../errors.ts';
import { oneAtATime } from '../../one-at-a-time.ts';
import { writeWhole } from '../../write-whole.ts';
import { type IdentifiedEntry, identify } from './ids.ts';
import { parseJson } from './json.ts';
import { markdownEntries } from './markdown.ts';
import { inWorkOrder } from './order.ts';
import { recordEntries } from './records.ts';
import { type Source, sourceOf } from './source.ts';
import type { Entry, Task } from './types.ts';
import { parseYaml } from './yaml.ts';

export type { Task };

const MAX_MEGABYTES = 2;
const MAX_TASKS = 5000;

/** The tasks of a prd.json, a JSON or YAML list, or a Markdown checklist, in the order in which to take them. */
export async function readTasks(file: string): Promise<Task[]> {
  return parseTasks(await readExactly(file), file);
}

export function parseTasks(text: string, fileName: string): Task[] {
  const { source, entries } = parse(text, fileName);
  return inWorkOrder(entries, source);
}

const inTurn = oneAtATime();

/** Ticks or unticks a task in the file as it is now, and changes no other byte. */
export function setTaskDone(file: string, id: string, done: boolean): Promise<void> {
  // One at a time, or the second would write over the first.
  return inTurn(async () => {
    const text = await readExactly(file);
    const marked = withMark(text, file, id, done);
    if (marked === text) return;
    await writeWhole(file, marked, { flush: true }).catch((error) => {
      throw new RalphError('tasks', `${basename(file)} cannot be written: ${messageOf(error)}`, {
        file,
        line: 1,
      });
    });
  });
}

/** The text of a task file, with one task ticked or unticked. */
export function withMark(text: string, file: string, id: string, done: boolean): string {
  const { source, entries } = parse(text, file);
  const entry = entries.find((one) => one.id === id);
  if (!entry) throw source.problem(1, `the task "${id}" is no longer in the list.`);
  if (entry.done === done) return text;

  const edit = entry.mark(done);
  const offset = text.length - source.text.length;
  const marked = edit && text.slice(0, offset + edit.start) + edit.text + text.slice(offset + edit.end);
  // Through a YAML anchor, one value can belong to several tasks.
  const isAsMeant = (now: Entry, index: number): boolean =>
    now.done === (entries[index] === entry ? done : entries[index]?.done);
  if (!marked || !parse(marked, file).entries.every(isAsMeant)) {
    throw source.problem(
      entry.line,
      'this task cannot be ticked on its own. Write it out without YAML anchors.',
    );
  }
  return marked;
}

function parse(text: string, file: string): { source: Source; entries: IdentifiedEntry[] } {
  const source = sourceOf(text.replace(/^\uFEFF/, ''), file);
  const entries: Entry[] = [];
  for (const entry of entriesOf(source, file)) {
    if (entries.push(entry) > MAX_TASKS)
      throw source.problem(entry.line, `the list is over the limit of ${MAX_TASKS} tasks.`);
  }
  if (entries.length === 0)
    throw source.problem(1, 'found no tasks. Write each as a checkbox: "- [ ] Title".');
  return { source, entries: identify(entries, source) };
}

function entriesOf(source: Source, file: string): Iterable<Entry> {
  if (/\.jsonc?$/i.test(file)) return recordEntries(parseJson(source), source);
  if (/\.ya?ml$/i.test(file)) return recordEntries(parseYaml(source), source);
  return markdownEntries(source);
}

/** With its BOM and line endings, so that it can be written back. */
async function readExactly(file: string): Promise<string> {
  const refuse = (why: string): RalphError =>
    new RalphError('tasks', `${basename(file)} ${why}`, { file, line: 1 });
  const info = await stat(file).catch(ignoreMissing);
  if (!info?.isFile()) throw new RalphError('tasks', `There is no task file ${file}.`);
  if (info.size > MAX_MEGABYTES << 20) throw refuse(`is over the limit of ${MAX_MEGABYTES} MB.`);
  const bytes = await readFile(file).catch((error) => {
    throw refuse(`cannot be read: ${messageOf(error)}`);
  });
  if (!isUtf8(bytes)) throw refuse('is not UTF-8 text. Save it as UTF-8.');
  return bytes.toString();
}
