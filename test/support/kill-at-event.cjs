// Loaded into the CLI with --require. Kills it just before or after one journal write: "7 after".
const { open } = require('node:fs/promises');

const [target, moment] = process.env.KILL_AT_EVENT.split(' ');
let events = 0;

void open(__filename).then((handle) => {
  const prototype = Object.getPrototypeOf(handle);
  const { write } = prototype;
  prototype.write = async function (data, ...rest) {
    const isTarget = data.subarray?.(0, 9).toString() === '{"type":"' && ++events === Number(target);
    if (isTarget && moment === 'before') process.kill(process.pid, 'SIGKILL');
    const result = await write.call(this, data, ...rest);
    if (isTarget) process.kill(process.pid, 'SIGKILL');
    return result;
  };
  return handle.close();
});
