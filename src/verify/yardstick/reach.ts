import { maskCommand } from '../../logs/mask.ts';
import { languageOf } from '../languages.ts';
import type { Criteria } from '../types.ts';
import { HELPER_NAME, isBehindCheck, isJudge, SOURCE_FOLDER, TOOLS_FOLDER } from './judges.ts';
import { MAKEFILE_NAMES, reachInMakefile } from './makefile.ts';
import { isPlaceholder, readScriptCall, SCRIPT_RUNNER, scriptsCalled } from './package-scripts.ts';
import { isTestCode, type Role } from './roles.ts';
import { INTERPRETER, type SimpleCommand, splitCommands } from './shell.ts';
import { isAbsolute, posix, relative } from 'node:path';

/** What stands behind the checks, found by following their commands through the files as the user left them. */
export interface Reach {
  /** Every command that was reached, a line each. */
  commands: string;
  /** The same for each check alone, by its command. */
  commandsOf: Map<string, string>;
  /** The folders in which they run. */
  folders: Set<string>;
  files: Map<string, Role>;
  /** The programs that they try out and the files that they search, which are what the agent is to change. */
  subjects: Set<string>;
  /** By package.json or Makefile, the scripts or targets called. */
  calls: Map<string, Set<string>>;
  /** Each package.json whose test script is called, but is yet to be written. */
  untested: Set<string>;
}

export interface Project {
  root: string;
  /** A file as it was before the agent changed it. */
  original(path: string): Promise<string | null>;
  /** Folders that may be packages of a monorepo, and matter. */
  packages: string[];
}

const TEST_RUNNER = /^(?:mocha|jest|vitest|ava|tape?|uvu|jasmine|pytest|rspec|bats|prove)$/;
const ONLY_PARSES =
  /^(?:node (?:--check|-c)|\w*sh -n|(?:ruby|perl) -w?c|php -l|python\S* -m (?:py_compile|compileall|doctest))\b/;
const CONFIG_FLAG =
  /^(?:-c|--config(?:-file)?|--rcfile|--ignore-path|--settings|--schema(?:file)?|--env-file)$/;
/** Tools whose configuration is part of a check. Any other program's may be the very thing to fix. */
const CHECKING_TOOL =
  /lint|test|check|valid|schema|sum\b|\b(?:mocha|jest|ava|tap|karma|playwright|cypress|wdio|prettier|biome|ruff|flake8|mypy|pyright|black|rubocop|rspec|phpunit|ajv)\b/;
const PRELOAD_FLAG =
  /^(?:-r|--require|--import|--loader|--preload|--file|--(?:test-)?reporter|--setupFiles\w*|--globalSetup)$/;

export async function findReach(criteria: Criteria, project: Project): Promise<Reach> {
  const walk = new Walk(
    project,
    criteria.verifiers.some((one) => 'file' in one || 'module' in one),
  );
  for (const verifier of criteria.verifiers) {
    const schema =
      'file' in verifier ? verifier.schema : 'message' in verifier ? verifier.message.schema : undefined;
    if (typeof schema === 'string') walk.files.set(walk.resolve('.', schema), 'config');
    if ('module' in verifier) await walk.protectScript(walk.resolve('.', verifier.module), '.');
    if ('run' in verifier) {
      const start = walk.commands.length;
      await walk.follow(verifier.run, walk.resolve('.', verifier.cwd ?? '.'));
      walk.commandsOf.set(maskCommand(verifier.run), walk.commands.slice(start));
    }
  }
  // What an install builds is the product. Only its hooks are of interest.
  if (SCRIPT_RUNNER.test(criteria.install?.split(' ')[0] ?? '')) walk.call('package.json', ['install']);
  const { commands, commandsOf, folders, files, subjects, calls, untested } = walk;
  return { commands, commandsOf, folders, files, subjects, calls, untested };
}

class Walk implements Reach {
  commands = '';
  readonly commandsOf = new Map<string, string>();
  readonly folders = new Set(['.']);
  readonly files = new Map<string, Role>();
  readonly subjects = new Set<string>();
  readonly untested = new Set<string>();
  readonly calls = new Map<string, Set<string>>();

