import picomatch from 'picomatch';

/** As in .gitignore: a folder covers what is in it, a name without a slash holds anywhere, and `!` makes an exception. */
export function globMatcher(globs: string[]): (path: string) => boolean {
  const ignore = globs.filter((glob) => glob.startsWith('!')).flatMap((glob) => expand(glob.slice(1)));
  const matches = picomatch(globs.filter((glob) => !glob.startsWith('!')).flatMap(expand), {
    dot: true,
    ignore,
  });
  return (path) => matches(path);
}

function expand(glob: string): string[] {
  const slashed = glob.replaceAll('\\', '/').replace(/\/$/, '');
  const pattern = slashed.includes('/') ? slashed.replace(/^\.?\//, '') : `**/${slashed}`;
  return [pattern, `${pattern}/**`].filter(Boolean);
}
