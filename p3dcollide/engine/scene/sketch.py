"""Turns the pieces that the engine collides with into vertices for the debug view."""

from math import acos, cos, sin

import cython
import numpy as np

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Flag, Int, Pose, Singles, Vec
    from ..geometry.buffers import flat_copy, new_buffer, resized
    from ..geometry.convex import HALF_SPACE, SEGMENT
    from ..geometry.pose import map_point, moved_to
    from ..geometry.tolerances import ANGLE_SLACK, FLUSH, INF
    from ..geometry.vec import (
        ZERO,
        add,
        along,
        box_center,
        box_extent,
        cross,
        dot,
        is_zero,
        length,
        neg,
        perpendicular,
        sub,
        times,
        unit,
    )
    from ..motion.block import Block
    from ..motion.body import Body, body_of
    from ..spatial.item import NO_ITEM, Item
    from ..spatial.settings import Layers
    from ..spatial.shapes import Frame
    from .core import WorldCore
    from .layers import read_layers
    from .links import Entry


# An item that has been still for this many steps joins the batch that is rarely redrawn.
SETTLING_STEPS = cython.declare(Int, 60)
# How long the chain that turned a block stays on show, in seconds.
CHAIN_SHOWN = cython.declare(cython.double, 0.75)


@cython.final
@cython.cclass
class Outline:
    """A shape's line ends and triangle corners: three local coordinates each, and a share of the stem."""

    lines: Singles
    faces: Singles

    def __init__(self, lines: Any, faces: Any) -> None:
        self.lines = flat_copy(lines, "f")
        self.faces = flat_copy(faces, "f")


