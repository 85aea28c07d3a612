"""The compiled bases of CharacterController and PushableBody."""

import builtins
from math import acos, cos, degrees, radians

import cython
from panda3d.core import LVector3f

from p3dcollide.engine.hints import Vector

if not cython.compiled:
    from math import sqrt
    from typing import TYPE_CHECKING, Any, Optional

    from ..aliases import Flag, Transform
    from ..math.tolerances import ANGLE_SLACK
    from ..math.transform import compose
    from ..math.vec import dot, is_zero, mul_add, reject
    from ..motion.character.character import Character, Crate
    from ..motion.defaults import DEFAULT_SKIN, DEFAULT_SNAP, DEFAULT_STEP_HEIGHT, bulk_factor, height_factor
    from ..scene.links import link_of
    from ..scene.panda_buffer import as_vector
    from ..scene.paths import transform_within
    from .arguments import read_flat, read_number
    from .body_base import BodyBase, engine_of
    from .results import Hit, new_hit

if not cython.compiled and TYPE_CHECKING:
    from ...colliders import Collider


@cython.nonecheck(True)
@cython.cclass
class PushableBase(BodyBase):
    """What characters and crates offer alike."""

    @cython.final
    @cython.cfunc
    def _resize_skin(self, skin: float) -> None:
        body = self._body
        if skin != body.skin:
            with self._world.lock:
                body.resize_skin(skin)
                body.state.note_teleport()
                self._world.simulation.character_solver.find_floor_early(body)

    @property
    def gravity_scale(self) -> float:
        """The factor on the world's gravity."""
        return self._body.settings.gravity_scale

    @gravity_scale.setter
    def gravity_scale(self, value: builtins.float) -> None:
        scale = read_number(value, "gravity_scale")
        self._body.edit_settings().gravity_scale = scale

    @property
    def carried_velocity(self) -> LVector3f:
        """Taken from the floor that it left; added in the air until it lands or meets a wall."""
        velocity: LVector3f = as_vector(self._body.state.carried_velocity)
        return velocity

    @carried_velocity.setter
    def carried_velocity(self, value: Vector) -> None:
        self._body.state.carried_velocity = read_flat(value, "carried_velocity", self._world.axes.depth)
        self._body.cache.is_at_rest = False

    @property
    def is_on_floor(self) -> bool:
        """Whether it stood on something when it last moved."""
        return self._body.has_floor()

    @property
    def is_on_wall(self) -> bool:
        """Whether it touched something too steep to stand on."""
        return self._body.state.is_on_wall

    @property
    def is_on_ceiling(self) -> bool:
        """Whether it touched something overhead."""
        return self._body.state.is_on_ceiling

    @property
    def floor(self) -> "Collider | None":
        """The collider that it stands on, or None."""
        return self._body.state.floor.handle  # type: ignore[no-any-return]

    @property
    def floor_normal(self) -> Optional[LVector3f]:
        """The normal of its floor, or None."""
        normal: Optional[LVector3f] = (
            as_vector(self._body.state.floor_normal) if self._body.has_floor() else None
        )
        return normal

    @property
    def hits(self) -> list[Hit]:
        """Each surface that it ran into, or ended up against, in its last step or `move`."""
        state = self._body.state
        hits: list[Hit] = []
        for index in range(state.hit_count):
            hit = state.hits[index]
            fraction = min(hit.distance / state.intended, 1.0) if state.intended > 0.0 else 0.0
            hits.append(
                new_hit(hit.proxy, hit.index, hit.normal, hit.point, hit.distance, fraction, hit.is_inside)
            )
        return hits


@cython.nonecheck(True)
@cython.cclass
class CrateBase(PushableBase):
    """The compiled part of PushableBody."""

    def __init__(self, world: Any, node: Any) -> None:
        engine = engine_of(world)
        PushableBase.__init__(self, engine, node, Crate(engine.broad_phase, DEFAULT_SKIN))

    def _suit_size(self) -> None:
        self._resize_skin(DEFAULT_SKIN * bulk_factor(self._body))


