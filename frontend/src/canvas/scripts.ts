// Finds the variables that a script takes from `state`. Comments, strings and inner variables named `state`
// are skipped.
import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/javascript";

const FUNCTIONS = [
  "Script",
  "ArrowFunction",
  "FunctionDeclaration",
  "FunctionExpression",
  "MethodDeclaration",
  "Property",
  "StaticBlock",
];
const BLOCKS = ["Block", "SwitchBody", "ForStatement", "CatchClause", "ClassExpression"];
const ESCAPE = /\\u(?:([\da-f]{4})|\{0*([\da-f]{1,5})\})/gi;

interface Scope {
  from: number;
  declarations: Map<string, SyntaxNode>;
  /** The scope that receives its `var`s, if it is a block. */
  hoistsTo?: Scope;
  /** The declaration that is being read is a `var`. */
  isInVar?: boolean;
}

interface Mention {
  from: number;
  to: number;
  /** As in `const { total } = state`, where the name is also that of the script's own variable. */
  isShorthand?: boolean;
}

/** Decodes the escapes in a name, such as `\u0061`. */
function decoded(name: string): string {
  return name.replace(ESCAPE, (_escape, plain, braced) =>
    String.fromCodePoint(Number.parseInt(plain ?? braced, 16)),
  );
}

/** Returns the nearest sibling on one side that is not a comment. */
function beside(node: SyntaxNode | null, side: "nextSibling" | "prevSibling"): SyntaxNode | null {
  let found = node?.[side] ?? null;
  while (found?.name.endsWith("Comment")) found = found[side];
  return found;
}

/** Returns the span of a key that is written after a dot, in a pattern, or within quotes. */
function keyIn(node: SyntaxNode | null): Mention[] {
  const isShorthand = node?.name === "VariableDefinition";
  if (node?.name === "PropertyName" || isShorthand) return [{ from: node.from, to: node.to, isShorthand }];
  const isText = node?.name === "String" || (node?.name === "TemplateString" && !node.firstChild);
  return isText ? [{ from: node.from + 1, to: node.to - 1 }] : [];
}

/** Returns the keys that the code around this use of the state takes from it. */
function keysAt(state: SyntaxNode, textOf: (node: SyntaxNode) => string): Mention[] {
  const before = beside(state, "prevSibling");
  if (state.parent?.name === "MemberExpression" && !before) {
    let key = beside(state, "nextSibling");
    while (key && [".", "?.", "["].includes(key.name)) key = beside(key, "nextSibling");
    if (!key || textOf(key) !== "hasOwnProperty") return keyIn(key);
    return keyIn(beside(beside(state.parent, "nextSibling")?.firstChild ?? null, "nextSibling"));
  }
  const callee = state.parent?.name === "ArgList" && beside(state.parent, "prevSibling");
  if (callee && (textOf(callee) === "Object.hasOwn" || textOf(callee).endsWith(".hasOwnProperty.call")))
    return keyIn(beside(beside(state, "nextSibling"), "nextSibling"));
  const left = beside(before, "prevSibling");
  if (before?.name === "in" && state.parent?.name === "BinaryExpression") return keyIn(left);
  if (before?.name !== "Equals" || left?.name !== "ObjectPattern") return [];
  return left.getChildren("PatternProperty").flatMap((each) => keyIn(each.firstChild));
}

/** Returns each use of a variable in source order, with its declaration if the script has one. */
function resolveNames(code: string, nameOf: (node: SyntaxNode) => string) {
  const uses = new Map<SyntaxNode, SyntaxNode | undefined>();
  const unresolved = new Map<string, SyntaxNode[]>();
  const scopes: Scope[] = [];
  // The parser takes no escapes in names, so it is given letters in their place.
  parser.parse(code.replace(ESCAPE, (found) => "u".repeat(found.length))).iterate({
    enter({ name, from, node }) {
      const scope = scopes.at(-1);
      if (FUNCTIONS.includes(name)) scopes.push({ from, declarations: new Map() });
      if (!scope) return;
      const hoistsTo = scope.hoistsTo ?? scope;
      if (BLOCKS.includes(name)) scopes.push({ from, declarations: new Map(), hoistsTo });
      if (["var", "let", "const"].includes(name)) scope.isInVar = name === "var";
      if (name === "VariableDefinition") {
        const isFunction = node.parent?.name === "FunctionDeclaration";
        const isHoisted = scope.isInVar && node.parent?.name !== "ClassDeclaration";
        (isFunction ? scopes.at(-2) : isHoisted ? hoistsTo : scope)?.declarations.set(nameOf(node), node);
      }
      if (name === "VariableName") {
        uses.set(node, undefined);
        if (!unresolved.get(nameOf(node))?.push(node)) unresolved.set(nameOf(node), [node]);
      }
    },
    leave({ name }) {
      const scope = FUNCTIONS.includes(name) || BLOCKS.includes(name) ? scopes.pop() : undefined;
      scope?.declarations.forEach((declaration, variable) => {
        const pending = unresolved.get(variable) ?? [];
        const first = pending.findLastIndex((use) => use.from < scope.from) + 1;
        for (const use of pending.splice(first)) uses.set(use, declaration);
      });
    },
  });
  return uses;
}

function mentionsIn(code: string): Mention[] {
  const nameOf = (node: SyntaxNode) => decoded(code.slice(node.from, node.to));
  /** The start of each declaration such as `const s = state`. */
  const aliases = new Set<number>();
  return [...resolveNames(code, nameOf)].flatMap(([use, declaration]) => {
    if (declaration ? !aliases.has(declaration.from) : nameOf(use) !== "state") return [];
    const equals = beside(use, "prevSibling");
    const target = equals?.name === "Equals" ? beside(equals, "prevSibling") : null;
    if (target?.name === "VariableDefinition") aliases.add(target.from);
    return keysAt(use, nameOf);
  });
}

/** Returns the code with each variable that it takes from the state renamed as `rename` says. */
export function renamedInScript(code: string, rename: (name: string) => string): string {
  let [result, end] = ["", 0];
  for (const { from, to, isShorthand } of mentionsIn(code).sort((a, b) => a.from - b.from)) {
    const written = code.slice(from, to);
    const next = rename(decoded(written));
    if (next === decoded(written)) continue;
    result += code.slice(end, from) + (isShorthand ? `${next}: ${written}` : next);
    end = to;
  }
  return result + code.slice(end);
}
