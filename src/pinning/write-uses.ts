// Finds where Python code uses write tools, to tell which writes a cell still had ahead of it when it raised.

import type { SyntaxNode } from '@lezer/common';
import { parser } from '@lezer/python';
import { textOf } from './inspect-script.js';

/** A place that names a write tool, or a function that uses one. */
interface Use {
  node: SyntaxNode;
  tools: string[];
}

export interface CellUses {
  code: string;
  uses: Use[];
}

const LOOP_NODE = /^(For|While)Statement$|ComprehensionExpression$/;
const FRAME = /File ".*", line (\d+), in (.+)\n(.*)/g;

/** Finds the uses in each cell. `codes` are in the order in which they ran, since a cell can call earlier functions. */
export function findWriteUses(codes: string[], writeTools: string[]): CellUses[] {
  const toolsByFunction = new Map<string, Set<string>>();
  return codes.map((code) => {
    const { names, functions } = listNames(code);
    const toolsOf = (node: SyntaxNode) => {
      const name = textOf(node, code);
      return node.name === 'VariableName' && writeTools.includes(name)
        ? [name]
        : [...(toolsByFunction.get(name) ?? [])];
    };
    const namesInFunctions = names.flatMap((node) => {
      const nameNode = findFunction(node)?.getChild('VariableName');
      return nameNode ? { node, caller: textOf(nameNode, code) } : [];
    });

    for (const name of functions) toolsByFunction.set(name, new Set());
    // A function can call one that is defined below it, so this repeats until nothing is added.
    for (let added = true; added; ) {
      added = false;
      for (const { node, caller } of namesInFunctions) {
        const tools = toolsByFunction.get(caller);
        for (const tool of toolsOf(node)) {
          if (tools?.has(tool) === false) added = !!tools.add(tool);
        }
      }
    }
    return {
      code,
      uses: names.map((node) => ({ node, tools: toolsOf(node) })).filter(({ tools }) => tools.length > 0),
    };
  });
}

/** Lists the write tools that a cell can call. A function that it only defines does not count. */
export function listUsedTools({ uses }: CellUses): string[] {
  return uses.filter(({ node }) => !findFunction(node)).flatMap(({ tools }) => tools);
}

/**
 * Reads the traceback of the last of the `cells`. `ahead` has the tools that are used after a line of the traceback, or
 * in a loop around one. `onLine` has those used on the innermost line, whose calls may have come before the error or
 * not. Returns undefined if the traceback has no line of the cell.
 */
export function findToolsAhead(cells: CellUses[], stderr: string): { ahead: string[]; onLine: string[] } | undefined {
  const cell = cells.at(-1);
  // Tracebacks of chained exceptions follow an empty line. Any other earlier traceback is of an error that was handled.
  const traceback = stderr.split(/(?<!\n\n)^Traceback /m).at(-1) ?? '';
  const frames = [...traceback.matchAll(FRAME)];
  const failedToCompile = frames.length === 0 && /^(Syntax|Indentation|Tab)Error/m.test(traceback);
  if (cell && failedToCompile) return { ahead: cell.uses.flatMap(({ tools }) => tools), onLine: [] };

  // A frame is matched by the line that it quotes, because file names and line numbers depend on the container.
  const places = frames.flatMap(([, line, name, quote = '']) => {
    const text = quote.replace(/^[\s|]+/, '').trim();
    const source = cells.findLast(({ code }) => text && code.split('\n')[Number(line) - 1]?.trim() === text);
    return source ? { source, ...compareWithLine(source, Number(line), name === '<module>') } : [];
  });
  if (!places.some(({ source }) => source === cell)) return undefined;
  return { ahead: places.flatMap(({ ahead }) => ahead), onLine: places.at(-1)?.onLine ?? [] };
}

/** Compares a line with the uses in the same function, or with those at the top level. */
function compareWithLine({ code, uses }: CellUses, line: number, isTopLevel: boolean) {
  const to = code.split('\n', line).join('\n').length;
  const from = code.lastIndexOf('\n', to - 1) + 1;
  const hasLine = (node: SyntaxNode) => node.from < to && node.to > from;
  const inScope = uses.filter(({ node }) => {
    const scope = findFunction(node);
    return isTopLevel ? !scope : scope && hasLine(scope);
  });
  const isAhead = ({ node }: Use) => node.from > to || listLoops(node).some(hasLine);
  return {
    ahead: inScope.filter(isAhead).flatMap(({ tools }) => tools),
    onLine: inScope.filter(({ node }) => hasLine(node)).flatMap(({ tools }) => tools),
  };
}

/** Lists the names that the code mentions, and apart from them the functions that it defines. */
function listNames(code: string): { names: SyntaxNode[]; functions: string[] } {
  const names: SyntaxNode[] = [];
  const functions: string[] = [];
  parser.parse(code).iterate({
    enter({ node }) {
      if (node.name !== 'VariableName' && node.name !== 'PropertyName') return;
      if (node.parent?.name === 'FunctionDefinition') functions.push(textOf(node, code));
      else if (node.nextSibling?.name !== 'AssignOp') names.push(node);
    },
  });
  return { names, functions };
}

function findFunction({ parent }: SyntaxNode): SyntaxNode | null {
  return !parent || parent.name === 'FunctionDefinition' ? parent : findFunction(parent);
}

/** Lists the loops around a node, within its function. */
function listLoops({ parent }: SyntaxNode): SyntaxNode[] {
  if (!parent || parent.name === 'FunctionDefinition') return [];
  // A generator that is a call's only argument has no node of its own.
  const isLoop = LOOP_NODE.test(parent.name) || (parent.name === 'ArgList' && parent.getChild('for'));
  return isLoop ? [parent, ...listLoops(parent)] : listLoops(parent);
}
