// Finds the variables that a script takes from `state`. Comments, texts and namesakes of `state` are passed by.
import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/javascript";

const SCOPES = /^(Script|Block|ArrowFunction|Function\w+|MethodDeclaration|ForStatement|CatchClause)$/;

interface Mention {
  from: number;
  to: number;
  /** As in `const { total } = state`, where the name is also that of the script's own variable. */
  isShorthand?: boolean;
}

function scopeOf(node: SyntaxNode): SyntaxNode | null {
  let scope = node.parent;
  while (scope && !SCOPES.test(scope.name)) scope = scope.parent;
  return scope;
}

/** The nearest node on one side that is no comment. */
function beside(node: SyntaxNode | null, side: "nextSibling" | "prevSibling"): SyntaxNode | null {
  let found = node?.[side] ?? null;
  while (found?.name.endsWith("Comment")) found = found[side];
  return found;
}

/** A key as it is written after a dot, in a pattern, or within its quotes. */
function keyIn(node: SyntaxNode | null): Mention[] {
  const isShorthand = node?.name === "VariableDefinition";
  if (node?.name === "PropertyName" || isShorthand) return [{ from: node.from, to: node.to, isShorthand }];
  const isText = node?.name === "String" || (node?.name === "TemplateString" && !node.firstChild);
  return isText ? [{ from: node.from + 1, to: node.to - 1 }] : [];
}

/** The keys that the code around this mention of the state takes from it. */
function keysAt(state: SyntaxNode, textOf: (node: SyntaxNode) => string): Mention[] {
  const before = beside(state, "prevSibling");
  if (state.parent?.name === "MemberExpression" && !before) {
    let key = beside(state, "nextSibling");
    while (key && [".", "?.", "["].includes(key.name)) key = beside(key, "nextSibling");
    if (!key || textOf(key) !== "hasOwnProperty") return keyIn(key);
    return keyIn(beside(beside(state.parent, "nextSibling")?.firstChild ?? null, "nextSibling"));
  }
  const callee = state.parent?.name === "ArgList" && beside(state.parent, "prevSibling");
  if (callee && /^Object\.hasOwn$|\.hasOwnProperty\.call$/.test(textOf(callee)))
    return keyIn(beside(beside(state, "nextSibling"), "nextSibling"));
  const left = beside(before, "prevSibling");
  if (before?.name === "in" && state.parent?.name === "BinaryExpression") return keyIn(left);
  if (before?.name !== "Equals" || left?.name !== "ObjectPattern") return [];
  return left.getChildren("PatternProperty").flatMap((each) => keyIn(each.firstChild));
}

function mentionsIn(code: string): Mention[] {
  const [uses, declarations]: [SyntaxNode[], SyntaxNode[]] = [[], []];
  parser.parse(code).iterate({
    enter({ name, node }) {
      if (name === "VariableName") uses.push(node);
      if (name === "VariableDefinition") declarations.push(node);
    },
  });
  const textOf = (node: SyntaxNode) => code.slice(node.from, node.to);
  const declared = new Map(declarations.map((each) => [`${scopeOf(each)?.to} ${textOf(each)}`, each]));

  /** It is the run's `state`, or a variable that was declared as that. */
  function isState(use: SyntaxNode): boolean {
    for (let scope = scopeOf(use); scope; scope = scopeOf(scope)) {
      const declaration = declared.get(`${scope.to} ${textOf(use)}`);
      if (!declaration) continue;
      const equals = beside(declaration, "nextSibling");
      const value = equals?.name === "Equals" ? beside(equals, "nextSibling") : null;
      return value?.name === "VariableName" && value.to < use.from && isState(value);
    }
    return textOf(use) === "state";
  }
  return uses.filter(isState).flatMap((state) => keysAt(state, textOf));
}

/** The code with each variable that it takes from the state under the name that `rename` gives it. */
export function renamedInScript(code: string, rename: (name: string) => string): string {
  let [result, end] = ["", 0];
  for (const { from, to, isShorthand } of mentionsIn(code).sort((a, b) => a.from - b.from)) {
    const name = code.slice(from, to);
    const next = rename(name);
    result += code.slice(end, from) + (isShorthand && next !== name ? `${next}: ${name}` : next);
    end = to;
  }
  return result + code.slice(end);
}
