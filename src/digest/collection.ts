import type { Block } from './blocks.ts';
import { keep } from './classify.ts';
import { type Complaint, retain, toComplaint } from './complaint.ts';
import { authorityOf, type FailedTest, Mentions } from './mentions.ts';
import { addHashes } from './normalise.ts';
import { MAX_FAILURES } from './types.ts';

/** Complaints of one tier whose heads differ only in numbers and ids. */
export interface Family {
  count: number;
  members: Complaint[];
  hash: number;
  /** Amid endless variety most families are dropped again, so reading the first member is put off. */
  unread?: Block;
}

type LesserTier = 'exception' | 'warning' | 'hint';

const WITH_LINES = 300;
const ROOM_FOR_LINES = 2_000_000;
const MAX_FAMILIES = 2000;
/** More members than this are counted and not read, unless they compare values. */
export const FLOOD = 200;

/** Keeps each complaint once, in bounded memory. What does not fit still counts towards `overflow`. */
export class Collection {
  readonly diagnostics: Complaint[] = [];
  private readonly byShape: Record<LesserTier, Map<number, Family>> = {
    exception: new Map(),
    warning: new Map(),
    hint: new Map(),
  };
  /** The hash and number of the failures past `MAX_FAILURES`. */
  readonly overflow = { hash: 0, count: 0 };
  private readonly mentions = new Mentions();
  private characters = 0;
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
    const complaint = withLines ? this.withLines(read) : retain(read, 'none');
    if (tier === 'test') this.mentions.add(block, complaint);
    else this.diagnostics.push(complaint);
  }

  families(tier: LesserTier): Family[] {
    const families = [...this.byShape[tier].values()];
    for (const family of families) if (family.unread) this.read(family, family.unread);
    return families.filter(({ members }) => members.length > 0);
  }

  failedTests(stated: number | undefined): FailedTest[] {
    return this.mentions.failedTests(
      stated,
      this.diagnostics.some(({ tier }) => tier === 'error'),
    );
  }

  private addToFamily(block: Block, tier: LesserTier): void {
    const families = this.byShape[tier];
    // Every traceback starts alike.
    const { shape } =
      (block.head.body.includes('Traceback') && block.lines.findLast(({ role }) => role === 'exception')) ||
      block.head;
    let family = families.get(shape);
    if (!family) {
      if (families.size >= MAX_FAMILIES) thinOut(families);
      families.set(shape, (family = { count: 0, members: [], hash: 0 }));
      if (this.count(`${tier} families`) > MAX_FAMILIES) {
        family.count++;
        family.unread = { ...block, lines: block.lines.slice(0, 20).map((line) => keep(line, 400)) };
        return;
      }
    }
    if (++family.count <= FLOOD || (family.count <= MAX_FAILURES && family.members[0]?.compares))
      this.read(family, block);
  }

  private read(family: Family, block: Block): void {
    if (this.isRepeat(block)) return;
    const complaint = toComplaint(block, this.folders);
    if (block.tier === 'warning' || this.isNew(complaint.hash))
      family.hash = addHashes(family.hash, complaint.hash);
    const room =
      family.members.length === 0 || (family.members.length < 40 && this.count(block.tier) < MAX_FAMILIES);
    if (room) family.members.push(this.withLines(complaint));
  }

  private withLines(complaint: Complaint): Complaint {
    this.characters += complaint.picks.reduce((sum, { line }) => sum + line.text.length, 0);
    if (this.characters < ROOM_FOR_LINES) return retain(complaint, 'whole');
    return retain({ ...complaint, picks: complaint.picks.slice(0, 6) }, 'short');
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

/** Drops some families, but neither the first nor the latest. */
function thinOut(families: Map<number, Family>): void {
  for (const shape of [...families.keys()].slice(MAX_FAMILIES / 2, -MAX_FAMILIES / 4)) families.delete(shape);
}
