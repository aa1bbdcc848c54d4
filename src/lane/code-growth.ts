import { contentOf, isSource } from '../checkpoints/content.ts';
import type { Checkpoints, FileChange } from '../checkpoints/types.ts';
import { toText } from '../verify/files.ts';
import { languageOf } from '../verify/languages.ts';
import { countCodeLines, roughCodeLines } from '../verify/syntax.ts';
import { isTestCode } from '../verify/yardstick/roles.ts';

/** Enough to tell building from churn, without parsing a whole project. */
const MOST_FILES = 50;

/** How many more lines of real code there are after `changes`. Tests, comments and repeated lines are none. */
export async function codeGrowth(checkpoints: Checkpoints, changes: FileChange[]): Promise<number> {
  let growth = 0;
  const code = changes.filter(
    (change) => isSource(change) && languageOf(change.path) && !isTestCode(change.path),
  );
  for (const change of code.slice(0, MOST_FILES)) {
    const [before, after] = await textsOf(checkpoints, change);
    growth += (await countCodeLines(change.path, after!)) - (await countCodeLines(change.path, before!));
  }
  return growth;
}

/** Whether `changes` do more than edit comments. */
export async function changesSubstance(checkpoints: Checkpoints, changes: FileChange[]): Promise<boolean> {
  if (changes.some((change) => isSource(change) && !languageOf(change.path))) return true;
  for (const change of changes.filter(isSource)) {
    const [before, after] = (await textsOf(checkpoints, change)).map((text) =>
      roughCodeLines(text).join('\n'),
    );
    if (before !== after) return true;
  }
  return false;
}

function textsOf(checkpoints: Checkpoints, { before, after }: FileChange): Promise<string[]> {
  return Promise.all(
    [before, after].map(async (blob) => toText((await contentOf(checkpoints, blob)) ?? Buffer.of())),
  );
}
