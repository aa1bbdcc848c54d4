import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import type { Digest } from '../digest/types.ts';
import type { Verdict } from './types.ts';

const names = z.array(z.string());
const detailsSchema = z.object({
  failureIds: names,
  testNames: z.object({ passed: names, failed: names, skipped: names }),
  allTestsNamed: z.boolean(),
  summary: z.string(),
});

/** The part of a command's result that is too long for the journal. It is kept next to the log. */
export type Details = z.output<typeof detailsSchema>;

export async function saveDetails(logFolder: string, log: string, digest: Digest): Promise<void> {
  const { failureIds, testNames, allTestsNamed, summary } = digest;
  const details: Details = { failureIds, testNames, allTestsNamed, summary };
  await writeFile(detailsFile(logFolder, log), JSON.stringify(details));
}

/** Where no details were kept, or they are lost, the verdict's own failures stand in. */
export async function loadDetails(logFolder: string, verdict: Verdict): Promise<Details> {
  const stored =
    verdict.log &&
    (await readFile(detailsFile(logFolder, verdict.log), 'utf8')
      .then((text) => detailsSchema.parse(JSON.parse(text)))
      .catch(() => undefined));
  const failureIds = verdict.failures.map(({ id }) => id);
  const testNames = { passed: [], failed: [], skipped: [] };
  return stored || { failureIds, testNames, allTestsNamed: false, summary: verdict.feedback };
}

function detailsFile(logFolder: string, log: string): string {
  return join(logFolder, `${log}.json`);
}
