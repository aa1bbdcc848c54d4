import { append, type Block, BlockBuilder } from './blocks.ts';
import { type Census, testName } from './census.ts';
import { keep, type Line, titleOf } from './classify.ts';
import { PYTEST_LINES } from './formats/results.ts';
import type { Role, Rule } from './formats/rule.ts';
import { detach } from './lines.ts';
import type { Outcome } from './types.ts';

const MAX_RUNNING = 200;
const MAX_OUTPUT = 200;
const MAX_RECENT = 80;
const YAML_CHATTER =
  /^(?:duration_ms|failureType|type|operator|exitCode|signal|name): |^(?:error|stack|message): \|[-+]?$|^(?:message|severity): failed$|^code: 'ERR_(?:ASSERTION|TEST_FAILURE)'|^error: 'test failed'/;
const BARE_TITLE: Rule = { role: 'failed', pattern: /^(.+)$/ };
const REPORTING = new Set<Role>(['passed', 'skipped', 'failed', 'start', 'tally']);

/** Follows a test runner through its log: which test is running, how it ended, and which lines are its own. */
export class Reader {
  private readonly blocks: BlockBuilder;
  /** The output of tests that have started and not yet ended. */
  private running = new Map<string, Line[]>();
  private started: string | undefined;
  /** The lines since the last result. */
  private recent: Line[] = [];
  private group: Line | undefined;
  private aside: Line | undefined;
  private result: { line: Line; counted: Outcome | undefined } | undefined;
  private timed = false;
  private inYaml = false;
  private inYamlSource = false;
  /** The open suites of node:test's spec reporter, by indentation. Each ends with a line like a test's. */
  private readonly suites = new Map<number, string>();
  /** Mocha reports its failures in full after saying how many there are. */
  private inReports = false;
  private readonly announced: Line[] = [];
  /** tape names a test in a comment, and its assertions hardly at all. */
  private comment: Line | undefined;
  private commentsName: boolean | undefined = false;

  constructor(
    private readonly census: Census,
    onBlock: (block: Block) => void,
  ) {
    this.blocks = new BlockBuilder(onBlock);
  }

  push(line: Line): void {
    if (this.readYaml(line) || this.readAside(line) || this.readTitle(line)) return;
    this.readNames(line);
    if (REPORTING.has(line.role) && this.blocks.encloses(line)) line.role = 'text';
    const { role } = line;
    if (role === 'passed' || role === 'skipped' || role === 'failed') this.readResult(line, role);
    else if (role === 'start') this.start(line);
    else if (role === 'tally' || role === 'border' || role === 'ending') this.readBorder(line);
    else this.readOutput(line);
  }

  /** Takes a failure whose title and lines are known, because they come from a report. */
  pushReport(title: string, lines: Line[], isTest: boolean): void {
    const [head] = lines;
    if (!head) return;
    for (const line of lines) if (line.role === 'failed' || line.role === 'log') line.role = 'text';
    head.role = 'failed';
    head.rule = { ...BARE_TITLE, explains: PYTEST_LINES, ...(!isTest && { notATest: 'counted' }) };
    this.blocks.open({ tier: 'test', head, lines, title });
  }

  end(): void {
    this.releaseRunning();
    this.blocks.close();
  }

  /** Notices test names that stand apart from their results. */
  private readNames(line: Line): void {
    const { body } = line;
    if (line.role === 'border') {
      if (body.startsWith('TAP version')) [this.commentsName, this.comment] = [undefined, undefined];
      else if (body.startsWith('# Subtest')) this.commentsName = false;
    } else if (this.commentsName !== false && body.startsWith('# ') && line.role !== 'tally') {
      this.comment = keep(line);
      if (this.commentsName) line.role = 'border';
    } else if (
      this.announced.length > 0 &&
      line.indent === this.announced[0]?.indent &&
      line.role !== 'blank'
    ) {
      const at = this.announced.findIndex((other) => `${titleOf(other)} `.startsWith(`${body} `));
      if (at < 0) return;
      this.announced.splice(at, 1);
      line.role = 'failed';
      line.rule = BARE_TITLE;
    }
  }

  private readOutput(line: Line): void {
    if (this.started === undefined) {
      this.blocks.push(line);
      if (line.role === 'log' || line.role === 'noise') return;
      if (this.recent.push(line) > 2 * MAX_RECENT) this.recent = this.recent.slice(MAX_RECENT);
    } else if (line.role !== 'log' && line.role !== 'noise') {
      const lines = this.running.get(this.started);
      if (lines) append(lines, keep(line, this.running.size > 10 ? 1000 : undefined), MAX_OUTPUT);
    }
  }

  private start(line: Line): void {
    this.blocks.close();
    if (this.running.size >= MAX_RUNNING) this.releaseRunning();
    this.started = titleOf(keep(line));
    if (!this.running.has(this.started)) this.running.set(this.started, [line]);
  }

  /** Tests that never reported, as after a crash: their output is read like any other. */
  private releaseRunning(): void {
    for (const lines of this.running.values()) {
      for (const line of lines.slice(1)) this.blocks.push(line);
      this.blocks.close();
    }
    this.running = new Map();
    this.started = undefined;
  }

