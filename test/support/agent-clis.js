import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { CACHE, installEnv } from './environment.js';
import { writeFiles } from './files.js';
import { startMockModel } from './mock-model.js';

/** The real CLIs: the version tested, a model that each knows, and the settings that point it at `url` alone. */
export const CLIS = {
  claude: {
    package: '@anthropic-ai/claude-code',
    version: '2.1.358',
    model: 'claude-sonnet-4-5',
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy-key',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
    }),
  },
  codex: {
    package: '@openai/codex',
    version: '0.177.4',
    model: 'gpt-5.5',
    env: () => ({ CODEX_API_KEY: 'dummy-key' }),
    files: (url) => ({
      '.codex/config.toml': [
        `openai_base_url = "${url}/v1"`,
        `chatgpt_base_url = "${url}/unused"`,
        'check_for_update_on_startup = false',
        'analytics.enabled = false',
        'feedback.enabled = false',
        'features = { plugins = false, apps = false }',
      ].join('\n'),
    }),
  },
  gemini: {
    package: '@google/gemini-cli',
    version: '0.72.0',
    model: 'gemini-2.5-pro',
    env: (url) => ({
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: 'dummy-key',
      METADATA_SERVER_DETECTION: 'none',
    }),
    files: () => ({
      '.gemini/settings.json': JSON.stringify({
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        security: { auth: { selectedType: 'gemini-api-key' } },
      }),
    }),
  },
  opencode: {
    package: 'opencode-ai',
    version: '1.19.5',
    model: 'anthropic/claude-sonnet-4-5',
    env: (url) => ({
      ANTHROPIC_API_KEY: 'dummy-key',
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        enabled_providers: ['anthropic'],
        provider: { anthropic: { options: { baseURL: `${url}/v1` } } },
      }),
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_SHARE: '1',
    }),
  },
  copilot: {
    package: '@github/copilot',
    version: '1.0.102',
    model: 'gpt-4.1',
    env: (url) => ({
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
      COPILOT_API_URL: url,
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: 'dummy-key',
    }),
  },
};

/** Runs `work({ env, requests })` while a mock model plays `steps`. In `env`, the CLI `name` talks to that model. */
export async function withMockedCli(name, steps, work, options) {
  const { url, requests, close } = await startMockModel(steps, options);
  try {
    return await work({ env: await cliEnv(name, url), requests });
  } finally {
    close();
  }
}

/** A mocha hook that installs a CLI, with time enough for a slow network. */
export const installing = (name) =>
  function () {
    this.timeout(900_000);
    return installCli(name);
  };

/** Installs a CLI into the cache unless it is there, and gives the folder of its program. */
async function installCli(name) {
  const { package: packageName, version } = CLIS[name];
  const folder = await installOnce(join('agents', `${name}-${version}`), [`${packageName}@${version}`]);
  return join(folder, 'node_modules', '.bin');
}

/** Installs npm packages into a folder of the cache. It appears only when it is complete. */
export async function installOnce(name, packages) {
  const folder = join(CACHE, name);
  if (existsSync(folder)) return folder;
  const partial = `${folder}.partial-${process.pid}`;
  writeFiles(partial, { 'package.json': '{}' });
  await promisify(execFile)('npm', ['install', '--no-audit', '--no-fund', ...packages], {
    cwd: partial,
    env: { ...installEnv, npm_config_local_prefix: partial },
    shell: process.platform === 'win32',
  });
  if (existsSync(folder)) rmSync(partial, { recursive: true });
  else renameSync(partial, folder);
  return folder;
}

/** An environment in which `name` is the only agent, has a dummy key, and can reach only the mock model at `url`. */
async function cliEnv(name, url) {
  const bin = await installCli(name);
  // Beside the scratch home, since Codex refuses a home inside TMPDIR.
  const home = mkdtempSync(`${process.env.HOME}-`);
  writeFiles(home, CLIS[name].files?.(url) ?? {});
  return {
    ...process.env,
    ...CLIS[name].env(url),
    PATH: [bin, process.env.PATH].join(delimiter),
    HOME: home,
    USERPROFILE: home,
    DO_NOT_TRACK: '1',
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    NO_PROXY: '127.0.0.1,localhost',
    npm_config_offline: 'true',
  };
}
