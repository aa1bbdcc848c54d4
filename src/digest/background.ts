import { keep, type Line } from './classify.ts';
import type { Role } from './formats/rule.ts';

const MAX_SHAPES = 4000;
const SAMPLE_LENGTH = 400;
const TAIL = 24;
/** A line whose shape occurs more often than this is routine output. */
const RARE = 5;
const COUNTED = new Set<Role>(['text', 'heading', 'log', 'hint', 'value', 'exception', 'finding', 'error']);

/** The log apart from its complaints: what is routine in it, what is rare, and how it ends. */
export class Background {
  readonly tallies: Line[] = [];
  readonly endings: Line[] = [];
  readonly roles = new Map<Role, number>();
  private readonly shapes = new Map<number, { count: number; lines: Line[] }>();
  private longSamples = 0;
  private readonly last: Line[] = [];

  push(line: Line): void {
    const { role } = line;
    if (role === 'blank' || role === 'noise') return;
    if (role === 'library' || role === 'passed') this.roles.set(role, (this.roles.get(role) ?? 0) + 1);
    if (role === 'library') return;
    if (role === 'tally') remember(this.tallies, line);
    else if (role === 'ending') remember(this.endings, line);
    else if (COUNTED.has(role)) this.count(line);
    this.follow(line);
  }

  /** Each of a log's `failures` may well repeat a line of another. */
  isRare(line: Line, failures: number): boolean {
    return (this.shapes.get(line.shape)?.count ?? 0) <= RARE + 2 * failures;
  }

  /** Lines that few others resemble, in order. */
  rareLines(): Line[] {
    const shapes = [...this.shapes.values()];
    const routine = new Set(
      shapes.flatMap(({ count, lines }) => (count > RARE ? lines.flatMap(withoutIds) : [])),
    );
    return shapes
      .flatMap(({ count, lines }) => (count <= RARE ? lines : []))
      .filter(
        (line) =>
          line.role !== 'text' ||
          routine.size === 0 ||
          !withoutOneWord(line).some((form) => routine.has(form)),
      )
      .sort((a, b) => a.index - b.index);
  }

  /** The last lines, with only the latest of those that repeat or poll. */
  tail(): Line[] {
    return this.last.slice(-TAIL);
  }

  private count(line: Line): void {
    const known = this.shapes.get(line.shape);
    if (!known) {
      if (this.shapes.size < MAX_SHAPES)
        this.shapes.set(line.shape, { count: 1, lines: [this.sample(line)] });
    } else if (++known.count <= RARE) known.lines.push(this.sample(line));
  }

  /** A copy, as the line itself may be part of a complaint. Only the first few long lines stay whole. */
  private sample(line: Line): Line {
    if (line.text.length <= SAMPLE_LENGTH) return keep(line);
    return keep({ ...line }, this.longSamples++ < 50 ? undefined : SAMPLE_LENGTH);
  }

  private follow(line: Line): void {
    const { last } = this;
    const passed = line.role === 'passed';
    for (let at = last.length - 1; at >= 0 && at >= last.length - 4; at--) {
      if (last[at]?.shape === line.shape || (passed && last[at]?.role === 'passed')) {
        for (let to = at; to < last.length - 1; to++) last[to] = last[to + 1] ?? line;
        last.pop();
        break;
      }
    }
    if (last.push(line) > 4 * TAIL) last.splice(0, 3 * TAIL);
  }
}

function remember(lines: Line[], line: Line): void {
  if (lines.push(keep(line)) > 40) lines.shift();
}

// Now and then a random id has no digit, which gives a routine line a shape of its own.
const LONG_WORD = /\b[A-Za-z\d]{8,}\b/g;

function withoutIds({ body }: Line): string[] {
  const form = body
    .slice(0, 200)
    .replace(LONG_WORD, (word) => (/\d/.test(word) && /\D/.test(word) ? '*' : word));
  return form.includes('*') ? [form.replace(/\d+/g, '0')] : [];
}

function withoutOneWord(line: Line): string[] {
  const body = line.body.slice(0, 200);
  return [...body.matchAll(LONG_WORD)].map(({ index, 0: word }) =>
    `${body.slice(0, index)}*${body.slice(index + word.length)}`.replace(/\d+/g, '0'),
  );
}
