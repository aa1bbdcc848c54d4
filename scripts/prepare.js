// Builds after `npm install` in a clone, and when npm installs Ralph from a git URL.
import { execSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

// For a git URL, npm prepares a temporary clone with an inner install. That inherits --global, and so
// installs no build tools and leaves a link to the clone where the real package is about to go.
const {
  _PACOTE_NO_PREPARE_: fromGit,
  npm_config_global: global,
  npm_config_global_prefix: prefix,
} = process.env;
if (fromGit && global && !existsSync('node_modules')) {
  execSync('npm ci --global=false --prefix=. --include=dev --ignore-scripts', { stdio: 'inherit' });
  const installed = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'ralph-loop');
  if (lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink()) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}

await import('../esbuild.js');
