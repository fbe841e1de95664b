import type { SyntaxNode } from '@lezer/common';
import { parser } from '@lezer/python';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { textOf } from './inspect-script.js';

export const CONSTANT_ANSWER_WARNING = 'The answer is hard-coded, so it is the same whatever the tools return.';

const BRANCHING_NODE = /^(If|For|While|Try|Match)Statement$|^ConditionalExpression$/;

/** Returns whether the code's last `submit_result` submits the same value whatever the tools return. */
export function submitsConstant(code: string): boolean {
  const usesByName = new Map<string, SyntaxNode[]>();
  parser.parse(code).iterate({
    enter({ node }) {
      if (node.name !== 'VariableName') return;
      const name = textOf(node, code);
      if (!usesByName.get(name)?.push(node)) usesByName.set(name, [node]);
    },
  });

  const isConstant = (node: SyntaxNode): boolean => {
    if (node.name !== 'VariableName') return childrenOf(node).every(isConstant);
    if (node.nextSibling?.name === 'AssignOp' || textOf(node, code) === 'dict') return true;
    // A variable that is assigned once and used only here cannot have been changed in between.
    const [firstUse, ...otherUses] = usesByName.get(textOf(node, code)) ?? [];
    const assignment = firstUse?.nextSibling?.name === 'AssignOp' ? firstUse.parent : undefined;
    if (otherUses.length !== 1 || assignment?.name !== 'AssignStatement') return false;
    return assignment.to <= node.from && !isInsideBranch(assignment) && isConstant(assignment);
  };
  const args = usesByName.get(SUBMIT_RESULT)?.at(-1)?.nextSibling;
  return args?.name === 'ArgList' && !isInsideBranch(args) && isConstant(args);
}

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

function isInsideBranch({ parent }: SyntaxNode): boolean {
  return parent !== null && (BRANCHING_NODE.test(parent.name) || isInsideBranch(parent));
}
