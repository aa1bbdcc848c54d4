import { createHash } from 'node:crypto';
import type { Background } from './background.ts';
import { type Line, soundsAlarming } from './classify.ts';
import { type Family, FLOOD } from './collection.ts';
import type { Complaint } from './complaint.ts';
import { type Findings, isSolid } from './findings.ts';
import { WELL_KNOWN } from './formats/environment.ts';
import { addHashes, hashOf, normalise } from './normalise.ts';
import type { FailureKind } from './types.ts';

export interface SignatureInput {
  findings: Findings;
  background: Background;
  kind: FailureKind;
  folders: string[];
  /** Of the failures that were too many to keep. */
  overflow: number;
  statedFailures: number | undefined;
}

/** The same for the same failures in any order, whenever and wherever they ran. Empty if the log gives nothing. */
export function signatureOf({
  findings,
  background,
  kind,
  folders,
  overflow,
  statedFailures,
}: SignatureInput): string {
  const { tests, diagnostics, explained, suspects, routine, warnings, oddities, tail } = findings;
  const hashLines = (lines: Line[]): number[] => [
    ...new Set(lines.filter((line) => !isEcho(line)).map(({ body }) => hashOf(normalise(body, folders)))),
  ];
  const failures = [...tests, ...diagnostics];
  const hashes = failures.map(({ hash }) => hash);
  const distinctive = (complaints: Complaint[]): Line[] =>
    complaints
      .flatMap((complaint) => complaint.distinctive)
      .filter((line) => background.isRare(line, tests.length));
  if (tests.every(({ picks }) => picks.length > 0)) hashes.push(...hashLines(distinctive(tests)));

  // A build repeats only the warnings of the files that it compiles again, so those count for linters alone.
  if (kind === 'lint') hashes.push(...warnings.map(hashFamily));
  // A runner may report an error that belongs to no test.
  if (explained)
    hashes.push(
      ...suspects
        .filter(({ count, members: [first] }) => count === 1 && first?.tier === 'exception' && first.place)
        .map(hashFamily),
    );
  if (kind === 'timeout') {
    hashes.push(...tail.slice(-2).map(({ shape }) => shape));
  } else if (!explained) {
    const solid = suspects.filter(({ members }) => members.some(isSolid));
    const lone = suspects.filter((family) => family.count <= 3 && !solid.includes(family));
    hashes.push(...(solid.length > 0 ? [...solid, ...lone] : [...suspects, ...routine]).map(hashFamily));
    const members = suspects.flatMap((family) => family.members);
    const lastSolid = members
      .filter(({ tier, compares, place }) => compares || (tier === 'exception' && place))
      .reduce((last, { head }) => Math.max(last, head.index), -1);
    const telling = (line: Line): boolean =>
      line.index > lastSolid && (line.role !== 'log' || soundsAlarming(line.body));

    hashes.push(
      ...hashLines([...(tests.length > 0 ? [] : oddities.filter(telling)), ...distinctive(members)]),
    );
    if (hashes.length === 0) hashes.push(...warnings.map(hashFamily));
    if (hashes.length === 0)
      hashes.push(
        ...hashLines(
          tail.filter(({ role }) => role !== 'ending' && role !== 'border' && role !== 'passed').slice(-3),
        ),
      );
  }
  if (hashes.length === 0) return '';
  const sum = hashes.reduce(addHashes, overflow);
  return createHash('sha256').update(`${sum} ${statedFailures}`).digest('hex').slice(0, 16);
}

/** npm, yarn and make start by echoing the command. A check that adds nothing to that has printed nothing. */
function isEcho({ index, body, role }: Line): boolean {
  const [program = ''] = body.split(' ', 1);
  return (
    index < 4 &&
    (role === 'text' || role === 'heading') &&
    (/^(?:[>$]|\.\/\S+\.(?:sh|py)|sh|bash|test|grep|diff|cmp)$/.test(program) || WELL_KNOWN.has(program))
  );
}

function hashFamily({ count, hash, members: [first] }: Family): number {
  if (count <= FLOOD || !first || first.compares) return hash;
  return first.head.shape + (first.tier === 'warning' ? count : 0);
}
