import { execFileSync } from 'node:child_process';

const LIST_ON_WINDOWS =
  'Get-CimInstance Win32_Process | % { "$($_.ProcessId) $($_.ParentProcessId) $($_.CommandLine)" }';

/** Every process of the machine, as `{ pid, parent, command }`. Synchronous, so that it works on exit. */
export function listProcesses() {
  const [program, ...args] =
    process.platform === 'win32'
      ? ['powershell', '-NoProfile', '-Command', LIST_ON_WINDOWS]
      : ['ps', '-Aww', '-o', 'pid=', '-o', 'ppid=', '-o', 'args='];
  const table = execFileSync(program, args, { encoding: 'utf8', maxBuffer: 1 << 26 });
  return [...table.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }));
}

/** A process and all below it. Found by parentage, because terminals and agents leave their process group. */
export function family(ancestor, all = listProcesses()) {
  const children = all.filter(({ parent }) => parent === ancestor);
  return [...all.filter(({ pid }) => pid === ancestor), ...children.flatMap(({ pid }) => family(pid, all))];
}

export function killFamily(ancestor) {
  for (const { pid } of family(ancestor)) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
}
