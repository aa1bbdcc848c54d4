// Loaded into the CLI with --require. Kills it just before its Nth change to the disk.
const fs = require('node:fs/promises');

let writes = 0;

for (const name of ['copyFile', 'link', 'rename', 'rm']) {
  const write = fs[name];
  fs[name] = (...args) => {
    if (++writes === Number(process.env.KILL_AT_WRITE)) process.kill(process.pid, 'SIGKILL');
    return write(...args);
  };
}
