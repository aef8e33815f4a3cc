"""A key for the code that makes a cached result, so that an update drops only what it may have changed."""

import ast
from functools import cache
from pathlib import Path
from typing import Any

from .keys import key_of

PACKAGE = Path(__file__).parents[1]
# These decide no pixel, or reach a result only through values that are in its key.
INERT = {
    "config",
    "settings",
    "errors",
    "disk_space",
    "progress",
    "messages",
    "cache.clips",
    "host.model_files",
    "host.startup",
    "models.model_config",
}


@cache
def code_key(*modules: str, package: Path = PACKAGE) -> str:
    """Of modules, named as in "pose.dwpose", and of all that they import, less comments, docstrings and errors."""
    found: dict[str, str] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        if module not in found and module not in INERT:
            found[module], imported = _read(module, package)
            pending += imported
    return key_of(sorted(found.items()))


@cache
def _read(module: str, package: Path) -> tuple[str, list[str]]:
    reader = _WithoutWords()
    tree = reader.visit(ast.parse(_file_of(module, package).read_bytes()))
    imported = []
    for node in reader.imports:
        if node.level:
            source = module.split(".")[: -node.level] + (node.module.split(".") if node.module else [])
            imported += [".".join(source), *(".".join([*source, alias.name]) for alias in node.names)]
    return ast.unparse(tree), [name for name in imported if _file_of(name, package).is_file()]


def _file_of(module: str, package: Path) -> Path:
    return package / f"{module.replace('.', '/')}.py"


class _WithoutWords(ast.NodeTransformer):
    def __init__(self) -> None:
        self.imports: list[ast.ImportFrom] = []

    def visit(self, node: ast.AST) -> Any:
        """Expressions are most of a tree, and hold no statement."""
        return node if isinstance(node, ast.expr) else super().visit(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.ImportFrom:
        self.imports.append(node)
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_Raise(self, node: ast.Raise) -> ast.Raise:
        return ast.Raise()
