"""Turns the pieces that the engine collides with into vertices for the debug view."""

from math import acos, cos, sin

import cython
import numpy as np

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Flag, Int, Singles, Transform, Vec
    from ..collision.proxy import NO_PROXY, Proxy
    from ..collision.settings import Layers
    from ..math.aabb import aabb_center, aabb_extent
    from ..math.axes import Axes
    from ..math.buffers import VecArray, flat_copy, new_buffer, resized
    from ..math.tolerances import ANGLE_SLACK, FLUSH, INF
    from ..math.transform import transform_point, with_origin
    from ..math.vec import (
        ZERO,
        add,
        cross,
        dot,
        is_zero,
        length,
        mul_add,
        neg,
        normalize_or,
        perpendicular,
        scaled,
        sub,
    )
    from ..motion.blocks.arc_fan import arc_starts, trace_arc
    from ..motion.blocks.block import Block
    from ..motion.blocks.block_solver import body_solids
    from ..motion.blocks.hinged_block import HingedBlock
    from ..motion.body import Body, body_of, farthest_along
    from ..narrowphase.convex_piece import HALF_SPACE, SEGMENT
    from ..scene.links import SceneProxy
    from .layers import read_layers
    from .world import World
    from .world_base import WorldBase


# A proxy that has been still for this many steps joins the batch that is rarely redrawn.
SETTLING_STEPS = cython.declare(Int, 60)
# How long the chain that turned a block stays on show, in seconds.
CHAIN_SHOWN = cython.declare(cython.double, 0.75)


@cython.final
@cython.cclass
class Outline:
    """A shape's line ends and triangle corners: a local point each, and a fraction of its axis."""

    lines: Singles
    faces: Singles

    def __init__(self, lines: Any, faces: Any) -> None:
        self.lines = flat_copy(lines, "f")
        self.faces = flat_copy(faces, "f")