  private readBorder(line: Line): void {
    this.blocks.close();
    this.started = undefined;
    this.timed ||= line.rule?.timed === true;
    if (line.role === 'tally') {
      this.census.tally(line);
      this.inReports = /^\d+ failing/.test(line.body);
    } else if (line.body.startsWith('▶ ')) {
      if (this.suites.size < MAX_RUNNING) this.suites.set(line.indent, detach(testName(line.body.slice(2))));
    } else if (line.rule?.heads) {
      this.group = keep(line);
    }
  }

  private readResult(line: Line, outcome: Outcome): void {
    const { rule } = line;
    if (rule?.announces) {
      if (this.announced.length < MAX_RUNNING) this.announced.push(keep(line));
      return this.readBorder(line);
    }
    this.commentsName ??= this.comment !== undefined;
    const comment = this.commentsName ? this.comment : undefined;
    const needsName =
      outcome === 'failed' || !this.census.isFull(outcome) || this.running.size + this.suites.size > 0;
    const title = needsName ? (comment?.body.slice(2, 300) ?? this.titleOf(line)) : line.body;
    if (title === '' && rule?.ofStarted) return this.readBorder(line);
    const name = needsName ? testName(title) : title;
    const output = this.running.size > 0 ? this.running.get(name) : undefined;
    const lead = output ?? (rule?.trailing ? this.recent : []);
    // An old map keeps everything alive that has passed through it until the next full collection.
    if (output && this.running.delete(name) && this.running.size === 0) this.running = new Map();
    if (this.recent.length > 0) this.recent = [];
    this.started = undefined;
    this.result = { line, counted: undefined };
    this.blocks.close();

    if (this.suites.size > 0 && this.suites.get(line.indent) === name) {
      this.suites.delete(line.indent);
    } else if (outcome === 'failed') {
      if (rule?.outer) this.census.accepts(line);
      const standing = this.inReports ? 'report' : undefined;
      this.blocks.open({
        tier: 'test',
        head: line,
        lines: [...lead, line],
        title,
        standing,
        heading: comment ?? this.group,
      });
    } else if (rule?.notATest) {
      this.census.discount(outcome);
    } else if (name !== '' && this.census.accepts(line)) {
      this.census.add(outcome, name);
      this.result.counted = outcome;
      this.inReports = false;
    }
  }

  private titleOf(result: Line): string {
    if (result.rule?.ofStarted && this.started !== undefined) return this.started;
    return this.timed ? titleOf(result).replace(/ \d+ms$/, '') : titleOf(result);
  }

  /** Mocha's report spreads a title over one line for each suite, and ends it with a colon. */
  private readTitle(line: Line): boolean {
    const block = this.blocks.current;
    if (block?.standing !== 'report' || block.title?.endsWith(':')) return false;
    const last = block.lines.at(-1);
    if (line.role === 'blank' || !last || last.role === 'blank' || line.indent <= last.indent) return false;
    line.role = 'failed';
    block.title += ` › ${line.body}`;
    append(block.lines, line);
    return true;
  }

  /** TAP puts a result's details between `---` and `...`. Nothing in there is a result. */
  private readYaml(line: Line): boolean {
    const { result } = this;
    if (!result) return false;
    if (!this.inYaml) return (this.inYaml = line.index === result.line.index + 1 && line.body === '---');
    if (line.role !== 'blank' && line.indent <= result.line.indent) return (this.inYaml = false);
    const block = this.blocks.current;
    if (line.body === '...' && line.indent <= result.line.indent + 2) {
      this.inYaml = this.inYamlSource = false;
      this.blocks.close();
    } else if (line.body === "type: 'suite'") {
      if (result.counted) this.census.retract(result.counted);
      if (block) block.title = undefined;
    } else if (block) {
      if (line.indent <= result.line.indent + 2) this.inYamlSource = line.body.startsWith('source: ');
      if (this.inYamlSource || /^(?:line|column|type|file)(?:Number|Name): |^at:$/.test(line.body))
        return true;
      if (line.body === "failureType: 'subtestsFailed'") block.standing = 'parent';
      if (
        line.indent <= result.line.indent + 4 &&
        YAML_CHATTER.test(line.body) &&
        !/^name: '(?!Assert)/.test(line.body)
      )
        return true;
      if (line.role !== 'frame' && line.role !== 'library' && line.role !== 'blank') line.role = 'value';
      append(block.lines, line);
    }
    return true;
  }

  /** Output that a runner captured. It may look like anything, and is never the failure. */
  private readAside(line: Line): boolean {
    if (line.role === 'aside') {
      this.aside = line;
      return true;
    }
    if (!this.aside) return false;
    const until = this.aside.rule?.until;
    const ended = until ? until.test(line.body) : line.role !== 'blank' && line.indent <= this.aside.indent;
    if (ended || line.rule?.sum) {
      this.aside = undefined;
      return false;
    }
    line.role = line.role === 'blank' ? 'blank' : 'noise';
    return true;
  }
}
