"""Every public name has a docstring, so that help() and editors can explain it."""

import ast
import inspect
import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import p3dcollide
import p3dcollide.dropin


def is_ours(cls):
    return cls.__module__.partition(".")[0] == "p3dcollide"


def own_members(cls):
    """The methods and properties that this package gives a class. Plain fields cannot hold a docstring."""
    members = {}
    for base in filter(is_ours, reversed(cls.__mro__)):
        members |= vars(base)
    return {
        name: member
        for name, member in members.items()
        if not name.startswith("_")
        and hasattr(member, "__get__")
        and not inspect.ismemberdescriptor(member)
        and name not in getattr(cls, "_fields", ())
    }


def has_docstring(value):
    text = value.__doc__
    return bool(text and text.strip()) and text != type(value).__doc__


def has_note(module, name):
    """A constant's docstring is a string after its assignment, where editors look for one."""
    for file in Path(module.__file__).parent.rglob("*.py"):
        source = file.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(source)) if name in source else ():
            body = node.body if isinstance(node, ast.Module | ast.If | ast.Try) else []
            for statement, after in pairwise(body):
                if ast.unparse(statement).startswith((f"{name} =", f"{name}:")) and is_string(after):
                    return True
    return False


def is_string(statement):
    return isinstance(statement, ast.Expr) and isinstance(getattr(statement.value, "value", None), str)


def undocumented(name, value):
    found = [] if has_docstring(value) else [name]
    if inspect.isclass(value):
        found += [f"{name}.{key}" for key, member in own_members(value).items() if not has_docstring(member)]
    return found


def undocumented_exports():
    found = []
    for module in (p3dcollide, p3dcollide.dropin):
        for name in module.__all__:
            value = getattr(module, name)
            if callable(value):
                found += undocumented(name, value)
            elif not has_note(module, name):
                found.append(name)
    return found


def test_every_public_name_has_a_docstring():
    assert undocumented_exports() == []


def test_the_uncompiled_engine_has_them_too():
    project = Path(p3dcollide.__file__).parent.parent
    environment = os.environ | {"P3DCOLLIDE_UNCOMPILED": "1", "PYTHONPATH": str(project)}
    result = subprocess.run(
        [sys.executable, __file__], env=environment, capture_output=True, text=True, timeout=300
    )
    assert result.stdout.strip() == "False []", result.stderr


def test_missing_docstrings_are_found():
    class Bare(p3dcollide.CollisionWorld):
        __module__ = "p3dcollide.bare"
        size = property(lambda self: 1)

        def step(self, dt):
            pass

        @classmethod
        def make(cls):
            pass

    assert sorted(undocumented("Bare", Bare)) == ["Bare", "Bare.make", "Bare.size", "Bare.step"]
    assert {"raycast", "gravity", "start"} <= own_members(Bare).keys()
    assert not has_note(p3dcollide, "TASK_SORT")


if __name__ == "__main__":
    print(p3dcollide.COMPILED, undocumented_exports())