  constructor(
    private readonly project: Project,
    /** Whether custom verifiers judge what the commands produce. */
    private readonly outputIsJudged: boolean,
  ) {}

  /** `caller` is the script file that holds these commands, if one does. */
  async follow(script: string, startFolder: string, caller?: string): Promise<void> {
    let folder = startFolder;
    const commands = splitCommands(script);
    const lastJudge = commands.findLastIndex(({ words }) => isJudge(words));
    for (const [index, { words, captured }] of commands.entries()) {
      const located = words.map((word) =>
        word.replace(
          /^\$\{?\w*(?:DIR|dir|HERE|here)\}?(?=\/|$)/,
          () => posix.relative(folder, posix.dirname(caller ?? '.')) || '.',
        ),
      );
      if (located[0] === 'cd')
        folder = this.resolve(folder, located[1]?.includes('$') ? '.' : (located[1] ?? '.'));
      else
        await this.followOne(
          { words: located, captured: captured || index < lastJudge || this.outputIsJudged },
          folder,
          caller,
        );
    }
  }

  resolve(folder: string, path: string): string {
    const inside = isAbsolute(path) ? relative(this.project.root, path) : posix.join(folder, path);
    return posix.normalize(inside.replaceAll('\\', '/')).replace(/\/$/, '');
  }

  /** Records a call on scripts or targets, and gives those not called before. */
  call(file: string, names: string[]): string[] {
    const known = this.calls.get(file) ?? new Set();
    this.calls.set(file, new Set([...known, ...names]));
    return names.filter((name) => !known.has(name));
  }

