import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs/promises';
import { dirname } from 'node:path';
import * as z from 'zod';
import { ignoreMissing } from '../../errors.ts';
import { writeWhole } from '../../write-whole.ts';
import { Mistake } from './errors.ts';
import { confine } from './paths.ts';
import { defineTool, systemText } from './tool.ts';

const MAX_MEGABYTES = 5;
const BOM = '\uFEFF';

export const editFile = defineTool({
  name: 'edit_file',
  description: 'Replaces oldText, which must occur exactly once in the file, with newText.',
  kind: 'edit',
  input: z.object({ path: systemText, oldText: z.string().min(1), newText: z.string() }),
  target: ({ path }) => path,
  async run({ path, oldText, newText }, { request }) {
    const file = await confine(request, path, 'write');
    const text = await readText(file);
    const [plain, sought] = [withEndings(text, '\n'), withEndings(oldText, '\n')];
    const at = plain.indexOf(sought);
    if (at < 0) throw new Mistake(`oldText is not in ${path}. Read the file, and copy the text exactly.`);
    if (plain.includes(sought, at + 1))
      throw new Mistake(`oldText is in ${path} more than once. Give more of it.`);

    const [start, end] = [offsetIn(text, at), offsetIn(text, at + sought.length)];
    const replacement = withEndings(newText, endingNear(text, start));
    await writeWhole(file, text.slice(0, start) + replacement + text.slice(end), { flush: true });
    return 'Edited.';
  },
});

export const writeFile = defineTool({
  name: 'write_file',
  description: 'Creates a file, with its folders, or replaces all of its content.',
  kind: 'edit',
  input: z.object({ path: systemText, content: z.string() }),
  target: ({ path }) => path,
  async run({ path, content }, { request }) {
    const file = await confine(request, path, 'write');
    if (await fs.lstat(file).catch(ignoreMissing)) {
      const old = await readText(file);
      const bom = old.startsWith(BOM) && !content.startsWith(BOM) ? BOM : '';
      await writeWhole(file, bom + withEndings(content, endingNear(old, 0)), { flush: true });
      return 'Replaced.';
    }
    await fs.mkdir(dirname(file), { recursive: true });
    await fs.writeFile(file, content, { flag: 'wx' });
    return 'Created.';
  },
});

export const renameFile = defineTool({
  name: 'rename_file',
  description: 'Moves a file or folder to a path that is free.',
  kind: 'edit',
  input: z.object({ from: systemText, to: systemText }),
  target: ({ from, to }) => `${from} → ${to}`,
  async run({ from, to }, { request }) {
    const [source, target] = [await confine(request, from, 'unlink'), await confine(request, to, 'unlink')];
    const [moving, existing] = [await fs.lstat(source), await fs.lstat(target).catch(ignoreMissing)];
    // Where letter case does not count, a change of case finds the file itself.
    if (existing && existing.ino !== moving.ino) throw new Mistake(`${to} already exists.`);
    await fs.mkdir(dirname(target), { recursive: true });
    await fs.rename(source, target);
    return 'Renamed.';
  },
});

export const deleteFile = defineTool({
  name: 'delete_file',
  description: 'Deletes one file or empty folder.',
  kind: 'edit',
  input: z.object({ path: systemText }),
  target: ({ path }) => `${path} (delete)`,
  async run({ path }, { request }) {
    const file = await confine(request, path, 'unlink');
    await ((await fs.lstat(file)).isDirectory() ? fs.rmdir(file) : fs.unlink(file));
    return 'Deleted.';
  },
});

/** With its BOM. Any other encoding would be damaged by writing it back. */
async function readText(file: string): Promise<string> {
  const info = await fs.stat(file);
  if (!info.isFile()) throw new Mistake('That is not a file.');
  if (info.size > MAX_MEGABYTES << 20) throw new Mistake(`Files over ${MAX_MEGABYTES} MB cannot be edited.`);
  const bytes = await fs.readFile(file);
  if (!isUtf8(bytes)) throw new Mistake('Only UTF-8 text can be edited.');
  return bytes.toString();
}

function withEndings(text: string, ending: string): string {
  return text.replace(/\r?\n/g, ending);
}

/** That of the line at `offset`, since a file may mix them. */
function endingNear(text: string, offset: number): string {
  const next = text.indexOf('\n', offset);
  return text[(next < 0 ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
}

/** Turns an offset that counts each line ending as one character into an offset in `text`. */
function offsetIn(text: string, plainOffset: number): number {
  let offset = plainOffset;
  for (let at = text.indexOf('\r\n'); at >= 0 && at < offset; at = text.indexOf('\r\n', at + 2)) offset++;
  return offset;
}
