// Compiles src/ as `tsc` does, with one rewrite: `{ ...a, b }` becomes `{ ...null, ...a, b }`, which means the same.
// Node 20 gives every object made by the first form a hidden class of its own, which doubles the time of a large plan.
import ts from 'typescript';

const { factory, sys } = ts;

function sharingHiddenClasses(context) {
  const visit = (original) => {
    const node = ts.visitEachChild(original, visit, context);
    const extendsACopy =
      ts.isObjectLiteralExpression(node) && node.properties.length > 1 && ts.isSpreadAssignment(node.properties[0]);
    if (!extendsACopy) return node;
    const nothing = factory.createSpreadAssignment(factory.createNull());
    return factory.updateObjectLiteralExpression(node, [nothing, ...node.properties]);
  };
  return visit;
}

function stopOn(diagnostics) {
  if (diagnostics.length === 0) return;
  const host = { getCanonicalFileName: String, getCurrentDirectory: sys.getCurrentDirectory, getNewLine: () => '\n' };
  process.stderr.write(ts.formatDiagnostics(diagnostics, host));
  process.exit(1);
}

const { fileNames, options, errors } = ts.getParsedCommandLineOfConfigFile('tsconfig.json', undefined, {
  ...sys,
  onUnRecoverableConfigFileDiagnostic: (diagnostic) => stopOn([diagnostic]),
});
const program = ts.createProgram(fileNames, options);
stopOn([...errors, ...ts.getPreEmitDiagnostics(program)]);
stopOn(program.emit(undefined, undefined, undefined, false, { after: [sharingHiddenClasses] }).diagnostics);
