import { createRequire } from 'node:module'
import { basename } from 'node:path'

/** API Extractor's TypeScript, which has the API that version 7 lacks. */
const ts = createRequire(import.meta.resolve('@microsoft/api-extractor'))('typescript')

/**
 * Lists the exports and the members of types, in declaration files, for which an editor shows no comment. A member may
 * inherit its comment or share that of another overload. A tag such as `kind: 'list'` needs none, nor do the members of
 * a type that is written out within a member, a function or a conditional type, whose own comment explains them.
 */
export function uncommentedMembers(files) {
  const program = ts.createProgram(files, { module: ts.ModuleKind.NodeNext, types: [] })
  const checker = program.getTypeChecker()
  const found = new Set()
  const check = (symbol, path) => {
    if (symbol.getDocumentationComment(checker).length === 0) found.add(path)
  }
  function visit(node, path) {
    if (ts.isConditionalTypeNode(node)) return
    if (ts.isClassElement(node) || ts.isTypeElement(node)) {
      const isTag = node.type && ts.isLiteralTypeNode(node.type)
      if (!node.name || ts.isPrivateIdentifier(node.name) || isTag) return
      check(checker.getSymbolAtLocation(node.name), `${path}.${node.name.getText()}`)
    } else if (!ts.isFunctionLike(node) && !ts.isVariableStatement(node))
      ts.forEachChild(node, child => visit(child, path))
  }
  for (const file of files) {
    const source = program.getSourceFile(file)
    for (const symbol of checker.getExportsOfModule(checker.getSymbolAtLocation(source))) {
      const target = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol
      check(target, `${basename(file)}: ${symbol.name}`)
    }
    for (const statement of source.statements) visit(statement, `${basename(file)}: ${statement.name?.text}`)
  }
  return [...found]
}
