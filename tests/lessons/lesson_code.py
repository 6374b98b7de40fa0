"""Run a lesson's own definitions, so that its findings are tested on the code that it shows."""

import ast

from tests.editions import edition, run


def _names(node, context):
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def lesson_code(lesson, *names):
    """A namespace with these names from the worked edition, and all that they need."""
    code = [cell.source for cell in edition(lesson).cells if cell.cell_type == "code"]
    wanted, needed = set(names), []
    for node in reversed(ast.parse("\n".join(code)).body):
        is_function = isinstance(node, ast.FunctionDef)
        local = {arg.arg for arg in ast.walk(node) if isinstance(arg, ast.arg)}
        local |= {
            n
            for c in ast.walk(node)
            if isinstance(c, ast.comprehension)
            for n in _names(c.target, ast.Store)
        }
        bound = {node.name} if is_function else _names(node, ast.Store) - local
        keeps = ast.unparse(node).startswith("mine.") and "mine" in wanted
        if isinstance(node, ast.Import | ast.ImportFrom) or bound & wanted or keeps:
            needed.append(ast.unparse(node))
            updates = isinstance(node, ast.AugAssign)  # so it needs what it binds
            wanted = (wanted if updates else wanted - bound) | (
                _names(node, ast.Load) - local - (_names(node, ast.Store) if is_function else set())
            )
    namespace = {"__name__": "__main__"}
    run("\n".join(reversed(needed)), namespace)
    return namespace
