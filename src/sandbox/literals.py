"""A cell that prints what the script in the global `source` holds, without running it."""

import ast
import dis
import json
from collections.abc import Iterator
from types import CodeType

source: str = globals()["source"]


def literals(node: ast.AST) -> Iterator[tuple[int, int, str | float]]:
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Constant(value=bool()):
            pass  # A docstring has no effect, and a flag is no datum.
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number) | float(number))):
            yield node.lineno, node.col_offset, exact(-number)
        case ast.Constant(value=int(number) | float(number)):
            yield node.lineno, node.col_offset, exact(number)
        case ast.Constant(value=str(text)):
            yield node.lineno, node.col_offset, text
        case ast.Constant(value=bytes(data)):
            yield node.lineno, node.col_offset, data.decode("latin-1")
        case _:
            for child in ast.iter_child_nodes(node):
                yield from literals(child)


def exact(number: float) -> str | float:
    return number if abs(number) <= 2**53 else repr(number)


def global_names(code: CodeType) -> Iterator[str]:
    """The compiler has already told globals from locals."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from global_names(constant)


try:
    tree = ast.parse(source)
    compiled = compile(tree, "script", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
except SyntaxError as error:
    raise SystemExit(f"line {error.lineno}: {error.msg}") from None
found = [{"line": line, "value": value} for line, _, value in sorted(literals(tree), key=lambda each: each[:2])]
print(json.dumps({"literals": found, "names": sorted(set(global_names(compiled)))}))
