import * as z from 'zod';
import { addFlag, type Field, setFlag } from './record-edits.ts';
import type { Source } from './source.ts';
import type { Document, Entry, Place } from './types.ts';

/** Each list that Ralph reads, and the key that it adds to a task that has none of `FLAGS`. */
const LISTS = { userstories: 'passes', tasks: 'completed' } as const;
const FLAGS = ['passes', 'completed', 'done'] as const;

const TEXTS = 'text or a list of texts';
const scalar = z.union([z.string(), z.number()], 'text');
const texts = z.union([z.array(scalar), scalar], TEXTS).nullish();
const flag = z.union([z.boolean(), z.stringbool()], 'true or false').nullish();
/** In YAML, a line such as "- Returns: 404" is a mapping. */
const points = z.array(z.union([scalar, z.record(z.string(), scalar)]));
const prose = z.union([z.string(), points, z.number()], TEXTS).nullish();

/** Keys are as `plainKey` leaves them. Those of other tools are let through. */
const recordSchema = z.object({
  id: scalar.nullish(),
  title: scalar.nullish(),
  description: prose,
  acceptancecriteria: z.union([points, scalar], TEXTS).nullish(),
  notes: prose,
  priority: z.coerce.number('a number').nullish(),
  dependson: texts,
  verify: texts,
  passes: flag,
  completed: flag,
  done: flag,
});

/** The entries of `userStories` or `tasks`, in JSON or YAML. */
export function* recordEntries({ data, root }: Document, source: Source): Generator<Entry> {
  const values = valuesOf(data);
  const lists = Object.entries(LISTS).filter(([key]) => Array.isArray(values[key]) && values[key].length > 0);
  if (lists.length !== 1) {
    const found = lists.length === 0 ? 'found no tasks. Ralph reads' : 'found two lists. Keep only';
    throw source.problem(
      source.lineAt(root.start),
      `${found} a list named "userStories" or "tasks" at the top level.`,
    );
  }
  const [key, flagName] = lists[0]!;
  refuseRepeatedKeys(root, source);
  const list = fieldOf(root, key, source)?.value ?? root;
  for (const [index, item] of (values[key] as unknown[]).entries()) {
    yield entryOf(item, list.children[index] ?? list, flagName, source);
  }
}

function entryOf(item: unknown, place: Place, usualFlag: (typeof FLAGS)[number], source: Source): Entry {
  const values = valuesOf(item);
  if (place.children.length > 2 * Object.keys(values).length) refuseRepeatedKeys(place, source);
  const line = source.lineAt(place.start);
  const { data: record, error } = recordSchema.safeParse(values);
  if (error) {
    const { path, message } = error.issues[0]!;
    const field = fieldOf(place, String(path[0]), source);
    const at = field ? source.lineAt(field.key.start) : line;
    throw source.problem(at, `"${field?.name ?? String(path[0])}" must be ${message}.`);
  }
  const title = textOf(record.title).replace(/\s+/g, ' ');
  if (!title) throw source.problem(line, 'a task needs a "title".');
  const flagName = [usualFlag, ...FLAGS].find((key) => key in values);
  if (!flagName && 'status' in values) {
    throw source.problem(line, `Ralph does not read "status". Give each task "${usualFlag}": true or false.`);
  }

  const description = paragraph(record.description);
  const criteria = paragraph(record.acceptancecriteria);
  const notes = paragraph(record.notes);
  return {
    id: textOf(record.id) || undefined,
    title,
    details: [description, criteria && `Acceptance criteria:\n${criteria}`, notes && `Notes:\n${notes}`]
      .filter(Boolean)
      .join('\n\n'),
    done: record[flagName ?? usualFlag] ?? false,
    optional: false,
    blocked: false,
    dependsOn: listOf(record.dependson),
    checks: listOf(record.verify),
    line,
    priority: record.priority ?? undefined,
    context: description,
    mark(done) {
      const field = fieldOf(place, flagName ?? usualFlag, source);
      if (field) return setFlag(field, done, source);
      const titleField = fieldOf(place, 'title', source);
      return titleField && addFlag(flagName ?? usualFlag, done, { place, title: titleField }, source);
    },
  };
}

/** `dependsOn`, `depends_on` and `DependsOn` are one key. */
function plainKey(key: string): string {
  return key.toLowerCase().replace(/[-_ ]/g, '');
}

function valuesOf(data: unknown): Record<string, unknown> {
  const values: Record<string, unknown> = {};
  if (typeof data !== 'object' || data === null) return values;
  for (const key of Object.keys(data)) values[plainKey(key)] = data[key as keyof typeof data];
  return values;
}

function fieldsOf({ children }: Place, source: Source): Field[] {
  return children.flatMap((key, index) => {
    const value = index % 2 === 0 && children[index + 1];
    return value
      ? { name: source.text.slice(key.start, key.end).replace(/^["']|["']$/g, ''), key, value }
      : [];
  });
}

function fieldOf(place: Place, key: string, source: Source): Field | undefined {
  return fieldsOf(place, source).find(({ name }) => plainKey(name) === key);
}

/** The last would win, and silently drop a list of tasks or checks. */
function refuseRepeatedKeys(place: Place, source: Source): void {
  const seen = new Set<string>();
  for (const { name, key } of fieldsOf(place, source)) {
    const plain = plainKey(name);
    if (seen.has(plain))
      throw source.problem(source.lineAt(key.start), `"${name}" is given twice. Keep one.`);
    if (plain in recordSchema.shape || plain in LISTS) seen.add(plain);
  }
}

function textOf(value: z.output<typeof points>[number] | null | undefined): string {
  if (typeof value !== 'object' || value === null) return String(value ?? '').trim();
  return Object.entries(value)
    .map((pair) => pair.join(': '))
    .join(', ');
}

function listOf(value: z.output<typeof prose>): string[] {
  return (Array.isArray(value) ? value : [value]).map(textOf).filter(Boolean);
}

function paragraph(value: z.output<typeof prose>): string {
  return Array.isArray(value)
    ? listOf(value)
        .map((item) => `- ${item}`)
        .join('\n')
    : textOf(value);
}
