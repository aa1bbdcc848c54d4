import type { Block } from './blocks.ts';
import { fullName, testKey, testName } from './census.ts';
import { type Complaint, retain, toComplaint } from './complaint.ts';
import { detach } from './lines.ts';
import { addHashes } from './normalise.ts';
import { testStanding } from './reader.ts';
import { MAX_FAILURES } from './types.ts';

export interface FailedTest extends Complaint {
  title: string;
  name: string;
  standing: 'test' | 'counted' | 'uncounted' | 'parent';
  /** Of several mentions of one test, those with the most authority speak for it. */
  authority: number;
  /** Whether every mention might as well be a line of the program under test. */
  informal: boolean;
}

/** Complaints of one tier whose heads differ only in numbers and ids. */
export interface Family {
  count: number;
  members: Complaint[];
  hash: number;
}

const WITH_LINES = 300;
const MAX_FAMILIES = 2000;
/** More members than this are counted and not read, unless they compare values. */
export const FLOOD = 200;

/** Keeps each complaint once, in bounded memory. What does not fit still counts towards `overflow`. */
export class Collection {
  readonly diagnostics: Complaint[] = [];
  readonly families: Record<'exception' | 'warning' | 'hint', Map<number, Family>> = {
    exception: new Map(),
    warning: new Map(),
    hint: new Map(),
  };
  /** The hash and number of the failures past `MAX_FAILURES`. */
  readonly overflow = { hash: 0, count: 0 };
  private readonly mentions = new Map<string, FailedTest[]>();
  private readonly seen = new Set<number>();
  private readonly kept = new Map<string, number>();

  constructor(private readonly folders: string[]) {}

  add(block: Block): void {
    const { tier } = block;
    if (tier === 'exception' || tier === 'warning' || tier === 'hint') return this.addToFamily(block, tier);
    if (tier === 'test' && block.title === undefined) return;
    const shelf = tier === 'test' ? `test ${authorityOf(block)}` : tier;
    if (this.isRepeat(block)) return;
    const count = this.count(shelf);
    if (count > MAX_FAILURES) {
      const hashes = block.lines.map(({ role, exact, shape }) => (role === 'value' ? exact >>> 0 : shape));
      this.overflow.hash = hashes.reduce(addHashes, this.overflow.hash);
      this.overflow.count++;
      return;
    }
    const read = toComplaint(block, this.folders);
    // A new sort of failure is worth showing even after a flood of another.
    const withLines =
      count <= WITH_LINES || (this.count(`sort ${read.sort}`) <= 2 && this.count('late') <= WITH_LINES);
    const complaint = retain(read, withLines);
    if (tier === 'test') this.addTest(block, complaint);
    else this.diagnostics.push(complaint);
  }

