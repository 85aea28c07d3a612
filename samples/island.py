"""The playground's level. Each part is a collider with its art beneath it."""

from itertools import product
from typing import TypeAlias

import numpy as np
from panda3d.core import TransparencyAttrib

from p3dcollide import (
    BoxCollider,
    ConvexCollider,
    CylinderCollider,
    HeightfieldCollider,
    MovingBlock,
    PlaneCollider,
    PushableBody,
    SphereCollider,
)

from .looks import draw, dress, grid, rgba, triangles_of
from .sample import Sample

Triple: TypeAlias = tuple[float, float, float]

STONE, PALE_STONE, VIOLET = "c4bfd6", "e6e0ee", "9d8af0"
HALF_WIDTH, SPACING, SEA_LEVEL = 36, 1.5, -1.5
HILLS = [(21, 8, 3.5), (-20, 13, 4.5), (12, 22, 3.5), (-21, -9, 2.5), (19, -12, 2)]  # x, y, height
FIRS = [(-17, 10), (-21, 5), (-13, 17), (-8, 20), (9, 19), (15, 16), (23, 3), (17, -9), (-19, -7), (-14, -15)]


class Island:
    def __init__(self, sample: Sample) -> None:
        self.world, self.root, self.model = sample.world, sample.base.render, sample.model
        self.add_terrain()
        self.add_castle()

        self.lift = MovingBlock(
            self.world,
            self.box("lift", (3, 3, 0.2), (0, 10.45, 2.01), VIOLET),
            (0, 0, 1.5),
            path=[(0, 10.45, 6.4)],
            rays=2,
        )
        self.crusher = self.add_crusher(-8.5, 6)
        self.crates = [self.add_crate(at) for at in [(5.5, -1, 0.5), (7, 0.5, 0.5), (7, 0.5, 1.51)]]
        self.box("pillar", (1.6, 1.6, 2.6), (11, 0.5, 0), STONE)  # too high to jump on without a crate

        # Whatever turns or moves a floor carries its riders, so this needs no body.
        self.turntable = CylinderCollider(2.6, 0.5, parent=self.root, name="turntable")
        self.turntable.set_pos(7, -6, 0)
        self.model("turntable", self.turntable).set_scale(2.6, 2.6, 0.5)

        for x, height in [(-8, 1.5), (-8.5, 3), (-9, 4.5)]:
            floor = self.box("one-way floor", (3, 3, 0.15), (x, -4.5, height - 0.15), "8fe6ffb8")
            floor.one_way, floor.layer = True, "glass"  # the camera looks through this layer
            floor.set_transparency(TransparencyAttrib.M_alpha)

        places = [
            (0, 5.5, 2),
            (0, 13.5, 6),
            (-8.5, 6, 0),
            (-9, -4.5, 4.5),
            (11, 0.5, 2.6),
            self.ground(21, 8),
        ]
        self.coins = [self.add_coin(at) for at in [*places, (8.9, -6, 0.25)]]
        self.coins[-1].wrt_reparent_to(self.turntable)

    def add_terrain(self) -> None:
        steps = np.arange(-HALF_WIDTH, HALF_WIDTH + 1, SPACING)
        x, y = np.meshgrid(steps, steps, indexing="ij")
        hills = sum(top * np.exp(-((x - a) ** 2 + (y - b) ** 2) / 40) for a, b, top in HILLS)
        wild = np.clip((np.maximum(abs(x), abs(y - 3)) - 13.5) / 7, 0, 1)  # the middle is level
        shore = np.clip((np.hypot(x, y) - 26) / 9, 0, 1) ** 2
        heights = wild * (hills + 0.3 * np.sin(x * 0.7) * np.cos(y * 0.6)) - 5 * shore
        terrain = HeightfieldCollider(heights, SPACING, parent=self.root, name="terrain", mask=0)
        terrain.set_pos(-HALF_WIDTH, -HALF_WIDTH, 0)

        corners = triangles_of(terrain)
        middles = corners.mean(axis=1)
        chequer = (middles[:, :2] // SPACING).sum(axis=1, keepdims=True) % 2
        grass = np.where(chequer, rgba("8fd46e"), rgba("84cc66"))
        draw(terrain, corners, np.where(middles[:, 2:] < -0.5, rgba("f5e2a8"), grass))

        self.sea = PlaneCollider(
            center=(0, 0, SEA_LEVEL), parent=self.root, name="sea", trigger=True, mask="hero"
        )
        x, y = np.mgrid[-140:141:20, -140:141:20]
        draw(self.sea, grid(np.dstack([x, y, np.full(x.shape, SEA_LEVEL)])), rgba("62bdf0"))

        for x, y in FIRS:
            tree = CylinderCollider(1.2, 4, center=(0, 0, 2), parent=self.root, name="fir", mask=0)
            tree.set_pos(self.ground(x, y))
            self.model("fir", tree).set_scale(1.5)

    def add_castle(self) -> None:
        self.box("terrace", (8, 9, 2), (0, 7.5, 0), STONE)
        self.box("tower", (6, 3.5, 6), (0, 13.75, 0), STONE)
        for x, y in product((-2.6, 2.6), (12.4, 15.1)):
            self.box("battlement", (0.8, 0.8, 0.8), (x, y, 6), "ff8f9c")
        for step in range(8):
            self.box("stairs", (3, 0.5, 0.25 * (step + 1)), (0, step / 2 - 0.75, 0), PALE_STONE)
        for name, top, foot, colour in [("ramp", 4, 10, "f2cd85"), ("steep slope", -4, -5.2, "ff8f7d")]:
            wedge = [(x, y, z) for x, z in [(top, 2), (top, 0), (foot, 0)] for y in (3, 7)]
            dress(ConvexCollider(wedge, parent=self.root, name=name), colour)

    def add_crusher(self, x: float, y: float) -> MovingBlock:
        for side in (-2, 2):
            self.box("gate", (0.8, 3, 5.5), (x + side, y, 0), STONE)
        self.box("gate", (5.2, 3.4, 0.6), (x, y, 5.5), "ff8f9c")
        block = self.box("crusher", (3, 2.6, 1), (x, y, 4), VIOLET)
        face = self.model("lift", block)
        face.set_y(-1.32)
        face.set_light_off()
        # With no room left it turns back, be that at the ground, the gate or your head.
        return MovingBlock(self.world, block, (0, 0, -3), when_blocked="reverse", rays=2)

    def add_crate(self, at: Triple) -> PushableBody:
        crate = BoxCollider(parent=self.root, name="crate")
        crate.set_pos(at)
        self.model("crate_box", crate)
        return PushableBody(self.world, crate)

    def add_coin(self, above: Triple) -> SphereCollider:
        coin = SphereCollider(0.45, parent=self.root, name="coin", trigger=True, mask="hero")
        coin.set_pos(above[0], above[1], above[2] + 0.8)
        model = self.model("coin", coin)
        model.set_p(90)
        model.set_color_scale(1.3, 1.3, 1.3, 1)
        return coin

    def box(self, name: str, size: Triple, foot: Triple, colour: str) -> BoxCollider:
        box = BoxCollider(size, parent=self.root, name=name)
        box.set_pos(foot[0], foot[1], foot[2] + size[2] / 2)
        dress(box, colour)
        return box

    def ground(self, x: float, y: float) -> Triple:
        hit = self.world.raycast((x, y, 50), (0, 0, -1))
        assert hit is not None
        return x, y, hit.point.z
