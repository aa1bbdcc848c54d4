import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { codeServerCommand } from './install.js';
import { family, killFamily } from './processes.js';

const FLAGS = [
  '--bind-addr=127.0.0.1:0',
  '--disable-telemetry',
  '--disable-update-check',
  '--disable-proxy',
  '--disable-getting-started-override',
];

/** Starts code-server on loopback. Without a `password` anyone on this machine can use it, which suits tests only. */
export async function startServer(profile, { vsix, password, workspaceTrust = false } = {}) {
  const [node, ...args] = [...(await codeServerCommand()), ...profile.args];
  const env = { ...profile.env, EXTENSIONS_GALLERY: '{}', ...(password && { PASSWORD: password }) };
  if (vsix) await execa(node, [...args, '--install-extension', vsix], { env, extendEnv: false });

  args.push(...FLAGS, `--auth=${password ? 'password' : 'none'}`);
  if (!workspaceTrust) args.push('--disable-workspace-trust');
  const server = spawn(node, args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(server, 'exit');
  const killAll = () => killFamily(server.pid);
  process.once('exit', killAll);
  void exited.then(() => process.off('exit', killAll));

  const extensionHostPids = () =>
    family(server.pid)
      .filter(({ command }) => command.includes('--type=extensionHost'))
      .map(({ pid }) => pid);
  return {
    host: await listeningAddress(server),
    exited,
    extensionHostPids,
    /** The server would keep them for hours, in case their windows come back. */
    killExtensionHosts: () => extensionHostPids().forEach(killFamily),
    async stop() {
      if (server.exitCode === null && server.signalCode === null) killAll();
      await exited;
    },
  };
}

function listeningAddress(server) {
  let recent = '';
  return new Promise((resolve, reject) => {
    server.once('exit', () => reject(new Error(`code-server ended before it listened:\n${recent}`)));
    for (const input of [server.stdout, server.stderr]) {
      createInterface({ input }).on('line', (line) => {
        recent = `${recent}${line}\n`.slice(-4000);
        const match = /HTTP server listening on http:\/\/([\d.:]+)/.exec(line);
        if (match) resolve(match[1]);
      });
    }
  });
}
