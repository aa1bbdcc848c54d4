import { mkdir, mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { CACHE, installEnv, PROJECT } from '../environment.js';
import { launchBrowser } from './browser.js';
import { desktopEnv, hasDesktop, makeProfile } from './profile.js';
import { startServer } from './server.js';

const RELEASES = 'https://update.code.visualstudio.com/api/releases/stable';
/** An extension host that crashes never reports. */
const SUITE_TIMEOUT = 10 * 60_000;

/**
 * Runs every file of `suite` as one mocha suite inside the extension host, with the built extension loaded and
 * `folder` open. Prints a line for each test, and rejects unless all pass. Other options go to `makeProfile`.
 *
 * It uses desktop VS Code where there is a screen and a way to download it, and code-server otherwise.
 * RALPH_TEST_EDITOR=desktop or RALPH_TEST_EDITOR=code-server chooses.
 */
export async function runHostSuite({
  folder,
  suite = join(PROJECT, 'test/editor/host'),
  extension = PROJECT,
  ...profileOptions
}) {
  const runner = await chooseRunner();
  // VS Code gives a module the API of the extension whose folder holds it.
  await mkdir(join(extension, 'node_modules/.cache'), { recursive: true });
  const scratch = await mkdtemp(join(extension, 'node_modules/.cache/host-suite-'));
  const profile = await makeProfile(profileOptions);
  try {
    const [bundle, report] = [join(scratch, 'suite.cjs'), join(scratch, 'report.json')];
    await bundleSuite(suite, bundle, report);
    await runner({ folder, extension, bundle, profile });
    return judge(JSON.parse(await readFile(report, 'utf8')));
  } finally {
    await Promise.all([rm(scratch, { recursive: true }), profile.remove()]);
  }
}

async function chooseRunner() {
  const runners = { desktop: runOnDesktop, 'code-server': runOnCodeServer };
  const name =
    installEnv.RALPH_TEST_EDITOR || (hasDesktop && (await canDownload()) ? 'desktop' : 'code-server');
  if (!runners[name]) throw new Error(`RALPH_TEST_EDITOR is "${name}". It can be desktop or code-server.`);
  return runners[name];
}

function canDownload() {
  return fetch(RELEASES, { signal: AbortSignal.timeout(5000) }).then(
    (response) => response.ok,
    () => false,
  );
}

async function runOnDesktop({ folder, extension, bundle, profile }) {
  await runTests({
    cachePath: join(CACHE, 'vscode'),
    extensionDevelopmentPath: extension,
    extensionTestsPath: bundle,
    extensionTestsEnv: { ...profile.env, ...desktopEnv },
    launchArgs: [folder, ...profile.args, '--use-inmemory-secretstorage'],
  });
}

async function runOnCodeServer({ folder, extension, bundle, profile }) {
  const server = await startServer(profile);
  let browser;
  try {
    browser = await launchBrowser();
    const page = await browser.context.newPage();
    const log = [];
    await page.addInitScript('window.codeAutomationExit = (code) => { window.suiteExit = { code }; };');
    await page.exposeFunction('codeAutomationLog', (_level, args) => log.push(args.join(' ')));
    const remote = (path) => `vscode-remote://${server.host}${path}`;
    const payload = JSON.stringify([
      ['extensionDevelopmentPath', remote(extension)],
      ['extensionTestsPath', remote(bundle)],
    ]);
    await page.goto(`http://${server.host}/?${new URLSearchParams({ folder, payload })}`);
    await page.waitForFunction('window.suiteExit', undefined, { timeout: SUITE_TIMEOUT, polling: 100 });
    if ((await page.evaluate('window.suiteExit.code')) !== 0)
      throw new Error(`The suite did not run:\n${log.join('\n')}`);
  } finally {
    await browser?.close();
    await server.stop();
  }
}

async function bundleSuite(suite, outfile, report) {
  const files = (await readdir(suite)).filter((name) => name.endsWith('.js')).sort();
  const imports = files.map((name) => `await import(${JSON.stringify(join(suite, name))});`).join('\n');
  await build({
    stdin: {
      contents: `
        import { runMocha } from './in-host.js';
        export const run = () => runMocha(async () => { ${imports} }, ${JSON.stringify(report)});`,
      resolveDir: join(PROJECT, 'test/support/editor'),
    },
    outfile,
    bundle: true,
    platform: 'node',
    external: ['vscode', 'mocha'],
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    plugins: [keepImportMeta],
    logLevel: 'error',
  });
}

/** Lets a bundled file find what lies beside its source. */
const keepImportMeta = {
  name: 'keep-import-meta',
  setup(bundler) {
    bundler.onLoad({ filter: /\.[jt]s$/ }, async ({ path }) => {
      const meta = { url: pathToFileURL(path).href, filename: path, dirname: dirname(path) };
      const source = await readFile(path, 'utf8');
      return {
        contents: source.replace(/import\.meta\.(url|filename|dirname)/g, (_, key) =>
          JSON.stringify(meta[key]),
        ),
        loader: 'default',
      };
    });
  },
};

function judge(results) {
  for (const { title, error } of results) console.log(`      ${error ? '✗' : '✔'} ${title}`);
  const failures = results.filter(({ error }) => error).map(({ title, error }) => `${title}\n${error}`);
  if (failures.length > 0) throw new Error(`Failed in the extension host:\n\n${failures.join('\n\n')}`);
  if (results.length === 0) throw new Error('No test ran in the extension host.');
  return results;
}
