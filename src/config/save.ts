import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { applyEdits, type JSONPath, modify } from 'jsonc-parser';
import { findConfigFile, parseConfig } from './load.ts';

/** Sets values in `ralph.json`, keeping its comments and layout. An undefined value removes its key. */
export async function saveConfig(root: string, values: [JSONPath, unknown][]): Promise<string> {
  const existing = await findConfigFile(root);
  const file = existing ?? join(root, 'ralph.json');
  const original = existing ? await readFile(existing, 'utf8') : '{}\n';
  const bom = original.startsWith('\uFEFF') ? '\uFEFF' : '';
  const formattingOptions = {
    insertSpaces: !/^\t/m.test(original),
    tabSize: /^ +/m.exec(original)?.[0].length ?? 2,
  };

  const text = values.reduce(
    (soFar, [path, value]) => applyEdits(soFar, modify(soFar, path, value, { formattingOptions })),
    original.slice(bom.length),
  );
  parseConfig(text, file);
  await writeFile(file, bom + text);
  return file;
}
