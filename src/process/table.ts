import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { listFromProc, readFromProc } from './table-linux.ts';
import type { ProcessRow, Search } from './types.ts';

const run = promisify(execFile);
const OPTIONS = { maxBuffer: 1 << 28, windowsHide: true };

/** The living processes. `search` lets a platform leave out those that cannot matter. */
export function listProcesses(search: Search): Promise<ProcessRow[]> {
  if (process.platform === 'linux') return listFromProc(search);
  return process.platform === 'win32' ? listFromWindows('') : listFromPs(['-A', '-E'], search.tag);
}

/** When the process with this id started, or undefined if there is none. */
export async function startTimeOf(pid: number): Promise<number | undefined> {
  if (process.platform === 'linux') return (await readFromProc(pid))?.startTime;
  const rows = await (process.platform === 'win32'
    ? listFromWindows(`-Filter 'ProcessId=${pid}'`)
    : listFromPs(['-p', String(pid)]));
  return rows[0]?.startTime;
}

async function listFromPs(selection: string[], tag?: string): Promise<ProcessRow[]> {
  const { stdout } = await run(
    '/bin/ps',
    [...selection, '-ww', '-o', 'pid=,ppid=,pgid=,state=,lstart=,command='],
    {
      ...OPTIONS,
      env: { LC_ALL: 'C', TZ: 'UTC' },
    },
  ).catch((error: { code: unknown; stdout: string }) => {
    // Exit code 1 means that nothing matched.
    if (error.code !== 1) throw error;
    return error;
  });
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(.{24})(.*)$/gm)].map(
    ([, pid, parent, group, started, commandAndEnvironment]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      startTime: Date.parse(`${started} UTC`),
      tagged: tag !== undefined && commandAndEnvironment!.includes(tag),
    }),
  );
}

/** Windows shows no environments and has no groups, but a process keeps its parent's id after that parent ends. */
async function listFromWindows(filter: string): Promise<ProcessRow[]> {
  const script = `Get-CimInstance Win32_Process ${filter} | Where-Object CreationDate | ForEach-Object {
    '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds() }`;
  const { stdout } = await run(
    'powershell.exe',
    ['-NoProfile', '-NonInteractive', '-Command', script],
    OPTIONS,
  );
  return [...stdout.matchAll(/^(\d+) (\d+) (\d+)/gm)].map(([, pid, parent, started]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(pid),
    startTime: Number(started),
    tagged: false,
  }));
}
