import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Failure } from '../digest/types.ts';
import { readText } from './files.ts';

const PRINTED_BY_NAME = /_test\.go$|\.(?:java|kt|scala|groovy)$/;
const NOT_SOURCE = /^(?:\..*|node_modules|vendor|target)$/;

/**
 * Go's tests and the JVM's stack traces name a file without its folder. This finds it below `folder`, where the
 * check ran. A failure whose file is not there, or cannot be told from a namesake, is left without one.
 */
export async function locateFailures(failures: Failure[], root: string, folder: string): Promise<Failure[]> {
  const bare = new Set(
    failures.flatMap(({ file }) =>
      file && PRINTED_BY_NAME.test(file) && posix.dirname(file) === folder ? file : [],
    ),
  );
  if (bare.size === 0) return failures;
  const paths = await findNamed(new Set([...bare].map((file) => posix.basename(file))), root, folder);

  return Promise.all(
    failures.map(async (failure) => {
      const { file, line, ...rest } = failure;
      if (!file || !bare.has(file)) return failure;
      const name = posix.basename(file);
      const namesakes = paths.filter((path) => posix.basename(path) === name);
      const [found, rival] = namesakes.length > 1 ? await holdingTest(failure, namesakes, root) : namesakes;
      if (!found || rival) return rest;
      return { ...failure, file: found, message: failure.message.replace(`${name}:${line}: `, '') };
    }),
  );
}

async function findNamed(names: Set<string>, root: string, top: string): Promise<string[]> {
  const found: string[] = [];
  const folders = [top];
  for (const folder of folders) {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
      const path = posix.join(folder, entry.name);
      if (names.has(entry.name)) found.push(path);
      else if (entry.isDirectory() && !NOT_SOURCE.test(entry.name)) folders.push(path);
    }
  }
  return found;
}

/** The files that declare the test, which is "TestSum" of "TestSum/empty", or "adds" of "SumTest.adds()". */
async function holdingTest({ name }: Failure, paths: string[], root: string): Promise<string[]> {
  const test = /(\w+)(?:[/([]|$)/.exec(name)?.[1];
  const holders: string[] = [];
  for (const path of paths) {
    const source = await readText(join(root, path)).catch(() => null);
    if (source?.includes(` ${test}(`)) holders.push(path);
  }
  return holders;
}
