import { agentLabel } from '../agents/registry.ts';
import type { Verifier } from '../config/schema.ts';
import { maskCommand } from '../logs/mask.ts';
import type { Spent } from '../run/budget.ts';
import type { RunPlan } from '../run/plan.ts';
import { plural } from '../text.ts';
import { formatDuration, formatTokens, formatUsd, joinFacts } from './format.ts';

/** "3 attempts · 2 min · $0.42 · 31K tokens". A cost that is not known is never shown as zero. */
export function describeSpent({ attempts, ms, usd, tokens, unpricedTokens }: Spent): string {
  const cost =
    usd === null ? attempts > 0 && 'cost unknown' : (unpricedTokens > 0 ? 'at least ' : '') + formatUsd(usd);
  return joinFacts([
    plural(attempts, 'attempt'),
    formatDuration(ms),
    cost,
    tokens > 0 && formatTokens(tokens),
  ]);
}

/** What a plan will run, as label and value. */
export function describePlan({ agents, criteria, budget }: RunPlan): [string, string][] {
  const named = agents.map(
    (agent) => agentLabel(agent) + ('model' in agent && agent.model ? ` (${agent.model})` : ''),
  );
  const rows: [string, string][] = [
    ['Agent', named.join(', then ')],
    ['Checks', criteria.verifiers.map(describeVerifier).join(', ')],
    [
      'Install',
      criteria.install ? `${maskCommand(criteria.install)}, when dependencies change or are missing` : '',
    ],
    [
      'Budget',
      joinFacts([
        plural(budget.attempts, 'attempt'),
        formatDuration(budget.minutes * 60_000),
        formatUsd(budget.usd),
      ]),
    ],
  ];
  return rows.filter(([, value]) => value);
}

export function describeVerifier(verifier: Verifier): string {
  if ('run' in verifier) return maskCommand(verifier.run);
  if ('file' in verifier) return verifier.name ?? verifier.file;
  if ('module' in verifier) return verifier.name ?? verifier.module;
  if ('http' in verifier) return verifier.name ?? new URL(verifier.http).host;
  return verifier.name ?? ('judge' in verifier ? 'a judge' : 'the final message');
}