@cython.final
@cython.cclass
class DebugLines:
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
    def stamp(self, rows: Singles, transform: Transform, half_segment: Vec) -> None:
        self.reserve(len(rows) // 4)
        for at in range(0, len(rows), 4):
            self.put(
                mul_add(
                    transform_point(transform, (rows[at], rows[at + 1], rows[at + 2])),
                    half_segment,
                    rows[at + 3],
                )
            )


@cython.final
@cython.cclass
class DebugDraw:
    """Draws one world's colliders, rays and arrows into batches of vertices."""

    world: World
    axes: Axes
    outline_of: Any
    mask: Optional[Layers]  # None also shows what is on no layer
    still: DebugLines
    moving: DebugLines
    touching: DebugLines
    free_rays: DebugLines
    stopped_rays: DebugLines
    one_way: DebugLines
    motion: DebugLines
    chains: DebugLines
    still_signature: Any

    def __init__(self, world: WorldBase, outline_of: Any, mask: Any = None) -> None:
        self.world = world._open()
        self.axes = self.world.axes
        self.outline_of = outline_of
        self.mask = None if mask is None else read_layers(mask, "mask")
        self.still = DebugLines()
        self.moving = DebugLines()
        self.touching = DebugLines()
        self.free_rays = DebugLines()
        self.stopped_rays = DebugLines()
        self.one_way = DebugLines()
        self.motion = DebugLines()
        self.chains = DebugLines()
        self.still_signature = None

    def paint(self) -> dict[str, Any]:
        """The vertices of each batch that may have changed."""
        with self.world.lock:
            self.world.check_open()
            self.world.refresh()
            batches: dict[str, DebugLines] = {
                "moving": self.moving,
                "touching": self.touching,
                "free rays": self.free_rays,
                "stopped rays": self.stopped_rays,
                "one-way": self.one_way,
                "motion": self.motion,
                "chains": self.chains,
            }
            for batch in batches.values():
                batch.size = 0
            if self.paint_proxies():
                batches["still"] = self.still
            for block in self.world.simulation.blocks:
                if self.shows_body(block):
                    self.paint_block(block)
            for body in self.world.simulation.pushables:
                if self.shows_body(body):
                    self.paint_body(body)
            return {name: batches[name].vertices() for name in batches}

    def trace(self, collider: Any) -> Any:
        """The line ends of one collider of the world."""
        with self.world.lock:
            self.world.check_open()
            self.world.refresh()
            batch = DebugLines()
            proxy = self.world.proxy_of(collider)
            if proxy is None:
                raise ValueError(f"collider {collider.name!r} is not in the world")
            self.draw(proxy, batch, False)
            return batch.vertices()

    @cython.cfunc
    def shows(self, proxy: Proxy) -> Flag:
        return proxy is not NO_PROXY and (self.mask is None or self.mask.meets(proxy.settings.layer))

    @cython.cfunc
    def shows_body(self, body: Body) -> Flag:
        for part in body_solids(body):
            if self.shows(part):
                return True
        return False

    @cython.cfunc
    def paint_proxies(self) -> Flag:
        """True if the still ones had to be drawn again."""
        count: Int = 0
        latest: Int = 0
        total: Int = 0
        for proxy in self.world.broad_phase.proxies:
            if not self.shows(proxy):
                continue
            if self.is_still(proxy):
                count += 1
                total += proxy.serial
                latest = max(latest, proxy.changed_at)
            else:
                self.draw(proxy, self.moving, False)
            if proxy.settings.is_one_way:
                self.paint_one_way(proxy)
            if proxy.pairs and proxy.shape.is_convex and self.is_touching(proxy):
                self.draw(proxy, self.touching, True)
        if (count, total, latest) == self.still_signature:
            return False
        self.still_signature = count, total, latest
        self.still.size = 0
        for proxy in self.world.broad_phase.proxies:
            if self.shows(proxy) and self.is_still(proxy):
                self.draw(proxy, self.still, False)
        return True

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_still(self, proxy: Proxy) -> Flag:
        return not (proxy.has_moved or proxy.is_displaced) or (
            not proxy.is_displaced and self.world.pair_cache.stamp - proxy.paired_at > SETTLING_STEPS
        )

    @cython.cfunc
    def is_touching(self, proxy: Proxy) -> Flag:
        """Leaves out the touches that are always there, so that red means something."""
        for pair in proxy.pairs:
            if not pair.a.settings.is_trigger and not pair.b.settings.is_trigger:
                if self.rests(pair.a, pair.normal, pair.gap) or self.rests(
                    pair.b, neg(pair.normal), pair.gap
                ):
                    continue
            if pair.gap < -FLUSH or self.is_lively(pair.a) or self.is_lively(pair.b):
                return True
        return False

    @cython.cfunc
    def rests(self, proxy: Proxy, normal: Vec, gap: float) -> Flag:
        body = body_of(proxy)
        if body is None or gap < -body.skin:
            return False
        rise = dot(normal, self.axes.up)
        return rise >= body.settings.floor_cosine or (
            rise > ANGLE_SLACK and body.has_floor() and not body.state.is_on_wall
        )

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_lively(self, proxy: Proxy) -> Flag:
        return proxy.mover is not None or (proxy.has_moved and proxy.paired_at == self.world.pair_cache.stamp)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def depth_of(self, point: Vec) -> Vec:
        """In 2D each thing is drawn at its own node's depth, where its art is."""
        return scaled(self.axes.depth, dot(point, self.axes.depth))

    @cython.cfunc
    def draw(self, proxy: Proxy, batch: DebugLines, filled: Flag) -> None:
        entry: SceneProxy = proxy  # type: ignore[assignment]
        if entry.outline is None:
            entry.outline = self.outline_of(proxy.shape)
        outline: Outline = entry.outline
        piece = proxy.piece
        transform = proxy.transform
        half_segment = ZERO
        if proxy.concave is None:
            transform = piece.basis()
            half_segment = piece.half_segment
            if piece.kind == HALF_SPACE:
                across = self.sideways(piece.z)
                transform = across, self.axes.project(cross(piece.z, across)), piece.z, piece.origin
            elif piece.kind == SEGMENT and self.axes.is_2d() and proxy.shape.name != "cylinder":
                # Its rings, seen along the depth, need not include its outline.
                upward = scaled(normalize_or(half_segment, self.axes.planar_up), piece.radius)
                transform = cross(upward, self.axes.depth), ZERO, upward, piece.origin
        transform = with_origin(
            transform, add(transform[3], self.depth_of(add(proxy.base, proxy.node_transform[3])))
        )
        if filled:
            batch.stamp(outline.faces, transform, half_segment)
        else:
            batch.stamp(outline.lines, transform, half_segment)

    @cython.cfunc
    @cython.exceptval(check=False)
    def sideways(self, direction: Vec) -> Vec:
        if self.axes.is_2d():
            return cross(direction, self.axes.depth)
        return perpendicular(direction)

    @cython.cfunc
    def paint_one_way(self, proxy: Proxy) -> None:
        """An arrow out of the solid side, and a fan as wide as the arc."""
        direction = proxy.one_way_direction
        middle = proxy.piece.origin if proxy.is_half_space() else aabb_center(proxy.aabb)
        size = 1.0 if proxy.is_half_space() else min(0.3 * length(aabb_extent(proxy.aabb)), 1.0)
        if proxy.shape.is_convex:
            middle = mul_add(
                middle, direction, proxy.piece.support_distance(direction) - dot(middle, direction)
            )
        middle = add(middle, self.depth_of(add(proxy.base, proxy.node_transform[3])))
        self.arrow(self.one_way, middle, scaled(direction, size))
        half: float = acos(max(proxy.settings.one_way_cosine, -1.0))
        across = self.sideways(direction)
        for _ in range(1 if self.axes.is_2d() else 2):
            last = middle
            for index in range(13):
                angle = half * (index / 6.0 - 1.0)
                point = mul_add(
                    mul_add(middle, direction, 0.6 * size * cos(angle)), across, 0.6 * size * sin(angle)
                )
                self.one_way.line(last, point)
                last = point
            self.one_way.line(last, middle)
            across = cross(direction, across)

    @cython.cfunc
    def arrow(self, batch: DebugLines, start: Vec, way: Vec) -> None:
        if is_zero(way):
            return
        end = add(start, way)
        barb = min(0.25 * length(way), 0.2)
        neck = mul_add(end, normalize_or(way, ZERO), -barb)
        across = scaled(self.sideways(normalize_or(way, ZERO)), 0.5 * barb)
        batch.line(start, end)
        batch.line(end, add(neck, across))
        batch.line(end, sub(neck, across))

    @cython.cfunc
    def paint_block(self, block: Block) -> None:
        fan = self.world.simulation.block_solver.fan
        if isinstance(block, HingedBlock):
            self.paint_arcs(block)
        fan.lay_out(block)
        for index in range(block.ray_starts.count):
            fan.room(block, index)
            start = add(block.origin, block.ray_starts.at(index))
            if fan.stop < INF:
                stop = mul_add(start, block.ray_direction, fan.stop)
                self.stopped_rays.line(start, stop)
                self.free_rays.line(stop, mul_add(start, block.ray_direction, block.rules.ray_distance))
            else:
                self.free_rays.line(start, mul_add(start, block.ray_direction, block.rules.ray_distance))
        fan.release()
        depth = self.depth_of(block.origin)
        for index in range(
            1, block.progress.squeeze.count if block.progress.squeeze_age < CHAIN_SHOWN else 0
        ):
            start = block.progress.squeeze.at(index - 1)
            self.arrow(self.chains, add(start, depth), sub(block.progress.squeeze.at(index), start))

    @cython.cfunc
    def paint_arcs(self, block: HingedBlock) -> None:
        fan = self.world.simulation.block_solver.fan
        axis = block.mount.axis_now()
        depth = self.depth_of(block.origin)
        starts = arc_starts(fan, block, axis)
        points = VecArray()
        for ray in range(starts.count):
            stopped_at = trace_arc(fan, block, axis, starts.at(ray), points)
            for index in range(1, points.count):
                batch: DebugLines = self.stopped_rays if index <= stopped_at else self.free_rays
                batch.line(add(points.at(index - 1), depth), add(points.at(index), depth))

    @cython.cfunc
    def paint_body(self, body: Body) -> None:
        depth = self.depth_of(body.origin)
        # As far as it would go in a quarter of a second.
        velocity = scaled(add(body.state.velocity, body.state.carried_velocity), 0.25)
        self.arrow(self.motion, add(aabb_center(body.aabb()), depth), velocity)
        if body.has_floor():
            size = 0.5 * (
                farthest_along(body.parts, self.axes.up) + farthest_along(body.parts, neg(self.axes.up))
            )
            self.arrow(
                self.motion,
                add(body.foot(), depth),
                scaled(body.state.floor_normal, 0.7 * size),
            )
