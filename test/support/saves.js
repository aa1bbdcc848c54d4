import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { reportSave } from '../../src/engine/control.ts';
import { openWorkspace } from '../../src/engine/workspace.ts';
import { writeFiles } from './files.js';

/** Writes a file and tells the live run, as the editor does. */
export async function saveInEditor(root, runId, path, text) {
  const workspace = await openWorkspace(root);
  const before = existsSync(join(root, path)) ? readFileSync(join(root, path)) : null;
  writeFiles(root, { [path]: text });
  await reportSave(workspace, runId, { path, before, after: Buffer.from(text) });
}
