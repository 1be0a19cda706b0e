/** The library's declarations as the compiler sees them, so that moving or renaming inner code changes little. */
import { join } from 'node:path';
import { API, SymbolFlags, TypeFormatFlags } from 'typescript/sync';
import { ROOT } from '../support/helpers.js';

const FULL = TypeFormatFlags.NoTruncation | TypeFormatFlags.UseAliasDefinedOutsideCurrentScope;

function describeAll({ program, checker }, entry) {
  const exportsOf = (path) =>
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)))
      .map((symbol) => [
        symbol.name,
        symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol,
      ]);
  const exported = new Map(exportsOf(entry));
  const ownFiles = program.getSourceFileNames().filter((path) => path.startsWith(join(ROOT, 'dist')));
  const known = new Map([...ownFiles.flatMap(exportsOf), ...exported]);
  const text = (type, flags = 0) =>
    checker.typeToString(type, undefined, FULL | flags).replaceAll(/import\(".*?"\)\./g, '');

  function describe(symbol) {
    if (!(symbol.flags & SymbolFlags.Type)) return [text(checker.getTypeOfSymbol(symbol))];
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    if (type.isUnionType()) return type.getTypes().map((member) => `| ${text(member)}`);
    const members = checker.isArrayLikeType(type) ? [] : checker.getPropertiesOfType(type);
    if (members.length === 0) return [text(type, TypeFormatFlags.InTypeAlias)];
    // A pool's `run` is the engine's own business, and `#private` is nobody's.
    return members
      .filter(({ name }) => name !== 'run' && !name.includes('#'))
      .map((member) => {
        const mark = member.flags & SymbolFlags.Optional ? '?' : '';
        return `${member.name}${mark}: ${text(checker.getTypeOfSymbol(member)).replace(/ \| undefined$/, mark ? '' : '$&')}`;
      });
  }

  // What a public type mentions is public too, whether or not it is exported.
  const reached = new Set(exported.keys());
  const blocks = [];
  for (const name of reached) {
    const lines = describe(known.get(name)).sort();
    for (const word of lines.join().match(/(?<![\w"])[A-Z]\w+/g) ?? [])
      if (known.has(word)) reached.add(word);
    blocks.push([exported.has(name) ? name : `${name} (not exported)`, ...lines].join('\n  '));
  }
  return blocks.sort();
}

export function describeTypes() {
  const entry = join(ROOT, 'dist/src/index.d.ts');
  const api = new API({ cwd: ROOT });
  try {
    const program = api.createProgram([entry], { strict: true });
    return describeAll(program.getProject(), entry);
  } finally {
    api.close();
  }
}
