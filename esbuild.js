import { copyFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { build, transform } from 'esbuild';
import { tsImport } from 'tsx/esm/api';

/** Each bundle in `dist`, and its source. */
const NODE_BUNDLES = {
  cli: 'src/cli/main.ts',
  'verifier-module': 'src/verify/module-host.ts',
  watchdog: 'src/process/watchdog-main.ts',
};

const FOR_NODE = {
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  minify: true,
  keepNames: true,
  platform: 'node',
  target: 'node20',
  // Its default build loads its parts at run time, which a bundle cannot follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  define: { 'import.meta.filename': '__filename' },
  logLevel: 'warning',
};

await build({
  ...FOR_NODE,
  entryPoints: NODE_BUNDLES,
});

// The extension loads in parts. esbuild splits only ES modules, and editors load CommonJS faster and more
// surely, so each part is converted.
const { outputFiles: parts } = await build({
  ...FOR_NODE,
  entryPoints: ['src/extension.ts'],
  external: ['vscode'],
  format: 'esm',
  splitting: true,
  chunkNames: 'editor/[name]-[hash]',
  plugins: [{ name: 'name-exports', setup: nameExports }],
  write: false,
});
await rm('dist/editor', { recursive: true, force: true });
await mkdir('dist/editor');
for (const { path, text } of parts) {
  const { code } = await transform(text, {
    format: 'cjs',
    minify: true,
    supported: { 'dynamic-import': false },
  });
  await writeFile(path, code);
}

await build({
  entryPoints: ['src/webview/main.tsx', 'src/webview/main.css'],
  outdir: 'dist/webview',
  bundle: true,
  minify: true,
  target: 'chrome134',
  loader: { '.ttf': 'file' },
  logLevel: 'warning',
});

// tree-sitter finds its WebAssembly beside its script, so neither is bundled.
const { GRAMMARS } = await tsImport('./src/verify/grammars.ts', import.meta.url);
const syntax = 'node_modules/@vscode/tree-sitter-wasm';
await mkdir('dist/syntax', { recursive: true });
await copyFile(`${syntax}/LICENSE`, 'dist/syntax/LICENSE');
await copyFile(`${syntax}/wasm/tree-sitter.js`, 'dist/syntax/tree-sitter.cjs');
for (const name of ['tree-sitter', ...Object.keys(GRAMMARS).map((grammar) => `tree-sitter-${grammar}`)])
  await copyFile(`${syntax}/wasm/${name}.wasm`, `dist/syntax/${name}.wasm`);

const { configJsonSchema } = await tsImport('./src/config/json-schema.ts', import.meta.url);
await writeFile('dist/ralph.schema.json', JSON.stringify(configJsonSchema()));

/** Split off by itself, a CommonJS package has only a default export, and `(await import('ajv')).Ajv` is undefined. */
function nameExports(bundler) {
  bundler.onResolve({ filter: /^[\w@][^:]*$/ }, ({ path, kind }) =>
    kind === 'dynamic-import' ? { path, namespace: 'named' } : undefined,
  );
  bundler.onLoad({ filter: /^/, namespace: 'named' }, ({ path }) => {
    const names = Object.keys(createRequire(import.meta.url)(path));
    return { contents: `export { ${names.join()} } from '${path}';`, resolveDir: '.' };
  });
}
