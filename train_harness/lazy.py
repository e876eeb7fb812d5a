"""Public names that are imported only when they are used."""

import ast
import importlib
import inspect
import sys
from collections.abc import Callable
from typing import Any


def on_first_use(module_name: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of a module whose `from` imports stand under `if TYPE_CHECKING`."""
    module = sys.modules[module_name]
    statements = (node for node in ast.walk(ast.parse(inspect.getsource(module))) if isinstance(node, ast.ImportFrom))
    origins = {each.asname or each.name: (str(node.module), each.name) for node in statements for each in node.names}

    def attribute(name: str) -> Any:
        if name not in origins:
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}", name=name, obj=module)
        origin, own_name = origins[name]
        setattr(module, name, value := getattr(importlib.import_module(origin), own_name))
        return value

    return attribute, lambda: sorted({*vars(module), *origins})
