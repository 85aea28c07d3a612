"""Steps a world for the local PStats server at the port given, until it is killed."""

import sys
import time

from panda3d.core import NodePath, PStatClient, load_prc_file_data

from p3dcollide import CollisionWorld, MovingBlock, SphereCollider

load_prc_file_data("", "pstats-tcp-ratio 1\npstats-threaded-write false")
render = NodePath("render")
world = CollisionWorld(render)
for _ in range(4):
    SphereCollider(parent=render)
MovingBlock(world, SphereCollider(parent=render, center=(9, 0, 0)), (1, 0, 0))
world.show_debug()
deadline = time.monotonic() + 60
while time.monotonic() < deadline:
    if PStatClient.is_connected() or PStatClient.connect("127.0.0.1", int(sys.argv[1])):
        world.step(1 / 60)
        PStatClient.main_tick()
    time.sleep(0.02)
