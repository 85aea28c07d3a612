"""A third-person camera that never enters a wall."""

from math import radians, tan

from direct.showbase.ShowBase import ShowBase
from panda3d.core import LVector3f

from p3dcollide import CollisionWorld, SphereCollider

from .sample import Node

FARTHEST, RETURN_SPEED = 9.0, 10
LOOK_AHEAD = 7  # degrees above the pivot
ROOM = 0.3  # the radius kept clear around the lens


class FollowCamera:
    """Sweeps a sphere back from `pivot`, which must have that much room, and sits where it stops."""

    def __init__(self, base: ShowBase, world: CollisionWorld, pivot: Node) -> None:
        self.base, self.world, self.pivot = base, world, pivot
        self.heading, self.pitch, self.distance = 0.0, -20.0, FARTHEST
        self.probe = SphereCollider(ROOM, mask=1)
        base.camLens.set_min_fov(52)
        self.fit_lens()

    def fit_lens(self) -> None:
        """Puts the near plane's corners inside the sphere, whatever the window's shape."""
        across, upright = (tan(radians(angle / 2)) for angle in self.base.camLens.get_fov())
        self.base.camLens.set_near_far(0.95 * ROOM / LVector3f(across, 1, upright).length(), 250)

    def turn(self, left: float, up: float = 0) -> None:
        self.heading += left
        self.pitch = min(max(self.pitch + up, -70), -2)

    def follow(self, dt: float) -> None:
        camera = self.base.camera
        camera.set_hpr(self.heading, self.pitch, 0)
        back = -camera.get_quat().get_forward()
        self.probe.set_pos(self.pivot.get_pos(self.world.root))
        # It moves in at once, and out gently.
        self.distance = min(self.distance + RETURN_SPEED * dt, FARTHEST)
        if hit := self.world.sweep(self.probe, back * self.distance):
            self.distance = hit.distance
        camera.set_pos(self.probe.get_pos() + back * self.distance)
        camera.set_p(self.pitch + LOOK_AHEAD)
