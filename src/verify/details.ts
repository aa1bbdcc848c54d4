import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import type { Digest } from '../digest/types.ts';
import { PRIVATE_FILE } from '../write-whole.ts';
import type { Verdict } from './types.ts';

const SUCCESS =
  /\b(?:ok|pass(?:ed|es|ing)?|success\w*|all (?:good|green))\b|100%|^(?:\.+\r?\n|[}\]]|<\/\w+>\s*)$/im;

const names = z.array(z.string());
const detailsSchema = z.object({
  failureIds: names,
  testNames: z.object({ passed: names, failed: names, skipped: names }),
  allTestsNamed: z.boolean(),
  summary: z.string(),
  /** Whether its last lines speak of success, counted or not. */
  endsWell: z.boolean(),
});

/** The part of a command's result that is too long for the journal. It is kept next to the log. */
export type Details = z.output<typeof detailsSchema>;

/** One verification is compared with the last and with the baseline, several times over. */
const recent = new Map<string, Details>();
const MOST_RECENT = 8;

/** `ending` is the last of the command's output. */
export async function saveDetails(
  logFolder: string,
  log: string,
  digest: Digest,
  ending: string,
): Promise<void> {
  const { failureIds, testNames, allTestsNamed, summary } = digest;
  const details: Details = {
    failureIds,
    testNames,
    allTestsNamed,
    summary,
    endsWell: SUCCESS.test(stripVTControlCharacters(ending)),
  };
  remember(detailsFile(logFolder, log), details);
  await writeFile(detailsFile(logFolder, log), JSON.stringify(details), PRIVATE_FILE);
}

/** Where no details were kept, or they are lost, the verdict's own failures stand in. */
export async function loadDetails(logFolder: string, verdict: Verdict): Promise<Details> {
  const file = verdict.log && detailsFile(logFolder, verdict.log);
  const stored =
    file &&
    (recent.get(file) ??
      (await readFile(file, 'utf8')
        .then((text) => detailsSchema.parse(JSON.parse(text)))
        .catch(() => undefined)));
  if (stored) remember(file, stored);
  const failureIds = verdict.failures.map(({ id }) => id);
  const testNames = { passed: [], failed: [], skipped: [] };
  return (
    stored || { failureIds, testNames, allTestsNamed: false, summary: verdict.feedback, endsWell: false }
  );
}

function remember(file: string, details: Details): void {
  recent.delete(file);
  recent.set(file, details);
  if (recent.size > MOST_RECENT) recent.delete(recent.keys().next().value!);
}

function detailsFile(logFolder: string, log: string): string {
  return join(logFolder, `${log}.json`);
}
