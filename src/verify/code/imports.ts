import type { Language } from './languages.ts';
import { splitAtCommas, textOf } from './layout.ts';
import type { Statement } from './statements.ts';
import type { Token } from './tokens.ts';

export interface Binding {
  /** `*` for everything in the source, and empty for an import that is there for its effects. */
  name: string;
  source: string;
}

/** What a statement imports. Null if it is no import. */
export function importsOf(statement: Statement, { id }: Language): Binding[] | null {
  const onlyInTests = statement.attributes === '#[cfg(test)]';
  const tokens = statement.tokens.slice(onlyInTests ? 1 : 0);
  const text = onlyInTests ? textOf(tokens) : statement.text;
  if (!/^(?:import|from|const|let|var|require|use|using|pub use|global using)/.test(text)) return null;
  switch (id) {
    case 'js':
      return jsImports(text);
    case 'python':
      return pythonImports(text);
    case 'go':
      return /^import\b/.test(text) ? goImports(text) : null;
    case 'rust':
      return /^(?:pub )?use\b/.test(text)
        ? rustImports(tokens.slice(text.startsWith('pub') ? 2 : 1), '')
        : null;
    case 'ruby': {
      const source = /^require(?:_relative)?\(?"([^"]*)"\)?$/.exec(text)?.[1];
      return source ? [{ name: '', source }] : null;
    }
    case 'csharp': {
      const [, name = '*', source] = /^using (?:static )?(?:(\w+)=)?([\w.<>,]+)$/.exec(text) ?? [];
      return source ? [{ name, source }] : null;
    }
    default: {
      const [, source, alias] = /^(?:import|use) (?:static )?([\w.\\*]+)(?: as (\w+))?$/.exec(text) ?? [];
      return source ? [{ name: alias ?? source.split(/[.\\]/).at(-1) ?? '', source }] : null;
    }
  }
}

function jsImports(text: string): Binding[] | null {
  const bare = /^(?:import"([^"]*)"|require\("([^"]*)"\))$/.exec(text);
  if (bare) return [{ name: '', source: moduleName(bare[1] ?? bare[2] ?? '') }];
  const [, names, from, member = ''] =
    /^import\b(?: type\b)? ?([^"]*?) ?from"([^"]*)"(?:(?:with|assert)\{[^{}]*\})?$/.exec(text) ??
    /^(?:const|let|var)\b ?([\w$]+|\{[\w$,:]*\})=(?:require|await import)\("([^"]*)"\)((?:\.[\w$]+)*)$/.exec(
      text,
    ) ??
    /^(?:const|let|var)(\{[\w$,:]*\})=([\w$.]+)$/.exec(text) ??
    [];
  if (names === undefined || from === undefined) return null;

  const module = moduleName(from) + member;
  const [whole = '', parts = ''] = names.split(/[{}]/);
  const wholes = whole.split(',').map((name) => ({ name: name.replace('*as ', '').trim(), source: module }));
  const members = parts.split(',').map((part) => {
    const [exported = '', name = exported] = part.replace(/^type /, '').split(/ as |:/);
    const isWhole = exported === 'default' || (module === 'test' && exported === 'test');
    return { name, source: isWhole ? module : `${module}.${exported}` };
  });
  return [...wholes, ...members].filter(({ name }) => name);
}

/** One name for the spellings of a module. */
function moduleName(specifier: string): string {
  return specifier.replace(/^node:|(?:\/index)?(?:\.[cm]?[jt]sx?)?$/g, '');
}

function pythonImports(text: string): Binding[] | null {
  const [, from, list] = /^(?:from\b ?([\w.]+?) ?)?\bimport\b ?([\w., *]+)$/.exec(text) ?? [];
  if (!list) return null;
  return list.split(',').map((part) => {
    const [path = '', alias] = part.split(' as ');
    if (from) return { name: alias ?? path, source: `${from}.${path}` };
    const [top = ''] = path.split('.');
    return alias ? { name: alias, source: path } : { name: top, source: top };
  });
}

function goImports(text: string): Binding[] {
  return [...text.slice('import'.length).matchAll(/([\w.]*)"([^"]*)"/g)].map(([, alias, source = '']) => {
    const name =
      alias ||
      (source
        .replace(/[/.]v\d+$/, '')
        .split('/')
        .at(-1) ??
        '');
    return { name: name === '.' ? '*' : name === '_' ? '' : name, source };
  });
}

function rustImports(tokens: Token[], prefix: string): Binding[] {
  const last = tokens.at(-1);
  if (last?.text === '{') {
    const inner = prefix + textOf(tokens.slice(0, -1));
    return splitAtCommas(last.children).flatMap((part) => rustImports(part, inner));
  }
  const [path = '', alias] = (prefix + textOf(tokens)).split(' as ');
  const source = path.replace(/::self$/, '');
  return [{ name: alias ?? source.split('::').at(-1) ?? '', source }];
}