  async protectScript(path: string, folder: string): Promise<void> {
    if (this.files.has(path)) return;
    this.files.set(path, isTestCode(path) ? 'test' : 'script');
    const text = (await this.project.original(path)) ?? '';
    const language = languageOf(path, text) ?? 'shell';
    if (language === 'shell') return this.follow(text, folder, path);

    // Its own helpers and expected values, but not the code that it tests.
    const home = posix.dirname(path);
    for (const [, quoted, module] of text.matchAll(/['"]([\w./-]{3,200})['"]|^(?:from|import) (\w+)/gm)) {
      const name = quoted ?? `./${module}.py`;
      const isOwn =
        name.startsWith('./') &&
        TOOLS_FOLDER.test(path) &&
        languageOf(name) !== undefined &&
        /^\.\/(?:lib|util|helper|common|shared|rule)/.test(name);
      if (!/[./]/.test(name) || !(isOwn || HELPER_NAME.test(name))) continue;
      for (const file of [
        this.resolve(home, name),
        `${this.resolve(home, name)}.js`,
        this.resolve(folder, name),
      ]) {
        if (SOURCE_FOLDER.test(file) || (await this.project.original(file)) === null) continue;
        if (languageOf(file)) await this.protectScript(file, folder);
        else if (/expected|golden|cases|answers/.test(name)) this.files.set(file, 'fixture');
      }
    }
  }

  private async followOne(
    { words, captured }: SimpleCommand,
    folder: string,
    caller?: string,
  ): Promise<void> {
    const [first = '', ...rest] = words;
    const program = posix.basename(first.replaceAll('\\', '/')).replace(/\.(?:exe|cmd)$/, '');
    this.commands += `${words.join(' ')}\n`;
    this.folders.add(folder);
    if (ONLY_PARSES.test(`${program} ${rest.join(' ')}`)) return;
    if (/^g?make$/.test(program)) return this.followMake(rest, folder);
    if (program.endsWith('sh') && /^-\w*c$/.test(rest[0] ?? ''))
      return this.follow(rest[1] ?? '', folder, caller);
    if (SCRIPT_RUNNER.test(program) || rest[0] === '--run') {
      await this.followScripts([program, ...rest], folder);
      // These also run a package's program, or whole commands.
      if (program === 'concurrently') await this.follow(rest.join('\n'), folder);
      if (/^(?:yarn|pnpm)$/.test(program)) await this.followOne({ words: rest, captured }, folder, caller);
    }

    const operands = await this.readArguments(program, rest, folder);
    if (program === 'grep' && !caller && !rest.includes('-f'))
      for (const file of operands.slice(1)) this.subjects.add(this.resolve(folder, file));
    const module = rest.includes('-m') && /^(?:py|coverage)/.test(program) ? operands[0] : undefined;
    if (TEST_RUNNER.test(module ?? program) || rest.includes('--test')) {
      for (const file of operands.filter((operand) => languageOf(operand))) {
        if (!SOURCE_FOLDER.test(file) && !this.commands.includes('doctest'))
          this.files.set(this.resolve(folder, file), 'test');
      }
      return;
    }
    const interpreted =
      INTERPRETER.test(program) &&
      !rest.some((word) => /^(?:-[cp]|--eval)$/.test(word) || (word === '-e' && !program.endsWith('sh')));
    const script = interpreted ? (module ? `${module.replaceAll('.', '/')}.py` : operands[0]) : first;
    if (
      !script ||
      (program === 'go' && rest[0] !== 'run') ||
      (!interpreted && !/[/\\]|\.(?:bat|cmd)$/.test(first))
    )
      return;
    const path = this.resolve(folder, program === 'node' && !posix.extname(script) ? `${script}.js` : script);
    if (/(?:^|\/)(?:node_modules|\.?venv)\/|^\.\./.test(path)) return;
    const call = { captured, caller: this.files.get(caller ?? '') };
    if (isBehindCheck(path, await this.project.original(path), call)) await this.protectScript(path, folder);
    else this.subjects.add(path);
  }

  /** Protects the files that flags name, and gives the other operands. */
  private async readArguments(program: string, words: string[], folder: string): Promise<string[]> {
    const isTool = CHECKING_TOOL.test(words[0] === '-m' ? (words[1] ?? '') : program);
    const split = words.flatMap((word) => (word.startsWith('--') ? word.split('=') : word));
    const operands: string[] = [];
    for (const [index, word] of split.entries()) {
      const flag = split[index - 1] ?? '';
      const path = this.resolve(folder, word);
      if (word.startsWith('-') || word === 'run') continue;
      if (isTool && CONFIG_FLAG.test(flag)) {
        this.files.set(path, 'config');
      } else if (PRELOAD_FLAG.test(flag)) {
        const file = languageOf(path) ? path : `${path}.js`;
        if (!SOURCE_FOLDER.test(file) && (await this.project.original(file)) !== null)
          await this.protectScript(file, folder);
      } else {
        if (/(?:^|[/._-])(?:expected|golden)/.test(word)) this.files.set(path, 'fixture');
        operands.push(word);
      }
    }
    return operands;
  }

  private async followScripts(words: string[], from: string): Promise<void> {
    const { names, folder, fansOut } = readScriptCall(words);
    for (const home of new Set([this.resolve(from, folder), ...(fansOut ? this.project.packages : [])])) {
      const manifest = posix.join(home, 'package.json');
      const text = await this.project.original(manifest);
      if (text === null && home !== this.resolve(from, folder)) continue;
      if (names.includes('test') && isPlaceholder(scriptsCalled(text, ['test']).get('test')))
        this.untested.add(manifest);
      for (const body of scriptsCalled(text, this.call(manifest, names)).values())
        await this.follow(body, home);
    }
  }

  private async followMake(words: string[], from: string): Promise<void> {
    const valueOf = (flag: string): string | undefined =>
      words.includes(flag) ? words[words.indexOf(flag) + 1] : undefined;
    const folder = this.resolve(from, valueOf('-C') ?? '.');
    const named = valueOf('-f');
    const targets = words.filter(
      (word, index) => !/^-|=|^\d+$/.test(word) && !/^-[Cf]$/.test(words[index - 1] ?? ''),
    );
    for (const name of named ? [named] : MAKEFILE_NAMES) {
      const file = this.resolve(folder, name);
      const fresh = this.call(file, targets.length > 0 ? targets : ['']);
      if (fresh.length === 0) continue;
      const { commands, includes } = reachInMakefile((await this.project.original(file)) ?? '', fresh);
      await this.follow(
        commands.map((line) => `${line}\ncd ${this.project.root}/${folder}`).join('\n'),
        folder,
      );
      for (const included of includes) await this.followMake(['-f', included, ...targets], folder);
    }
  }
}
