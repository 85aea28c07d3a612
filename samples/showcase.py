"""One half of the gallery: a world of shapes, and a drawing of its contacts, rays and sweep."""

from typing import Literal

import numpy as np
from panda3d.core import (
    LineSegs,
    LPoint3f,
    LVecBase3f,
    LVector3f,
    TextNode,
    TransformState,
    TransparencyAttrib,
)

from p3dcollide import CircleCollider, Collider, CollisionWorld, Hit, SphereCollider

from .looks import draw, dress, rectangle, rgba
from .sample import Colour, Node, Sample

BOTTOM, TOP = -5.7, 5.4
RAYS, RAY_LENGTH, SWEEP_LENGTH, BALL_RADIUS = 28, 5, 12, 0.5
RED, YELLOW, GREEN, WHITE = (1, 0.15, 0.2, 1), (1, 0.88, 0.4, 1), (0.4, 1, 0.55, 1), (1, 1, 1, 1)


class Showcase:
    def __init__(
        self, parent: Node, plane: Literal["xz"] | None, left: float, right: float, colour: str
    ) -> None:
        self.left, self.right = left, right
        self.root = parent.attach_new_node("showcase")
        self.root.set_scissor(LPoint3f(left, 0, BOTTOM), LPoint3f(right, 0, TOP))
        self.world = CollisionWorld(self.root, plane=plane)
        self.starts: dict[Collider, TransformState] = {}
        self.labels: dict[Collider, Node] = {}

        wall = draw(parent, rectangle(left, BOTTOM, right - left, TOP - BOTTOM), rgba(colour))
        wall.set_y(2.9)
        wall.set_light_off()
        self.overlay = self.root.attach_new_node("overlay")
        self.overlay.set_light_off()
        self.overlay.set_depth_test(False)
        self.overlay.set_bin("fixed", 0)
        self.lines = self.overlay.attach_new_node("lines")
        self.write("2D world" if plane else "3D world", 0.42).set_pos(left + 1.2, 0, TOP - 0.55)

    def add(
        self, shape: Collider, colour: str, x: float, z: float, hpr: tuple[float, float, float] = (0, 0, 0)
    ) -> None:
        shape.name = type(shape).__name__.removesuffix("Collider")
        shape.mask = 1  # so that it doesn't notice the tools
        dress(shape, colour).set_two_sided(True)
        self.labels[shape] = self.write(shape.name, 0.36)
        shape.set_hpr(hpr)
        self.place(shape, x, z)

    def add_tools(
        self, sample: Sample, lamp: tuple[float, float], ball: tuple[float, float], aim: float
    ) -> None:
        """A star that casts rays, and a ball that is swept along its X axis."""
        kind = CircleCollider if self.world.plane else SphereCollider
        self.lamp, self.ball = (
            kind(BALL_RADIUS, name=name, layer="tools", mask=0) for name in ("star", "ball")
        )
        star = sample.model("star", self.lamp)
        star.set_pos_hpr_scale((0, -1.5, 0), (0, 0, 0), (1.3, 1, 1.3))
        star.set_light_off()
        sample.dress_ball(self.ball, BALL_RADIUS, GREEN, "awake")
        self.ghost = sample.model("ball", self.overlay)
        self.ghost.set_scale(BALL_RADIUS)
        self.ghost.set_color(*GREEN[:3], 0.45)
        self.ghost.set_transparency(TransparencyAttrib.M_alpha)
        self.ball.set_r(aim)
        self.place(self.lamp, *lamp)
        self.place(self.ball, *ball)

    def show_results(self) -> None:
        pen = LineSegs()
        pen.set_thickness(2)
        self.show_rays(pen)
        self.show_sweep(pen)
        self.lines.remove_node()
        self.lines = self.overlay.attach_new_node(pen.create())
        pen.set_thickness(5)
        for contact in self.world.contacts():
            mark(pen, contact.point, contact.normal * contact.depth, RED)  # the shortest way apart
        self.lines.attach_new_node(pen.create())
        for shape, label in self.labels.items():
            label.set_pos(shape.get_x(), 0, max(shape.get_z() - 1.5, BOTTOM + 0.3))
            label.set_color_scale((1, 0.45, 0.45, 1) if shape.is_colliding else WHITE)

    def show_rays(self, pen: LineSegs) -> None:
        origin, facing = self.lamp.get_pos(), self.lamp.get_quat()
        self.ray_hits: list[Hit] = []
        for turn in np.arange(RAYS) * 2 * np.pi / RAYS:
            way = facing.xform(LVector3f(np.cos(turn), 0, np.sin(turn)))
            hit = self.world.raycast(origin, way, RAY_LENGTH, mask=1)
            reach = hit.distance if hit else RAY_LENGTH
            line(
                pen,
                origin + way * min(reach, 0.7),
                origin + way * reach,
                YELLOW if hit else (0.45, 0.47, 0.5, 1),
            )
            if hit:
                self.ray_hits.append(hit)
                mark(pen, hit.point, hit.normal * 0.3, WHITE, size=0.05)

    def show_sweep(self, pen: LineSegs) -> None:
        start, facing = self.ball.get_pos(), self.ball.get_quat()
        move = facing.get_right() * SWEEP_LENGTH
        self.sweep_hit = hit = self.world.sweep(self.ball, move, mask=1)
        end = start + move * (hit.fraction if hit else 1)
        self.ghost.set_pos(end)
        for side in (-BALL_RADIUS, BALL_RADIUS):
            line(pen, start + facing.get_up() * side, end + facing.get_up() * side, GREEN)
        if hit:
            mark(pen, hit.point, hit.normal * 0.5, WHITE)

    def place(self, shape: Collider, x: float, z: float) -> None:
        shape.reparent_to(self.root)
        shape.set_pos(x, 0, z)
        self.starts[shape] = shape.get_transform()

    def tidy(self) -> None:
        for shape, transform in self.starts.items():
            shape.set_transform(transform)

    def keep_inside(self, point: LPoint3f) -> LPoint3f:
        return LPoint3f(min(max(point.x, self.left), self.right), 0, min(max(point.z, BOTTOM), TOP))

    def write(self, words: str, size: float) -> Node:
        text = TextNode("label")
        text.text, text.align = words, TextNode.A_center
        text.set_shadow(0.05, 0.05)
        label = self.overlay.attach_new_node(text)
        label.set_scale(size)
        label.set_bin("fixed", 1)
        return label


def line(pen: LineSegs, start: LVecBase3f, end: LVecBase3f, colour: Colour) -> None:
    pen.set_color(colour)
    pen.move_to(start)
    pen.draw_to(end)


def mark(pen: LineSegs, point: LPoint3f, normal: LVector3f, colour: Colour, size: float = 0.12) -> None:
    """A diamond at a point, and a line along its normal."""
    line(pen, point + normal, point, colour)
    for x, z in ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 0)):
        pen.draw_to(point + LVector3f(x, 0, z) * size)
