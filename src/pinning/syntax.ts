import type { SyntaxNode } from '@lezer/common';
import { parser } from '@lezer/python';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { textOf } from './inspect.js';

const BRANCHING = /^(If|For|While|Try|Match)Statement$|^ConditionalExpression$/;

/** The top-level statements that come before the one at a line: what a cell had done when it raised there. */
export function statementsBefore(code: string, line: number): string {
  const offset = code.split('\n', line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  let end = 0;
  for (let node = parser.parse(code).topNode.firstChild; node && node.to <= offset; node = node.nextSibling) {
    if (node.name !== 'Comment') end = node.to;
  }
  return code.slice(0, end);
}

/** Whether the code's last `submit_result` hands in the same thing whatever the tools return. */
export function submitsConstant(code: string): boolean {
  const uses = new Map<string, SyntaxNode[]>();
  parser.parse(code).iterate({
    enter({ node }) {
      if (node.name !== 'VariableName') return;
      const name = textOf(node, code);
      if (!uses.get(name)?.push(node)) uses.set(name, [node]);
    },
  });

  const isConstant = (node: SyntaxNode): boolean => {
    if (node.name !== 'VariableName') return childrenOf(node).every(isConstant);
    if (node.nextSibling?.name === 'AssignOp' || textOf(node, code) === 'dict') return true;
    // A name that is set once and mentioned nowhere else cannot have been changed.
    const [first, ...others] = uses.get(textOf(node, code)) ?? [];
    const assignment =
      first?.nextSibling?.name === 'AssignOp' && first.parent?.name === 'AssignStatement' && first.parent;
    return (
      others.length === 1 &&
      !!assignment &&
      assignment.to <= node.from &&
      !isBranched(assignment) &&
      isConstant(assignment)
    );
  };
  const call = uses.get(SUBMIT_RESULT)?.at(-1)?.nextSibling;
  return call?.name === 'ArgList' && !isBranched(call) && isConstant(call);
}

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

function isBranched({ parent }: SyntaxNode): boolean {
  return parent !== null && (BRANCHING.test(parent.name) || isBranched(parent));
}