@cython.nonecheck(True)
@cython.cclass
class CharacterBase(PushableBase):
    """The compiled part of CharacterController."""

    def __init__(self, world: Any, node: Any, skin: Any) -> None:
        engine = engine_of(world)
        thickness = DEFAULT_SKIN if skin is None else read_number(skin, "skin", 1e-9)
        PushableBase.__init__(self, engine, node, Character(engine.broad_phase, thickness))

    def _suit_size(self, step_height: Flag, snap: Flag, skin: Flag) -> None:
        """Sets the options that were left out."""
        factor = height_factor(self._body)
        settings = self._body.edit_settings()
        if snap:
            settings.least_snap = DEFAULT_SNAP * factor
        self.step_height = DEFAULT_STEP_HEIGHT * factor if step_height else settings.step_height
        if skin:
            self._resize_skin(DEFAULT_SKIN * factor)

    @property
    def max_slope(self) -> float:
        """The steepest floor that it stands on, in degrees."""
        return round(degrees(acos(self._body.settings.floor_cosine) - ANGLE_SLACK), 6)

    @max_slope.setter
    def max_slope(self, value: builtins.float) -> None:
        angle = radians(read_number(value, "max_slope", 0.0, 89.9))
        self._body.edit_settings().floor_cosine = cos(angle + ANGLE_SLACK)

    @property
    def step_height(self) -> float:
        """The highest rise that it walks up."""
        return self._body.settings.step_height

    @step_height.setter
    def step_height(self, value: builtins.float) -> None:
        height = read_number(value, "step_height", 0.0)
        settings = self._body.edit_settings()
        settings.step_height = height
        if settings.least_snap >= 0.0:
            settings.snap = max(settings.least_snap, height)
            settings.keeps_to_floor = True

    @property
    def snap(self) -> float:
        """The deepest drop over which it keeps to the floor."""
        return self._body.settings.snap

    @snap.setter
    def snap(self, value: builtins.float) -> None:
        snap = read_number(value, "snap", 0.0)
        settings = self._body.edit_settings()
        settings.snap = snap
        settings.least_snap = -1.0
        settings.keeps_to_floor = snap > 0.0

    def walk(self, velocity: Vector) -> None:
        """Sets the horizontal part of `velocity`, which it keeps until the next call."""
        body = self._body
        up = body.settings.up
        ahead = body.horizontal(read_flat(velocity, "velocity", self._world.axes.depth))
        body.state.velocity = mul_add(ahead, up, dot(body.state.velocity, up))

    def jump(self, *, height: builtins.float | None = None, speed: builtins.float | None = None) -> None:
        """Jumps to a height, or with an upward speed, whether or not it is on a floor."""
        body = self._body
        up = body.settings.up
        if (height is None) == (speed is None):
            raise TypeError("jump() takes either height= or speed=")
        if is_zero(up):
            raise ValueError("a character cannot jump in a top-down world: up is not in its plane")
        if height is None:
            rise = read_number(speed, "speed", 0.0)
        else:
            gravity = self._world.simulation.context.gravity * body.settings.gravity_scale
            rise = read_number(height, "height", 0.0)
            if gravity <= 0.0:
                raise ValueError("height needs gravity to end the jump; give speed= instead")
            rise = sqrt(2.0 * gravity * rise)
        body.state.velocity = mul_add(reject(body.state.velocity, up), up, rise)
        body.one_way.dropping = None

    def move(self, displacement: Vector) -> None:
        """Slides at once, with no gravity. Triggers that it crosses fire in the next step."""
        world = self._world
        motion = read_flat(displacement, "displacement", world.axes.depth)
        world.lock.enter()
        try:
            self._prepare_to_act("move()")
            world.simulation.character_solver.move(self._body, motion)
            self._write()
        finally:
            world.lock.leave()

    def drop_through(self) -> bool:
        """Lets it fall through the one-way floor that it stands on. False if there is none."""
        with self._world.lock:
            self._prepare_to_act("drop_through()")
            has_dropped = self._world.simulation.character_solver.drop_through(self._body)
            self._write()
            return has_dropped

    def fits(self, collider: "Collider") -> bool:
        """Whether a collider has room. One that is not in the world is tried as a child of the node."""
        link = link_of(collider, "collider")
        world = self._world
        with world.lock:
            self._look()
            probe = link.placed(self._trial_transform(link.path), world.axes)
            query = world.scene_query
            world.filter.reset(probe.settings.mask, False)
            world.filter.skipped_mover = self._body
            world.filter.with_one_way = False
            place = link.path if self._tracked.path.is_ancestor_of(link.path) else self._tracked.path
            world.filter.exclusions = world.registry.proxies.exclusions.above(place)
            query.candidates.near(probe.aabb)
            while query.next_overlap(world.filter, probe):
                best = query.narrow_phase.best
                if best.value < -self._body.slack and best.proxy.handle is not collider:
                    return False
            return True

    @cython.final
    @cython.cfunc
    def _trial_transform(self, path: Any) -> Transform:
        root = self._world.graph.root
        own = self._tracked.path
        node = self._world.registry.bodies.node_of(self._tracked)
        if node is None or (root.is_ancestor_of(path) and not own.is_ancestor_of(path)):
            return transform_within(path, root)
        return compose(node.true_world(), transform_within(path, own if own.is_ancestor_of(path) else None))