  /** One for each test that failed, however often the runner mentioned it. */
  failedTests(stated: number | undefined): FailedTest[] {
    const mentioned = [...this.mentions.values()]
      .flatMap((mentions) => {
        const informal = mentions.every((test) => test.informal);
        return speakFor(mentions).map((test) => (test.informal === informal ? test : { ...test, informal }));
      })
      .sort((a, b) => a.head.index - b.head.index);
    const tests = withoutLookalikes(mentioned, stated, this.diagnostics);
    const parents = new Set(
      tests.flatMap(({ name }) => [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index))),
    );
    return tests.map((test) =>
      !test.detailed && parents.has(test.name) ? { ...test, standing: 'parent' } : test,
    );
  }

  private addTest(block: Block, complaint: Complaint): void {
    const title = detach(fullName(block.title ?? ''));
    const name = detach(testName(block.title ?? ''));
    const standing = block.standing === 'parent' ? 'parent' : testStanding(block);
    const test: FailedTest = {
      ...complaint,
      title,
      name,
      standing,
      authority: authorityOf(block),
      informal: block.head.rule?.informal === true,
    };
    const key = standing === 'test' ? testKey(name) : name;
    const others = this.mentions.get(key);
    if (others) others.push(test);
    else this.mentions.set(key, [test]);
  }

  private addToFamily(block: Block, tier: 'exception' | 'warning' | 'hint'): void {
    const families = this.families[tier];
    const { body } = block.head;
    // Every traceback starts alike.
    const { shape } =
      (body.includes('Traceback') && block.lines.findLast(({ role }) => role === 'exception')) || block.head;
    let family = families.get(shape);
    if (!family) {
      // Among endless variety the latest complaints matter most, so the oldest of the later half gives way.
      if (families.size >= MAX_FAMILIES)
        [...families.keys()]
          .slice(MAX_FAMILIES / 2, -MAX_FAMILIES / 4)
          .forEach((key) => families.delete(key));
      families.set(shape, (family = { count: 0, members: [], hash: 0 }));
    }
    if (++family.count > FLOOD && (family.count > MAX_FAILURES || !family.members[0]?.compares)) return;
    if (this.isRepeat(block)) return;
    const complaint = toComplaint(block, this.folders);
    if (tier === 'warning' || this.isNew(complaint.hash))
      family.hash = addHashes(family.hash, complaint.hash);
    const room =
      family.members.length === 0 || (family.members.length < 40 && this.count(tier) < MAX_FAMILIES);
    if (room) family.members.push(retain(complaint, true));
  }

  private isRepeat({ heading, lines, tier, head }: Block): boolean {
    const isDiagnostic = tier === 'error' || tier === 'finding' || tier === 'warning';
    const own = isDiagnostic
      ? [
          head,
          ...lines.filter(({ role }) => role === 'frame' || role === 'pointer'),
          ...(heading ? [heading] : []),
        ]
      : lines;
    return !this.isNew(own.reduce((hash, line) => (Math.imul(hash, 31) + line.exact) | 0, 1));
  }

  private isNew(hash: number): boolean {
    if (this.seen.has(hash)) return false;
    if (this.seen.size < 4 * MAX_FAILURES) this.seen.add(hash);
    return true;
  }

  private count(shelf: string): number {
    const count = (this.kept.get(shelf) ?? 0) + 1;
    this.kept.set(shelf, count);
    return count;
  }
}

/** A program may print lines that look like failed tests. Then the runner's totals have no room for them. */
function withoutLookalikes(
  tests: FailedTest[],
  stated: number | undefined,
  diagnostics: Complaint[],
): FailedTest[] {
  const detailed = tests.filter((test) => test.detailed || test.standing !== 'test');
  // A compiler's or linter's closing line is not a test either.
  if (stated === undefined)
    return tests.length === 1 && diagnostics.some(({ tier }) => tier === 'error') ? detailed : tests;
  const formal = detailed.filter((test) => !test.informal);
  const covers = (some: FailedTest[]): boolean =>
    some.filter(({ standing }) => standing !== 'uncounted').length >= stated;
  if (stated > 0 && covers(formal)) return formal;
  return covers(detailed) ? detailed : tests;
}

function authorityOf({ head, standing }: Block): number {
  if (standing === 'report') return 2;
  return head.rule?.listing ? 0 : 1;
}

/** Picks the fullest mentions of tests that share a key. A listing has the name that the test has when it passes. */
function speakFor(mentions: FailedTest[]): FailedTest[] {
  if (mentions.length === 1) return mentions;
  const detailed = mentions.filter((test) => test.detailed);
  const pool = detailed.length > 0 ? detailed : mentions;
  const authority = pool.reduce((most, test) => Math.max(most, test.authority), 0);
  const best = distinct(
    pool.filter((test) => test.authority === authority),
    (test) => `${test.detailed ? test.hash : test.name} ${test.place?.line}`,
  );
  const listed = distinct(
    mentions.filter((test) => test.authority === 0),
    (test) => test.name,
  );
  if (listed.length < best.length) return best;
  return listed.map((listing, index) => {
    const test = best[index] ?? listing;
    return {
      ...test,
      name: listing.name,
      title: test.title.length > listing.title.length ? test.title : listing.title,
    };
  });
}

function distinct(tests: FailedTest[], keyOf: (test: FailedTest) => string): FailedTest[] {
  const seen = new Set<string>();
  return tests.filter((test) => !seen.has(keyOf(test)) && seen.add(keyOf(test)));
}
