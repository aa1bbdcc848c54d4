import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import * as z from 'zod';
import { readLines } from '../lines.ts';
import { Mistake } from './errors.ts';
import { capture, cappedText } from './output.ts';
import { confine } from './paths.ts';
import { defineTool, systemText } from './tool.ts';

const MAX_LINE = 1000;

export const readFile = defineTool({
  name: 'read_file',
  description:
    'Reads a text file or a log. Each line starts with its number and a tab, which are not in the file.',
  kind: 'read',
  input: z.object({ path: systemText, startLine: z.number().optional() }),
  target: ({ path }) => path,
  async run({ path, startLine = 1 }, { request, signal, maxOutput }) {
    const file = await confine(request, path, 'read');
    if (!(await stat(file)).isFile()) throw new Mistake(`${path} is not a file.`);

    const shown: string[] = [];
    let [number, size, resumeAt] = [0, 0, 0];
    await readLines(createReadStream(file, { signal }), MAX_LINE + 1, (lines) => {
      for (const line of lines) {
        if (++number < startLine || resumeAt) continue;
        const text = `${number}\t${cutLine(line)}`;
        size += text.length + 1;
        if (size > maxOutput && shown.length > 0) resumeAt = number;
        else shown.push(text);
      }
    });
    if (resumeAt) shown.push(`[cut: the file has ${number} lines. Go on with startLine ${resumeAt}.]`);
    return shown.join('\n') || `[nothing to show: the file has ${number} lines]`;
  },
});

export const listFolder = defineTool({
  name: 'list_folder',
  description: 'Lists a folder. The default is the workspace.',
  kind: 'read',
  input: z.object({ path: systemText.optional() }),
  target: ({ path }) => path || '.',
  async run({ path = '.' }, { request, maxOutput }) {
    const entries = await readdir(await confine(request, path, 'read'), { withFileTypes: true });
    const listing = cappedText(maxOutput);
    listing.add(
      entries
        .map((entry) => entry.name + (entry.isDirectory() ? '/' : ''))
        .sort()
        .join('\n'),
    );
    return listing.text() || '[empty]';
  },
});

/** Git does the work: it knows what is ignored, follows no link, and a slow pattern cannot freeze the editor. */
export const search = defineTool({
  name: 'search',
  description: 'Finds lines that match a POSIX extended regular expression. Results are relative to path.',
  kind: 'read',
  input: z.object({
    pattern: systemText.min(1),
    path: systemText
      .optional()
      .describe('A file or folder. The default is the workspace without ignored files.'),
  }),
  target: ({ pattern, path }) => `${pattern} in ${path || '.'}`,
  async run({ pattern, path = '.' }, place) {
    const start = await confine(place.request, path, 'read');
    const isFolder = (await stat(start)).isDirectory();
    const isRoot = start === (await confine(place.request, '.', 'read'));
    const args = [
      ...'-c core.quotePath=false grep --no-index --no-color --no-full-name -n -I -E'.split(' '),
      ...(isRoot ? ['--exclude-standard'] : []),
      '-e',
      pattern,
      '--',
      ...(isFolder ? ['.', ':(exclude,glob)**/node_modules/**'] : [`:(literal)${basename(start)}`]),
    ];
    const { exitCode, output, error } = await capture(
      {
        command: { file: 'git', args },
        cwd: isFolder ? start : dirname(start),
        env: { GIT_DIR: undefined, GIT_WORK_TREE: undefined },
      },
      place,
    );
    if (exitCode !== 0 && exitCode !== 1) throw new Mistake(output || (error ?? 'The search was ended.'));
    return output || '[no matches]';
  },
});

function cutLine(line: string): string {
  const text =
    line.length > MAX_LINE ? `${line.slice(0, MAX_LINE).replace(/\p{Cs}$/u, '')} [line cut]` : line;
  return text.replace(/^\uFEFF|\r$/g, '');
}
