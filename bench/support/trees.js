import { createHash } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { git, makeFolder, writeFiles } from '../../test/support/files.js';

/** Twenty files to a folder, three folders deep. */
export const pathOf = (index) =>
  `packages/p${Math.floor(index / 1000)}/m${Math.floor(index / 20) % 50}/file${index}.js`;

/**
 * A new folder with `count` source files of about 1 KB. Its `kind` is one of:
 * - `packed`: a repository as after a clone
 * - `loose`: a repository as after its first commit
 * - `text=auto`: packed, with line-ending conversion, which applies to one file in ten
 * - `crlf`: the same, but it applies to every file, as in a checkout on Windows
 * - `plain`: no repository
 */
export function makeTree(count, kind = 'packed') {
  const root = makeFolder(
    kind === 'text=auto' || kind === 'crlf' ? { '.gitattributes': '* text=auto\n' } : {},
  );
  for (let index = 0; index < count; index++) {
    const isCrlf = kind === 'crlf' || (kind === 'text=auto' && index % 10 === 0);
    writeFiles(root, { [pathOf(index)]: sourceOf(index, isCrlf ? '\r\n' : '\n') });
  }
  if (kind === 'plain') return root;

  git(root, 'init', '-q', '-b', 'main');
  git(root, 'config', 'user.name', 'Bench');
  git(root, 'config', 'user.email', 'bench@example.com');
  git(root, 'config', 'gc.auto', '0');
  git(root, 'add', '.');
  git(root, 'commit', '-q', '-m', 'Start');
  if (kind !== 'loose') git(root, 'repack', '-adq', '--window=0');
  return root;
}

let edits = 0;

/** Appends a new line to `howMany` files, spread over a tree of `count`. */
export function editFiles(root, count, howMany) {
  for (let done = 0; done < howMany; done++) {
    appendFileSync(join(root, pathOf((++edits * 7919) % count)), `// edit ${edits}\n`);
  }
}

function sourceOf(index, newline) {
  const digits = createHash('sha512').update(String(index)).digest('hex');
  return digits
    .match(/.{8}/g)
    .map((word, line) => `export const value${line} = (input) => lookUp(input, '${word}');${newline}`)
    .join('');
}
