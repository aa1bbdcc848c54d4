const { readdirSync, rmSync } = require('node:fs');
const { createServer } = require('node:net');

const TICK_MS = 4;

require('node:v8').setFlagsFromString('--expose-gc');
const collectGarbage = require('node:vm').runInNewContext('gc');

/** Answers each connection with the host's state, and the longest block since the last one. */
exports.activate = () => {
  let [last, blockMs] = [clocks(), 0];
  setInterval(() => {
    const now = clocks();
    // Time in which another process had the core is no block.
    blockMs = Math.max(blockMs, Math.min(now.wall - last.wall - TICK_MS, now.cpu - last.cpu));
    last = now;
  }, TICK_MS);

  rmSync(process.env.PROBE_SOCKET, { force: true });
  createServer((socket) => {
    collectGarbage();
    const { heapUsed, external } = process.memoryUsage();
    const handles = readdirSync('/dev/fd').length + process.getActiveResourcesInfo().length;
    socket.end(JSON.stringify({ pid: process.pid, blockMs, memoryMb: (heapUsed + external) / 1e6, handles }));
    [last, blockMs] = [clocks(), 0];
  }).listen(process.env.PROBE_SOCKET);
};

function clocks() {
  const { user, system } = process.cpuUsage();
  return { wall: performance.now(), cpu: (user + system) / 1000 };
}
