"""Refuses, by file and line, any Python in a chip's methods that would not mean the same in C."""

import ast
from pathlib import Path

ALLOWED = (
    *(ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return, ast.Pass),
    *(ast.If, ast.While, ast.For, ast.Break, ast.Continue),
    *(ast.Match, ast.match_case, ast.MatchValue, ast.MatchOr, ast.MatchAs),
    *(ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Constant, ast.IfExp, ast.Tuple),
    *(ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.boolop, ast.unaryop, ast.expr_context),
    *(ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod, ast.LShift, ast.RShift),
    *(ast.BitAnd, ast.BitOr, ast.BitXor),
    *(ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
)


class UnsupportedError(Exception):
    def __init__(self, file: Path, line: int, cause: str) -> None:
        super().__init__(f"{file}:{line}: cannot compile {cause}")


def check(function: ast.FunctionDef, file: Path) -> None:
    """Raises `UnsupportedError` unless the function, less its docstring, keeps to the subset."""
    arguments = function.args
    if arguments.defaults or arguments.kwonlyargs or arguments.vararg or arguments.kwarg:
        raise UnsupportedError(file, function.lineno, "anything but plain positional parameters")
    for statement in function.body:
        _check(statement, function, file, statement.lineno)


def _check(node: ast.AST, parent: ast.AST, file: Path, line: int) -> None:
    line = getattr(node, "lineno", line)
    if cause := _unsupported_cause(node, parent):
        raise UnsupportedError(file, line, cause)
    for child in ast.iter_child_nodes(node):
        _check(child, node, file, line)


def _unsupported_cause(node: ast.AST, parent: ast.AST) -> str | None:
    match node:
        case ast.Constant(value=value) if not isinstance(value, int):
            return f"the literal {value!r}: only integers and booleans"
        case ast.Tuple() if not isinstance(parent, ast.Compare):
            return "a tuple, except after `in`"
        case ast.MatchAs(name=str(name)):
            return f"`case {name}`, which binds a name instead of comparing with it"
        case ast.Subscript(slice=ast.UnaryOp(op=ast.USub())):
            return "a negative index"
        case ast.For(iter=ast.Call(func=ast.Name(id="range"))):
            return None
        case ast.For():
            return "a loop over anything but range()"
    return None if isinstance(node, ALLOWED) else f"a {type(node).__name__} expression or statement"
