import { writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import { tsImport } from 'tsx/esm/api';

/** Each bundle in `dist`, and its source. */
const NODE_BUNDLES = {
  cli: 'src/cli/main.ts',
  extension: 'src/extension.ts',
  'verifier-module': 'src/verify/module-host.ts',
  'guard-worker': 'src/verify/guard/worker-main.ts',
  watchdog: 'src/process/watchdog-main.ts',
};

await build({
  entryPoints: NODE_BUNDLES,
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  minify: true,
  keepNames: true,
  platform: 'node',
  target: 'node20',
  external: ['vscode'],
  // Its default build loads its parts at run time, which a bundle cannot follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  define: { 'import.meta.filename': '__filename' },
  logLevel: 'warning',
});

await build({
  entryPoints: ['src/webview/main.tsx', 'src/webview/main.css'],
  outdir: 'dist/webview',
  bundle: true,
  minify: true,
  target: 'chrome134',
  loader: { '.ttf': 'file' },
  logLevel: 'warning',
});

const { configJsonSchema } = await tsImport('./src/config/json-schema.ts', import.meta.url);
await writeFile('dist/ralph.schema.json', JSON.stringify(configJsonSchema()));
