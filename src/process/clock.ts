const HEARTBEAT_MS = 250;
/** A longer gap between heartbeats means that Ralph was not running: the machine slept, or it was suspended. */
const LONGEST_GAP_MS = 1000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

let awake = 0;
let lastBeat: number | undefined;

/** Milliseconds on a monotonic clock that stands still during sleep. Only differences have meaning. */
export function awakeMs(): number {
  const now = performance.now();
  if (lastBeat === undefined) setInterval(awakeMs, HEARTBEAT_MS).unref();
  else awake += Math.min(now - lastBeat, LONGEST_GAP_MS);
  lastBeat = now;
  return awake;
}

/** `setTimeout` on the awake clock. Returns the function that cancels it. */
export function awakeTimeout(ms: number, callback: () => void): () => void {
  const deadline = awakeMs() + ms;
  let timer = schedule(ms);
  return () => clearTimeout(timer);

  function schedule(delay: number): NodeJS.Timeout {
    return setTimeout(check, Math.min(Math.max(delay, 0), LONGEST_TIMER_MS));
  }

  function check(): void {
    const left = deadline - awakeMs();
    if (left > 0) timer = schedule(left);
    else callback();
  }
}
