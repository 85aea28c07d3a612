"""Steer a sphere among others. It is red exactly while it touches one."""

from math import cos, sin

from direct.showbase.ShowBase import ShowBase
from panda3d.core import LVector3f

from p3dcollide import CollisionWorld, Contact, SphereCollider

from .sample import DOWN, LEFT, RIGHT, UP, Colour, Node, Sample

RED, YELLOW = (1, 0.1, 0.1, 1), (1, 0.82, 0.2, 1)
BLUE, VIOLET = (0.4, 0.7, 1, 1), (0.72, 0.55, 1, 1)
RADIUS, SPEED = 0.8, 6
REACH_X, REACH_Y = 8.5, 6
STILL = [(0, 1.5, 1.5), (-6.5, -3, 1), (6.5, -2.5, 1.2), (-6, 4, 0.9), (3, -4.8, 0.6)]  # x, y, radius


class Spheres(Sample):
    summary = "3D: a sphere that turns red while it touches another"
    keys = "Arrows or W, A, S, D: steer"
    script = (
        ("arrow_left", 0, 45),
        ("arrow_right", 60, 180),
        ("arrow_up", 85, 100),
        ("arrow_up", 200, 270),
        ("arrow_left", 270, 380),
    )

    def __init__(self, base: ShowBase) -> None:
        super().__init__(base, CollisionWorld(base.render))
        self.show_lawn()
        self.time = 0.0
        self.shadows: list[tuple[SphereCollider, Node]] = []

        self.still = []
        for x, y, radius in STILL:
            self.still.append(self.add_sphere("sleeper", radius, BLUE, "asleep"))
            self.still[-1].set_pos(x, y, radius)
        self.runners = [self.add_sphere("runner", 0.7, VIOLET, "awake") for _ in range(2)]
        self.bouncer = self.add_sphere("bouncer", 0.9, VIOLET, "awake")

        self.player = self.add_sphere("player", RADIUS, YELLOW, "awake")
        self.player.set_pos(-1.5, -4, RADIUS)
        self.player.on_enter(self.show_touch)
        self.player.on_exit(self.show_touch)
        self.show_touch()

    def show_touch(self, contact: Contact | None = None) -> None:
        # Leaving one sphere may still leave it touching another, so ask rather than toggle.
        touching = self.player.is_colliding
        self.player.find("ball.egg").set_color(RED if touching else YELLOW)
        self.status.text = "Touching!" if touching else "Clear"

    def update(self, dt: float) -> None:
        """Only moves nodes: the world follows them by itself."""
        way = LVector3f(self.axis(LEFT, RIGHT), self.axis(DOWN, UP), 0).normalized()
        x, y, z = self.player.get_pos() + way * SPEED * dt
        self.player.set_pos(min(max(x, -REACH_X), REACH_X), min(max(y, -REACH_Y), REACH_Y), z)
        self.player.set_h(way.x * 30)

        self.time += dt
        for runner, head_start in zip(self.runners, (0.5, 3.6), strict=True):
            angle = 0.9 * self.time + head_start
            runner.set_pos(4 * cos(angle), 1.5 + 3.6 * sin(angle), runner.radius)
        self.bouncer.set_pos(6.3, 3, self.bouncer.radius + 3 * abs(sin(2.2 * self.time)))
        for sphere, shadow in self.shadows:
            shadow.set_pos(sphere.get_x() + 0.15, sphere.get_y(), 0.04)

    def add_sphere(self, name: str, radius: float, colour: Colour, face: str) -> SphereCollider:
        sphere = SphereCollider(radius, parent=self.base.render, name=name)

        self.dress_ball(sphere, radius, colour, face)
        shadow = self.model("shadow", self.base.render)
        shadow.set_scale(radius)
        shadow.set_light_off()
        shadow.set_depth_write(False)
        self.shadows.append((sphere, shadow))
        return sphere
