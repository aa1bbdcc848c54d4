import * as z from 'zod';
import { addFlag, type Field, setFlag } from './record-edits.ts';
import type { Source } from './source.ts';
import type { Document, Entry, Place } from './types.ts';

/** Each list that Ralph reads, and the key that it adds to a task that has none of `FLAGS`. */
const LISTS = { userstories: 'passes', tasks: 'completed' } as const;
const FLAGS = ['passes', 'completed', 'done'] as const;

const scalar = z.union([z.string(), z.number()], 'text').transform((value) => String(value).trim());
const name = scalar.pipe(z.string().min(1, 'filled in'));
const names = z.union([z.array(scalar), scalar], 'text or a list of texts').nullish();
const flag = z.union([z.boolean(), z.stringbool()], 'true or false').nullish();
/** In YAML, a line such as "- Returns: 404" is a mapping. */
const pair = z.record(z.string(), scalar).transform((one) =>
  Object.entries(one)
    .map((kv) => kv.join(': '))
    .join(', '),
);
const prose = z.union([scalar, z.array(z.union([scalar, pair]))], 'text or a list of texts').nullish();

/** Keys are as `plainKey` leaves them. Those of other tools are let through. */
const recordSchema = z.object({
  id: name.nullish(),
  title: name,
  description: prose,
  acceptancecriteria: prose,
  notes: prose,
  priority: z.coerce.number('a number').nullish(),
  dependson: names,
  verify: names,
  passes: flag,
  completed: flag,
  done: flag,
});

/** The entries of `userStories` or `tasks`, in JSON or YAML. */
export function recordEntries({ data, root }: Document, source: Source): Entry[] {
  const [values, fields] = [valuesOf(data), fieldsOf(root, source)];
  const lists = Object.entries(LISTS).filter(
    ([key]) => Array.isArray(values?.[key]) && values[key].length > 0,
  );
  if (lists.length !== 1) {
    const found = lists.length === 0 ? 'found no tasks. Ralph reads' : 'found two lists. Keep only';
    throw source.problem(
      source.lineAt(root.start),
      `${found} a list named "userStories" or "tasks" at the top level.`,
    );
  }
  const [key, flagName] = lists[0]!;
  const list = fields.get(key)?.value ?? root;
  return (values![key] as unknown[]).map((item, index) =>
    entryOf(item, list.children[index] ?? list, flagName, source),
  );
}

function entryOf(item: unknown, place: Place, usualFlag: (typeof FLAGS)[number], source: Source): Entry {
  const [values, fields] = [valuesOf(item), fieldsOf(place, source)];
  const line = source.lineAt(place.start);
  if (values?.title === undefined) throw source.problem(line, 'a task needs a "title".');

  const { data: record, error } = recordSchema.safeParse(values);
  if (error) {
    const { path, message } = error.issues[0]!;
    const field = fields.get(String(path[0]));
    const at = field ? source.lineAt(field.key.start) : line;
    throw source.problem(at, `"${field?.name ?? String(path[0])}" must be ${message}.`);
  }
  const flagName = [usualFlag, ...FLAGS].find((key) => key in values);
  if (!flagName && 'status' in values) {
    throw source.problem(line, `Ralph does not read "status". Give each task "${usualFlag}": true or false.`);
  }

  const description = paragraph(record.description);
  const criteria = paragraph(record.acceptancecriteria);
  const notes = paragraph(record.notes);
  return {
    id: record.id ?? undefined,
    title: record.title.replace(/\s+/g, ' '),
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
      const field = fields.get(flagName ?? usualFlag);
      if (field) return setFlag(field, done, source);
      const title = fields.get('title');
      return title && addFlag(flagName ?? usualFlag, done, { place, title }, source);
    },
  };
}

/** `dependsOn`, `depends_on` and `DependsOn` are one key. */
function plainKey(key: string): string {
  return key.toLowerCase().replace(/[-_ ]/g, '');
}

function valuesOf(data: unknown): Record<string, unknown> | undefined {
  if (typeof data !== 'object' || data === null || Array.isArray(data)) return undefined;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [plainKey(key), value]));
}

function fieldsOf({ children }: Place, source: Source): Map<string, Field> {
  const fields = new Map<string, Field>();
  for (let index = 0; index + 1 < children.length; index += 2) {
    const [key, value] = [children[index]!, children[index + 1]!];
    const name = source.text.slice(key.start, key.end).replace(/^["']|["']$/g, '');
    const plain = plainKey(name);
    if (fields.has(plain) && (plain in recordSchema.shape || plain in LISTS)) {
      throw source.problem(source.lineAt(key.start), `"${name}" is given twice. Keep one.`);
    }
    fields.set(plain, { name, key, value });
  }
  return fields;
}

function listOf(value: string | string[] | null | undefined): string[] {
  return [value ?? []].flat().filter(Boolean);
}

function paragraph(value: string | string[] | null | undefined): string {
  return Array.isArray(value)
    ? listOf(value)
        .map((item) => `- ${item}`)
        .join('\n')
    : (value ?? '');
}
