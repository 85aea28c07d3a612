"""An editor, mypy and help() must see real types on the public surface."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import p3dcollide as pc

PROGRAM = """
from panda3d.core import NodePath
from p3dcollide import *

render = NodePath("render")
world = CollisionWorld(render)
hero = CharacterController(world, CapsuleCollider(parent=render))
block = MovingBlock(world, BoxCollider(parent=render), (1, 0, 0))

hit = world.raycast((0, 0, 9), (0, 0, -1), 50, mask=["walls", 2], ignore=[hero.node], triggers=True)
assert hit is not None and hero.floor is not None
reveal_type(hit.collider)  # Collider
reveal_type(hit.collider.name)  # str
reveal_type(hero.floor)  # Collider
reveal_type(hero.hits[0].collider.world_center)  # LPoint3f
reveal_type(world.contacts()[0].other)  # Collider
reveal_type(world.overlap_point(hero.position)[0])  # Collider
reveal_type(world.raycast_many([(0, 0, 9)], (0, 0, -1)).collider(0))  # Collider | None
reveal_type(world.snapshot())  # Snapshot


@block.on_blocked
def turned(blocked: Blocked) -> None:
    reveal_type(blocked.obstacle)  # Collider
    reveal_type(blocked.squeezed[0])  # CharacterController | PushableBody


hit.collider.nmae  # error
world.raycast((0, 0, 9), (0, 0, -1), "far")  # error
world.sweep(render, (1, 0, 0))  # error
world.restore(None)  # error
hero.jump(height="high")  # error
hero.max_slope = "steep"  # error
"""


def test_mypy_understands_a_users_program(tmp_path):
    (tmp_path / "game.py").write_text(PROGRAM)
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nstrict = true\nfollow_imports = silent\nmypy_path = {Path(pc.__file__).parent.parent}\n"
    )
    output = subprocess.run(
        [sys.executable, "-m", "mypy", "game.py"], cwd=tmp_path, capture_output=True, text=True
    )
    found = {}
    for line, kind, text in re.findall(r"^game.py:(\d+): (error|note): (.*)", output.stdout, re.MULTILINE):
        revealed = re.fullmatch(r'Revealed type is "(.*)"', text)
        if revealed or kind == "error":
            found[int(line)] = re.sub(r"\w+\.", "", revealed[1]) if revealed else "error"
    lines = enumerate(PROGRAM.splitlines(), 1)
    assert found == {number: line.partition("  # ")[2] for number, line in lines if "  # " in line}


@pytest.mark.parametrize(
    "owner",
    [pc.CollisionWorld, pc.CharacterController, pc.PushableBody, pc.MovingBlock, pc.TurningBlock, pc.Hits],
)
def test_help_shows_no_private_or_vague_type(owner):
    methods = [member for name, member in inspect.getmembers(owner, callable) if not name.startswith("_")]
    assert methods
    for method in methods:
        signature = inspect.signature(method)
        hints = [
            signature.return_annotation,
            *(p.annotation for p in list(signature.parameters.values())[1:]),
        ]
        for hint in hints:
            assert hint is not inspect.Signature.empty, method
            assert not re.fullmatch(r"(typing\.)?(Any|Flag|Int|Vec|list\[Any\])", str(hint)), method
