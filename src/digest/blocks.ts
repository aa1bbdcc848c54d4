import { keep, type Line } from './classify.ts';
import { COMPARISON } from './formats/diagnostics.ts';
import type { Role } from './formats/rule.ts';

/** How sure it is that a complaint is why the command failed, surest first. */
export type Tier = 'test' | 'error' | 'finding' | 'exception' | 'warning' | 'hint';

/** A line that complains, with the lines around it that belong to it. */
export interface Block {
  tier: Tier;
  head: Line;
  /** In the order of the log, the head among them. */
  lines: Line[];
  /** The line further up that names its file or group. */
  heading?: Line;
  /** A test's name as printed. */
  title?: string;
  /** Whether the runner gave it as a full report after listing it, or as the parent of the tests that failed. */
  standing?: 'report' | 'parent';
}

const MAX_LINES = 2000;
const KEPT_WHOLE = 40;
const KEPT_AT_END = 50;
const EXPLAINING = new Set<Role>([
  'value',
  'frame',
  'library',
  'pointer',
  'source',
  'note',
  'exception',
  'finding',
  'error',
]);
const DIFF_LINE = /^[-+<>?](?![-+>]{2})/;

/** Whether a line says something about the complaint above it, going by its looks alone. */
export function explains(line: Line, head: Line): boolean {
  if (line.role === 'text' || line.role === 'hint' || line.role === 'heading' || line.role === 'warning') {
    return (
      line.indent > head.indent ||
      DIFF_LINE.test(line.body) ||
      (line.body.startsWith('#') && head.body.startsWith('not ok')) ||
      (line.role === 'hint' && COMPARISON.test(line.body))
    );
  }
  return EXPLAINING.has(line.role);
}

/** Adds a line. Of very many, those at the start and the end stay: the location often comes last. */
export function append(lines: Line[], line: Line, most = MAX_LINES): void {
  if (lines.length >= most) lines.splice(-2 * KEPT_AT_END, KEPT_AT_END);
  lines.push(lines.length < KEPT_WHOLE ? line : keep(line, 1000));
}

/** Cuts a log into blocks by what its lines look like and how they are indented. It knows no tool. */
export class BlockBuilder {
  private block: Block | undefined;
  /** Lines in a row that did not explain the open block. */
  private unrelated = 0;
  private outdented = false;
  private sawFrame = false;
  private sawException = false;
  private previous: Line | undefined;
  private file: Line | undefined;

  constructor(private readonly onBlock: (block: Block) => void) {}

  get current(): Block | undefined {
    return this.block;
  }

  /** Whether a line that looks like a result is only quoted by the open block, being indented within it. */
  encloses(line: Line): boolean {
    const { block } = this;
    if (!block || line.indent <= block.head.indent + (line.role === 'tally' ? 3 : 0)) return false;
    const { rule } = block.head;
    if (block.tier !== 'test') return block.tier === 'error' && line.role !== 'tally';
    if (rule?.informal && !this.sawException) return false;
    return rule?.explains !== undefined || (!this.outdented && !rule?.listing && !rule?.outer);
  }

  open(block: Block): void {
    this.close();
    this.outdented = false;
    this.block = block;
    this.unrelated = 0;
    this.sawFrame = false;
    this.sawException = block.head.role === 'exception' && !block.head.body.includes('Traceback');
  }

  close(): void {
    if (this.block) this.onBlock(this.block);
    this.block = undefined;
  }

  push(line: Line): void {
    if (line.role === 'pointer') this.locate(line);
    else if (line.role === 'heading') this.file = keep(line);
    if (this.block && this.takes(this.block, line)) this.extend(this.block, line);
    else this.begin(line);
    if (line.role !== 'blank') this.previous = line;
  }

  /** Whatever stands above `--> file:line` is a diagnostic. */
  private locate(pointer: Line): void {
    const { block, previous } = this;
    if (!previous || pointer.index - previous.index > 2) return;
    if (block?.head === previous) {
      if (block.tier !== 'warning') block.tier = 'error';
    } else if (previous.role !== 'note' && (previous.indent === 0 || !block) && previous.role !== 'source') {
      if (block?.lines.at(-1) === previous) block.lines.pop();
      this.open({ tier: 'error', head: previous, lines: [previous] });
    }
  }

  private takes(block: Block, line: Line): boolean {
    const { head, tier } = block;
    const deeper = line.indent > head.indent;
    if (line.role === 'blank' || line.role === 'noise' || line.role === 'log') return true;
    if (head.rule?.explains || head.rule?.section) return true;
    if (head.body.startsWith('npm ') && line.body.startsWith(head.body.slice(0, 7))) return true;
    // Go prints a panic unindented below the result.
    if (head.rule?.listing && !(this.outdented && this.sawException))
      return deeper || line.body.startsWith('panic: ');
    switch (line.role) {
      case 'error':
      case 'warning':
      case 'finding':
        if (head.role === 'frame' && tier === 'hint') return line.role === 'error';
        return tier === 'test'
          ? (deeper || line.role === 'finding') && !/^\d+:\d+ /.test(line.body)
          : deeper && tier !== 'hint' && !/^\d+:\d/.test(line.body);
      case 'exception':
        if (tier === 'test') return deeper || !this.sawFrame || !this.sawException;
        if (tier === 'hint') return head.role === 'frame';
        if (tier !== 'exception') return deeper;
        return deeper || !this.sawException || line.body.startsWith('Caused by');
      case 'hint':
        if (tier === 'hint' && !deeper) return false;
        break;
      case 'heading':
        if (tier !== 'test' && !deeper) return false;
        break;
      default:
    }
    return explains(line, head) || this.unrelated < (tier === 'test' && !this.sawFrame ? 12 : 3);
  }

  private extend(block: Block, line: Line): void {
    const { role } = line;
    if (role === 'noise') return;
    if (block.head.role === 'frame' && block.tier === 'hint' && (role === 'exception' || role === 'error')) {
      // Some tools say where before they say what.
      block.tier = role;
      block.head = line;
    }
    if (role !== 'blank' && line.indent <= block.head.indent) this.outdented = true;
    if (role === 'frame' || role === 'library') this.sawFrame = true;
    if (role === 'exception' && !line.body.includes('Traceback')) this.sawException = true;
    if (explains(line, block.head)) this.unrelated = 0;
    else if (role !== 'blank') this.unrelated++;
    if (role === 'log' && this.unrelated > 12 && block.tier !== 'test') this.close();
    else if (role !== 'log' || this.unrelated < 12) append(block.lines, line);
  }

  private begin(line: Line): void {
    this.close();
    const { role } = line;
    if (role === 'error' || role === 'finding' || role === 'warning') {
      const heading = /^\d+:\d/.test(line.body) ? this.file : undefined;
      this.open({ tier: role, head: line, lines: [line], heading });
    } else if (role === 'exception') this.open({ tier: role, head: line, lines: [line] });
    else if (role === 'hint' || role === 'frame' || role === 'value') {
      // The line above a bare comparison or location is likely to say what was checked.
      const { previous } = this;
      const introduced = role !== 'hint' && previous?.role === 'text' && previous.index === line.index - 1;
      this.open({ tier: 'hint', head: line, lines: introduced ? [previous, line] : [line] });
    }
  }
}
