"""Renders a swarm with the display module and threading model given, and checks the pixels."""

import sys

import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d.core import CardMaker, ClockObject, NodePath, Texture, load_prc_file_data

from p3dcollide import CollisionWorld, ProjectileSwarm

load_prc_file_data("", "audio-library-name null\nwin-size 200 200\nbackground-color 0 0 0 1")
load_prc_file_data("", f"threading-model {sys.argv[2]}")
base = ShowBase(windowType="none")
pipe = base.makeModulePipe(sys.argv[1])
if pipe is None or not base.openWindow(type="offscreen", pipe=pipe, requireWindow=False):
    print("no display")
    sys.exit()
base.camLens.set_fov(90, 90)
base.cam.set_y(-10)
screen = Texture()
base.win.add_render_texture(screen, base.win.RTM_copy_ram)


def red_places():
    """The X and Z of the whole-numbered places that are red."""
    for _ in range(3):  # one for each stage of the pipeline
        base.graphicsEngine.render_frame()
    base.graphicsEngine.sync_frame()
    pixels = np.array(memoryview(screen.get_ram_image_as("RGB")), int).reshape(200, 200, 3)[::10, ::10]
    return sorted((x - 10, z - 10) for z, x in np.argwhere(pixels[..., 0] > pixels[..., 2] + 200).tolist())


card = CardMaker("card")
card.set_frame(-1, 1, -1, 1)
model = NodePath(card.generate())
model.set_scale(0.8)
model.set_color(1, 0, 0, 1)
world = CollisionWorld(base.render)
swarm = ProjectileSwarm(world, 0.4)
drawing = swarm.draw(model)
assert red_places() == []
swarm.spawn([(-5, 0, 2), (3, 0, -4)], (1, 0, 0))
state = world.snapshot()
world.step(1)
assert red_places() == [(-4, 2), (4, -4)]
assert sum(path.node().get_num_geoms() for path in drawing.find_all_matches("**/+GeomNode")) == 1
swarm.spawn(np.tile((0, 0, 7), (3000, 1)), (0, 0, 0))
world.step(1)
assert red_places() == [(-3, 2), (0, 7), (5, -4)]
world.restore(state)
assert red_places() == [(-5, 2), (3, -4)]
clock = ClockObject.get_global_clock()
clock.mode = ClockObject.M_non_real_time
clock.dt = 0.25
clock.tick()
swarm.velocities = (4, 0, 0)
world.start(fixed_dt=0.5, interpolate=True)
for _ in range(3):
    base.taskMgr.step()
assert world.alpha == 0.5 and red_places() == [(-4, 2), (4, -4)]
swarm.destroy()
assert red_places() == []
print("drawn")
