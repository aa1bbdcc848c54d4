/** "48 s", "3 min 5 s", "2 h 10 min". */
export function formatDuration(ms: number): string {
  const seconds = Math.round(Math.max(ms, 0) / 1000);
  if (ms < 950) return `${(Math.max(ms, 0) / 1000).toFixed(1)} s`;
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min${seconds % 60 ? ` ${seconds % 60} s` : ''}`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`;
}

export function formatUsd(usd: number): string {
  return usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`;
}

/** Slow to make, and needed for every attempt of a long run. */
let compact: Intl.NumberFormat | undefined;

export function formatTokens(tokens: number): string {
  compact ??= new Intl.NumberFormat('en', { notation: 'compact' });
  return `${compact.format(tokens)} tokens`;
}

export function joinFacts(facts: (string | false | null | undefined)[]): string {
  return facts.filter(Boolean).join(' · ');
}
