// Opens a real VS Code, with Ralph installed in a scratch profile, on a scratch copy of the example.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { execa } from 'execa';
import { findProgram, packageRalph } from '../test/support/editor/install.js';
import { desktopEnv, hasDesktop, makeProfile } from '../test/support/editor/profile.js';
import { killFamily, listProcesses } from '../test/support/editor/processes.js';
import { startServer } from '../test/support/editor/server.js';
import { copyExample } from './example.js';

const HINT = 'Press F1 and choose "Ralph: Run Loop". The agent is a scripted stand-in. Ctrl+C ends it all.';

const interrupted = new Promise((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
});

const profile = await makeProfile();
try {
  const folder = await copyExample(profile.root, profile.env);
  const vsix = await packageRalph(join(profile.root, 'ralph-loop.vsix'));
  const code = await desktopCode();
  await (code ? openDesktop(code, folder, vsix) : serve(folder, vsix));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await profile.remove();
}

/** In a remote or WSL terminal, `code` only forwards to another window, and cannot take a scratch profile. */
async function desktopCode() {
  const code = hasDesktop && findProgram([process.platform === 'win32' ? 'code.cmd' : 'code']);
  if (!code) return undefined;
  const { stdout } = await execa(code, ['--help'], { reject: false, stdin: 'ignore' });
  return stdout.includes('--user-data-dir') ? code : undefined;
}

async function openDesktop(code, folder, vsix) {
  const run = execa({ env: { ...profile.env, ...desktopEnv }, extendEnv: false });
  await run(code, [...profile.args, '--install-extension', vsix]);
  console.log(`Opening VS Code on ${folder}\n${HINT}`);
  const flags = ['--wait', '--new-window', '--disable-workspace-trust', '--use-inmemory-secretstorage'];
  await Promise.race([interrupted, run(code, [...profile.args, ...flags, folder])]);
  // The launcher detaches the editor, which is known by the scratch profile on its command line.
  for (const { pid, command } of listProcesses()) if (command.includes(profile.root)) killFamily(pid);
}

async function serve(folder, vsix) {
  const password = randomBytes(12).toString('hex');
  const server = await startServer(profile, { vsix, password });
  const url = `http://${server.host}/?${new URLSearchParams({ folder })}`;
  console.log(`VS Code is running.\n\n  Open      ${url}\n  Password  ${password}\n\n${HINT}`);
  await Promise.race([interrupted, server.exited]);
  await server.stop();
}
