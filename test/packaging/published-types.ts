// What a user's compiler can reach from dist/index.d.ts.
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const INDEX = fileURLToPath(new URL('../../dist/index.d.ts', import.meta.url));

/** Each named type of ours that an export leads to, with its file, its members and whether it is exported. */
export function publishedTypes() {
  const program = ts.createProgram([INDEX], { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const real = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const exported = new Set(
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(INDEX))).map(real),
  );
  const reached = new Set(exported);
  const visit = (node) => {
    const name = ts.isTypeReferenceNode(node)
      ? node.typeName
      : ts.isExpressionWithTypeArguments(node) && node.expression;
    const symbol = name && checker.getSymbolAtLocation(name);
    if (symbol) reached.add(real(symbol));
    ts.forEachChild(node, visit);
  };
  const types = [];
  for (const symbol of reached) {
    const [declaration] = symbol.declarations ?? [];
    if (declaration === undefined || ts.isTypeParameterDeclaration(declaration)) continue;
    visit(declaration);
    const [file, members] = [declaration.getSourceFile().fileName, [...(symbol.members?.keys() ?? [])]];
    types.push({ name: symbol.name, file, members, isExported: exported.has(symbol) });
  }
  return types;
}