@cython.final
@cython.cclass
class Sketch:
    """The vertices of one batch."""

    values: Singles
    size: Int

    def __init__(self) -> None:
        self.values = new_buffer(96, "f")
        self.size = 0

    def vertices(self) -> Any:
        return np.asarray(self.values)[: self.size]

    @cython.cfunc
    def reserve(self, vertices: Int) -> None:
        if self.size + 3 * vertices > len(self.values):
            self.values = resized(self.values, 2 * self.size + 3 * vertices)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def put(self, point: Vec) -> Int:
        self.values[self.size] = point[0]
        self.values[self.size + 1] = point[1]
        self.values[self.size + 2] = point[2]
        self.size += 3
        return self.size

    @cython.cfunc
    def line(self, start: Vec, end: Vec) -> None:
        self.reserve(2)
        self.put(start)
        self.put(end)

    @cython.cfunc
    def stamp(self, rows: Singles, pose: Pose, stem: Vec) -> None:
        self.reserve(len(rows) // 4)
        for at in range(0, len(rows), 4):
            self.put(along(map_point(pose, (rows[at], rows[at + 1], rows[at + 2])), stem, rows[at + 3]))


@cython.final
@cython.cclass
class Painter:
    world: WorldCore
    frame: Frame
    outline_of: Any
    mask: Optional[Layers]  # None also shows what is on no layer
    still: Sketch
    moving: Sketch
    touching: Sketch
    free_rays: Sketch
    stopped_rays: Sketch
    one_way: Sketch
    motion: Sketch
    chains: Sketch
    still_signature: Any

    def __init__(self, world: WorldCore, outline_of: Any, mask: Any = None) -> None:
        self.world = world
        self.frame = world._space.frame
        self.outline_of = outline_of
        self.mask = None if mask is None else read_layers(mask, "mask")
        self.still = Sketch()
        self.moving = Sketch()
        self.touching = Sketch()
        self.free_rays = Sketch()
        self.stopped_rays = Sketch()
        self.one_way = Sketch()
        self.motion = Sketch()
        self.chains = Sketch()
        self.still_signature = None

    def paint(self) -> dict[str, Any]:
        """The vertices of each batch that may have changed."""
        with self.world._turnstile:
            self.world._check_open()
            self.world._mirror.refresh()
            batches: dict[str, Sketch] = {
                "moving": self.moving,
                "touching": self.touching,
                "free rays": self.free_rays,
                "stopped rays": self.stopped_rays,
                "one-way": self.one_way,
                "motion": self.motion,
                "chains": self.chains,
            }
            for sketch in batches.values():
                sketch.size = 0
            if self.paint_items():
                batches["still"] = self.still
            for block in self.world._stepper.blocks:
                if self.shows_body(block):
                    self.paint_block(block)
            for body in self.world._stepper.bodies:
                if self.shows_body(body):
                    self.paint_body(body)
            return {name: batches[name].vertices() for name in batches}

    def trace(self, collider: Any) -> Any:
        """The line ends of one collider of the world."""
        with self.world._turnstile:
            self.world._check_open()
            self.world._mirror.refresh()
            sketch = Sketch()
            self.draw(self.world._item(collider), sketch, False)
            return sketch.vertices()

    @cython.cfunc
    def shows(self, item: Item) -> Flag:
        return item is not NO_ITEM and (self.mask is None or self.mask.meets(item.settings.layer))

    @cython.cfunc
    def shows_body(self, body: Body) -> Flag:
        for part in body.parts:
            if self.shows(part):
                return True
        return False

    @cython.cfunc
    def paint_items(self) -> Flag:
        """True if the still ones had to be drawn again."""
        count: Int = 0
        latest: Int = 0
        total: Int = 0
        for item in self.world._space.items:
            if not self.shows(item):
                continue
            if self.is_still(item):
                count += 1
                total += item.serial
                latest = max(latest, item.changed_at)
            else:
                self.draw(item, self.moving, False)
            if item.settings.is_one_way:
                self.paint_one_way(item)
            if item.pairs and item.shape.is_convex and self.is_touching(item):
                self.draw(item, self.touching, True)
        if (count, total, latest) == self.still_signature:
            return False
        self.still_signature = count, total, latest
        self.still.size = 0
        for item in self.world._space.items:
            if self.shows(item) and self.is_still(item):
                self.draw(item, self.still, False)
        return True

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_still(self, item: Item) -> Flag:
        return not item.has_moved or (
            not item.is_changed and self.world._finder.stamp - item.paired_at > SETTLING_STEPS
        )

    @cython.cfunc
    def is_touching(self, item: Item) -> Flag:
        """Leaves out the touches that are always there, so that red means something."""
        for pair in item.pairs:
            if not pair.a.settings.is_trigger and not pair.b.settings.is_trigger:
                if self.rests(pair.a, pair.normal, pair.gap) or self.rests(
                    pair.b, neg(pair.normal), pair.gap
                ):
                    continue
            if pair.gap < -FLUSH or self.is_lively(pair.a) or self.is_lively(pair.b):
                return True
        return False

    @cython.cfunc
    def rests(self, item: Item, normal: Vec, gap: float) -> Flag:
        body = body_of(item)
        if body is None or gap < -body.skin:
            return False
        rise = dot(normal, self.frame.up)
        return rise >= body.floor_cosine or (
            rise > ANGLE_SLACK and body.support is not NO_ITEM and not body.is_on_wall
        )

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_lively(self, item: Item) -> Flag:
        return item.mover is not None or (item.has_moved and item.paired_at == self.world._finder.stamp)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def depth_of(self, point: Vec) -> Vec:
        """In 2D each thing is drawn at its own node's depth, where its art is."""
        return times(self.frame.depth, dot(point, self.frame.depth))

    @cython.cfunc
    def draw(self, item: Item, sketch: Sketch, filled: Flag) -> None:
        entry: Entry = item.link
        if entry.outline is None:
            entry.outline = self.outline_of(item.shape)
        outline: Outline = entry.outline
        piece = item.piece
        pose = item.pose
        stem = ZERO
        if item.source is None:
            pose = piece.axes()
            stem = piece.stem
            if piece.kind == HALF_SPACE:
                across = self.sideways(piece.z)
                pose = across, self.frame.flat(cross(piece.z, across)), piece.z, piece.origin
            elif piece.kind == SEGMENT and self.frame.is_flat() and item.shape.name != "cylinder":
                # Its rings, seen along the depth, need not include its outline.
                upward = times(unit(stem, self.frame.planar_up), piece.radius)
                pose = cross(upward, self.frame.depth), ZERO, upward, piece.origin
        pose = moved_to(pose, add(pose[3], self.depth_of(item.node_pose[3])))
        if filled:
            sketch.stamp(outline.faces, pose, stem)
        else:
            sketch.stamp(outline.lines, pose, stem)

    @cython.cfunc
    @cython.exceptval(check=False)
    def sideways(self, direction: Vec) -> Vec:
        if self.frame.is_flat():
            return cross(direction, self.frame.depth)
        return perpendicular(direction)

    @cython.cfunc
    def paint_one_way(self, item: Item) -> None:
        """An arrow out of the solid side, and a fan as wide as the arc."""
        direction = item.one_way_direction
        middle = item.piece.origin if item.is_half_space() else box_center(item.box)
        size = 1.0 if item.is_half_space() else min(0.3 * length(box_extent(item.box)), 1.0)
        if item.shape.is_convex:
            middle = along(middle, direction, item.piece.height(direction) - dot(middle, direction))
        middle = add(middle, self.depth_of(item.node_pose[3]))
        self.arrow(self.one_way, middle, times(direction, size))
        half: float = acos(max(item.settings.one_way_cosine, -1.0))
        across = self.sideways(direction)
        for _ in range(1 if self.frame.is_flat() else 2):
            last = middle
            for index in range(13):
                angle = half * (index / 6.0 - 1.0)
                point = along(
                    along(middle, direction, 0.6 * size * cos(angle)), across, 0.6 * size * sin(angle)
                )
                self.one_way.line(last, point)
                last = point
            self.one_way.line(last, middle)
            across = cross(direction, across)

    @cython.cfunc
    def arrow(self, sketch: Sketch, start: Vec, way: Vec) -> None:
        if is_zero(way):
            return
        end = add(start, way)
        barb = min(0.25 * length(way), 0.2)
        neck = along(end, unit(way, ZERO), -barb)
        across = times(self.sideways(unit(way, ZERO)), 0.5 * barb)
        sketch.line(start, end)
        sketch.line(end, add(neck, across))
        sketch.line(end, sub(neck, across))

    @cython.cfunc
    def paint_block(self, block: Block) -> None:
        fan = self.world._stepper.pusher.fan
        fan.lay_out(block)
        for index in range(block.fan.count):
            fan.room(block, index)
            start = add(block.position, block.fan.at(index))
            if fan.stop < INF:
                stop = along(start, block.fan_direction, fan.stop)
                self.stopped_rays.line(start, stop)
                self.free_rays.line(stop, along(start, block.fan_direction, block.ray_distance))
            else:
                self.free_rays.line(start, along(start, block.fan_direction, block.ray_distance))
        fan.release()
        depth = self.depth_of(block.position)
        for index in range(1, block.chain.count if block.chain_age < CHAIN_SHOWN else 0):
            start = block.chain.at(index - 1)
            self.arrow(self.chains, add(start, depth), sub(block.chain.at(index), start))

    @cython.cfunc
    def paint_body(self, body: Body) -> None:
        depth = self.depth_of(body.position)
        # As far as it would go in a quarter of a second.
        velocity = times(add(body.velocity, body.carried_velocity), 0.25)
        self.arrow(self.motion, add(box_center(body.bounds()), depth), velocity)
        if body.support is not NO_ITEM:
            size = 0.5 * (body.height(self.frame.up) + body.height(neg(self.frame.up)))
            self.arrow(
                self.motion,
                add(self.world._stepper.walker.foot(body), depth),
                times(body.floor_normal, 0.7 * size),
            )
