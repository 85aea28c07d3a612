"""Renders the debug view with the display module named on the command line, and checks the pixels."""

import gc
import sys

import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d.core import AmbientLight, OrthographicLens, load_prc_file_data

from p3dcollide import BoxCollider, CollisionWorld, PushableBody

load_prc_file_data("", "audio-library-name null\nwin-size 200 200\nbackground-color 0 0 0 1")
base = ShowBase(windowType="none")
pipe = base.makeModulePipe(sys.argv[1])
if pipe is None or not base.openWindow(type="offscreen", pipe=pipe, requireWindow=False):
    print("no display")
    sys.exit()
lens = OrthographicLens()
lens.set_film_size(20, 20)
base.cam.node().set_lens(lens)
base.cam.set_y(-20)
darkness = AmbientLight("darkness")
darkness.color = (0, 0, 0, 1)
base.render.set_light(base.render.attach_new_node(darkness))


def extents():
    """The least and greatest X of the blue pixels, and of the red ones."""
    base.taskMgr.step()
    base.graphicsEngine.render_frame()
    pixels = np.array(memoryview(base.win.get_screenshot().get_ram_image_as("RGB")), int).reshape(200, 200, 3)
    red, blue = pixels[..., 0], pixels[..., 2]
    columns = [np.nonzero(mask.any(axis=0))[0] / 10 - 10 for mask in (blue > red + 100, red > blue + 40)]
    return [(round(found.min()), round(found.max())) if len(found) else None for found in columns]


world = CollisionWorld(base.render)
world.start()
world.show_debug()
assert extents() == [None, None]
still = BoxCollider((2, 2, 2), parent=base.render)
assert extents() == [(-1, 1), None]
mover = BoxCollider((2, 2, 2), parent=base.render)
for x, expected in (
    (6, [(-1, 7), None]),
    (4, [(-1, 5), None]),
    (1, [(-1, 2), (-1, 2)]),
    (-1, [(-2, 1), (-2, 1)]),
    (-5, [(-6, 1), None]),
):
    mover.set_x(x)
    assert extents() == expected, (x, extents())
still.remove_node()
assert extents() == [(-6, -4), None]
world.hide_debug()
assert extents() == [None, None]


def overlay():
    columns = (base.aspect2d.find(f"**/p3dcollide-overlay/{name}") for name in ("names", "values"))
    return dict(zip(*(column.node().text.split("\n") for column in columns), strict=True))


def leftovers():
    return base.render2d.count_num_descendants(), len(base.taskMgr.getAllTasks())


before = leftovers()
PushableBody(world, BoxCollider(parent=base.render, center=(-5, 0, 0), mask=0), gravity_scale=0)
BoxCollider(parent=base.render)
world.show_debug(overlay=True)
assert "Running" in overlay() and overlay()["Step, ms"] == "-"
world.toggle_debug()
assert leftovers() == before
world.toggle_debug()
world.step_once()
rows = overlay()
assert "Paused" in rows and [rows[name] for name in ("Colliders", "Bodies", "Pairs")] == ["3", "1", "1"], rows
phases = sum(float(rows[f"{name}, ms"]) for name in ("Scene", "Bodies", "Pairs", "Nodes", "Events"))
assert phases > 0 and abs(phases - float(rows["Step, ms"])) < 0.004 and float(rows["Drawing, ms"]) > 0, rows
world.show_debug()
assert leftovers() == before
CollisionWorld(base.render).show_debug(overlay=True)
gc.collect()
assert leftovers() == before
world.show_debug(overlay=True)
world.destroy()
assert leftovers() == (before[0], before[1] - 1)
