import { createHash } from 'node:crypto';
import { appendFileSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from '../../test/support/environment.js';
import { git, makeFolder, writeFiles } from '../../test/support/files.js';

/** Twenty files to a folder, three folders deep. */
export const pathOf = (index) =>
  `packages/p${Math.floor(index / 1000)}/m${Math.floor(index / 20) % 50}/file${index}.js`;

/**
 * A new folder with `count` source files of about 1 KB. Its `kind` is one of:
 * - `packed`: a repository as after a clone
 * - `real`: the same, but with real source files of their real sizes, taken in turn from `node_modules`
 * - `loose`: a repository as after its first commit
 * - `text=auto`: packed, with line-ending conversion, which applies to one file in ten
 * - `crlf`: the same, but it applies to every file, as in a checkout on Windows
 * - `plain`: no repository
 */
export function makeTree(count, kind = 'packed') {
  const root = makeFolder(
    kind === 'text=auto' || kind === 'crlf' ? { '.gitattributes': '* text=auto\n' } : {},
  );
  const real = kind === 'real' ? realSources() : undefined;
  for (let index = 0; index < count; index++) {
    const isCrlf = kind === 'crlf' || (kind === 'text=auto' && index % 10 === 0);
    const source = real
      ? `// ${index}\n${real[index % real.length]}`
      : sourceOf(index, isCrlf ? '\r\n' : '\n');
    writeFiles(root, { [pathOf(index)]: source });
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

/** Without bundles, which nobody writes by hand. */
function realSources() {
  return readdirSync(join(PROJECT, 'node_modules'), { recursive: true })
    .map((path) => join(PROJECT, 'node_modules', path))
    .filter((file) => /\.[cm]?[jt]s$/.test(file) && statSync(file).isFile() && statSync(file).size < 200_000)
    .map((file) => readFileSync(file, 'utf8'));
}
