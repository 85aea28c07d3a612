"""Tiles are edited in place, keep nothing for good, and lock no other thread out."""

import gc
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from panda3d.core import NodePath

import p3dcollide as pc

SAVING = """
import sys
import numpy as np
from panda3d.core import Filename, Loader, LoaderOptions, NodePath
import p3dcollide as pc

level = NodePath("level")
world = pc.CollisionWorld(level)
tiles = pc.TileMapCollider([[1, 1], [1, 1]], parent=level)
mesh = pc.MeshCollider(np.eye(3), [(0, 1, 2)], parent=level)
state = world.snapshot()
loader, file = Loader.get_global_ptr(), Filename.from_os_specific(sys.argv[1])
for edit in (
    lambda: None,
    lambda: tiles.set_tile(0, 0, 0),
    lambda: tiles.copy_to(level).set_tile(1, 1, 7),
    lambda: world.restore(state),
    lambda: setattr(mesh, "vertices", 2 * np.eye(3)),
    world.show_debug,
):
    edit()
    request = loader.make_async_save_request(file, LoaderOptions(), level.node())
    loader.save_async(request)
    request.result()
    loaded = NodePath(loader.load_sync(file, LoaderOptions(LoaderOptions.LF_no_cache)))
    saved, live = ([t.rows.tolist() for t in pc.TileMapCollider.find_all(top)] for top in (loaded, level))
    assert saved == live and len(saved) > 0
"""


def test_another_thread_can_save_after_each_kind_of_edit(tmp_path):
    command = [sys.executable, "-c", SAVING, tmp_path / "level.bam"]
    result = subprocess.run(command, cwd=Path(pc.__file__).parents[1], capture_output=True, timeout=60)
    assert result.returncode == 0, result.stderr.decode()


def test_an_edit_does_not_copy_the_grid():
    def address():
        array = tiles.find("**/+GeomNode").node().get_geom(0).get_vertex_data().get_array(0)
        return np.frombuffer(memoryview(array), np.uint8).ctypes.data

    tiles = pc.TileMapCollider(np.ones((100, 100), int))
    tiles.set_tile(0, 0, 0)
    first = address()
    for column in range(100):
        tiles.set_tile(column, 5, 0)
        assert address() == first and tiles.rows[5, column] == 0


@pytest.mark.parametrize("keeper", ["idle world", "pairwise query", "snapshot"])
def test_edits_do_not_pile_up(keeper):
    world = pc.CollisionWorld(NodePath("render"))
    tiles = pc.TileMapCollider([[1, 1]], parent=world.root)
    world.step(0.01)
    kept = world.snapshot() if keeper == "snapshot" else None
    if keeper == "pairwise query":
        tiles.overlaps(pc.SphereCollider())

    def blocks_after(edits):
        for turn in range(edits):
            tiles.set_tile(0, 0, 2 * (turn % 2))
            if keeper != "idle world":
                world.step(0.01)
        gc.collect()
        return sys.getallocatedblocks()

    early = blocks_after(200)
    assert blocks_after(2000) - early < 1000
    if kept is not None:
        world.restore(kept)
        assert tiles.rows.tolist() == [[1, 1]]


@pytest.mark.parametrize("seed", range(3))
def test_snapshots_restore_their_tiles_whichever_others_are_dropped(seed):
    rng = random.Random(seed)
    world = pc.CollisionWorld(NodePath("render"), plane="xz")
    tiles = pc.TileMapCollider(np.zeros((4, 4), int), parent=world.root)
    states = []
    for _ in range(150):
        states.append((world.snapshot(), tiles.rows.tolist()))
        for _ in range(rng.choice([0, 1, 5, 50])):
            tiles.set_tile(rng.randrange(4), rng.randrange(4), rng.randrange(3))
        if len(states) > 6:
            del states[rng.randrange(len(states))]
        if rng.random() < 0.3:
            state, rows = rng.choice(states)
            world.restore(state)
            assert tiles.rows.tolist() == rows
            for row, column in np.ndindex(4, 4):
                assert bool(world.overlap_point((column + 0.5, 3.5 - row))) == bool(rows[row][column])
