"""The compiled bases of the public bodies."""

from math import acos, cos, degrees, radians

import cython
from panda3d.core import LPoint3d, LVector3f, NodePath

if not cython.compiled:
    from math import sqrt
    from typing import Any, Optional

    from ..aliases import Flag, Int
    from ..collision.proxy import NO_PROXY
    from ..math.tolerances import ANGLE_SLACK, DEFAULT_SKIN
    from ..math.transform import compose, is_usable, with_origin
    from ..math.vec import ZERO, dot, is_zero, mul_add, reject, sub
    from ..motion.body import Body
    from ..scene.links import link_of
    from ..scene.panda_buffer import as_vector
    from ..scene.tracked_node import TrackedNode, transform_within
    from .arguments import read_flat, read_number, read_path, read_vector
    from .results import Hit, make_hit
    from .world import WorldCore


@cython.nonecheck(True)
@cython.cclass
class BodyBase:
    _world: WorldCore
    _body: Body
    _node: Any
    _path: Any  # a copy, which stays valid when the user's is removed
    _key: Any
    _callbacks: Any
    _is_destroyed: Flag

    def __init__(self, world: Any, node: Any) -> None:
        if not isinstance(world, WorldCore):
            raise TypeError(f"world must be a CollisionWorld, not {type(world).__name__}")
        self._world = world
        self._world._check_open()
        self._path = NodePath(read_path(node, "node"))
        self._node = node if hasattr(node, "_link") else NodePath(node)
        self._key = self._path.get_key()
        self._callbacks = ()
        self._is_destroyed = False

    def _begin(self) -> None:
        """Joins the world. It comes last, so that a bad argument leaves nothing behind."""
        with self._world._lock:
            self._join()

    @cython.final
    @cython.cfunc
    def _join(self) -> None:
        graph = self._world._graph
        body = self._body
        tracked = graph.locate(self._path)
        name = self._path.get_name()
        if tracked is None or tracked is graph.top:
            raise ValueError(f"node {name!r} must be beneath the root of the world, and not stashed")
        if tracked.body is not None:
            raise ValueError(f"node {name!r} is already moved by {tracked.body.link!r}")
        above = tracked
        while above.parent is not None:
            if above.node.get_num_parents() > 1:
                raise ValueError(
                    f"node {name!r} is instanced, so moving it would move every instance; use copy_to"
                )
            above = above.parent
        if self._count_parts(tracked) == 0:
            raise ValueError(f"node {name!r} must be a convex collider or have one beneath it")
        above = tracked
        while above.body is None and above.parent is not None:
            above = above.parent
        if above.body is not None and self._count_parts(above) == self._count_parts(tracked):
            raise ValueError(f"node {name!r} holds all the colliders of {above.body.link!r}")
        if not is_usable(tracked.world):
            raise ValueError(f"the transform of node {name!r} is not finite")
        registry = graph.registry
        registry.serial += 1
        body.serial = registry.serial
        body.link = self
        body.position = tracked.world[3]
        tracked.body = registry.bodies[self._key] = body
        graph.reassign(tracked)
        for proxy in body.proxies:
            proxy.is_displaced = False
        registry.set_running(body, True)
        body.broad_phase.widest_skin = max(body.broad_phase.widest_skin, body.skin)
        if body.is_pushable:
            graph.refresh()
            self._world._simulation.settle(body)

    @cython.final
    @cython.cfunc
    def _count_parts(self, tracked: TrackedNode) -> Int:
        count: Int = 0
        if tracked.entry is not None:
            settings = tracked.entry.proxy.settings
            if not settings.shape.is_convex and not settings.is_trigger:
                raise ValueError(
                    f"a body's colliders must be convex, but {tracked.node.name!r} is a {settings.shape.name}"
                )
            count += settings.shape.is_convex
        for child in tracked.children:
            if child.body is None:
                count += self._count_parts(child)
        return count

    def destroy(self) -> None:
        """Stops moving the node, which keeps its colliders."""
        with self._world._lock:
            graph = self._world._graph
            self._is_destroyed = True
            self._callbacks = ()
            if graph.registry.find_body(self._key) is not self._body:
                return
            graph.registry.set_running(self._body, False)
            del graph.registry.bodies[self._key]
            tracked: Optional[TrackedNode] = graph.nodes_by_key.get(self._key)
            if tracked is not None:
                tracked.body = None
                # The node has only float32; catching up with it is no move that should push or carry.
                tracked.local = with_origin(tracked.local, tracked.stored_position)
                graph.reassign(tracked)
                graph.write(tracked, [])

    def _listen(self, callback: Any) -> None:
        if not callable(callback):
            raise TypeError(f"callback must be callable, not {type(callback).__name__}")
        self._callbacks += (callback,)

    def remove_callback(self, callback: Any) -> None:
        """Stops calling a function that was given to this body."""
        if callback not in self._callbacks:
            raise ValueError(f"callback {callback!r} is not registered with this body")
        self._callbacks = tuple([other for other in self._callbacks if other != callback])

    @cython.final
    @cython.cfunc
    def _catch_up(self, whole_scene: Flag) -> Flag:
        """Takes in what user code has done. False if the body is out of the world."""
        graph = self._world._graph
        self._world._lock.enter()
        try:
            if not self._world._is_open or self._is_destroyed:
                return False
            if whole_scene and graph.frozen == 0:
                graph.sync()
            else:
                graph.locate(self._path)
            return self._body.is_running
        finally:
            self._world._lock.leave()

    @cython.final
    @cython.cfunc
    def _require(self, whole_scene: Flag) -> None:
        if not self._catch_up(whole_scene):
            raise RuntimeError(
                f"{self!r} is not in a world: it or its world was destroyed, or its node is gone"
            )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._path.get_name()!r}>"

    @property
    def node(self) -> Any:
        """The node that it moves."""
        return self._node

    @property
    def skin(self) -> float:
        """It touches what is this near, and stops half as far from things."""
        return self._body.skin

    @property
    def position(self) -> LPoint3d:
        """Where its node is in the world, in double precision."""
        self._catch_up(False)
        position = self._body.position
        return LPoint3d(position[0], position[1], position[2])

    @position.setter
    def position(self, value: Any) -> None:
        raise AttributeError("position cannot be set; call teleport(position)")

    @property
    def velocity(self) -> LVector3f:
        """In units a second. A character's or a crate's is relative to its floor."""
        velocity: LVector3f = as_vector(self._body.velocity)
        return velocity

    @velocity.setter
    def velocity(self, value: Any) -> None:
        self._body.velocity = read_flat(value, "velocity", self._body.broad_phase.axes.depth)

    def teleport(self, position: Any) -> None:
        """Puts it somewhere else. It meets nothing on the way and leaves its riders behind."""
        body = self._body
        depth = body.broad_phase.axes.depth
        target = read_vector(position, "position", depth)
        with self._world._lock:
            self._require(True)
            if len(position) == 2:
                target = mul_add(target, depth, dot(body.position, depth))
            body.relocate(reject(sub(target, body.position), depth))
            body.position = target
            body.note_unwritten()
            body.note_teleport()
            for proxy in body.proxies:
                proxy.is_displaced = False
                proxy.drift = ZERO
            self._world._graph.write_bodies(self._world._graph.frozen == 0)


@cython.nonecheck(True)
@cython.cclass
class PushableBase(BodyBase):
    def __init__(self, world: Any, node: Any, skin: Any, is_crate: Flag) -> None:
        BodyBase.__init__(self, world, node)
        self._body = Body(
            self._world._broad_phase, DEFAULT_SKIN if skin is None else read_number(skin, "skin", 1e-9)
        )
        self._body.is_crate = is_crate

    @property
    def gravity_scale(self) -> float:
        """Its fraction of the world's gravity."""
        return self._body.gravity_scale

    @gravity_scale.setter
    def gravity_scale(self, value: Any) -> None:
        self._body.gravity_scale = read_number(value, "gravity_scale")
        self._body.wake()

    @property
    def carried_velocity(self) -> LVector3f:
        """Taken from the floor that it left; added in the air until it lands or meets a wall."""
        velocity: LVector3f = as_vector(self._body.carried_velocity)
        return velocity

    @carried_velocity.setter
    def carried_velocity(self, value: Any) -> None:
        self._body.carried_velocity = read_flat(value, "carried_velocity", self._body.broad_phase.axes.depth)
        self._body.wake()

    @property
    def is_on_floor(self) -> bool:
        """Whether it stood on something when it last moved."""
        return self._body.support is not NO_PROXY

    @property
    def is_on_wall(self) -> bool:
        """Whether it touched something too steep to stand on."""
        return self._body.is_on_wall

    @property
    def is_on_ceiling(self) -> bool:
        """Whether it touched something overhead."""
        return self._body.is_on_ceiling

    @property
    def floor(self) -> Any:
        """The collider that it stands on, or None."""
        return self._body.support.handle

    @property
    def floor_normal(self) -> Optional[LVector3f]:
        """The normal of its floor, or None."""
        normal: Optional[LVector3f] = (
            None if self._body.support is NO_PROXY else as_vector(self._body.floor_normal)
        )
        return normal

    @property
    def hits(self) -> list[Hit]:
        """Each surface that it ran into, or ended up against, in its last step or `move`."""
        hits: list[Hit] = []
        for index in range(self._body.hit_count):
            contact = self._body.hits[index]
            fraction = min(contact.value / self._body.intended, 1.0) if self._body.intended > 0.0 else 0.0
            hits.append(make_hit(contact, contact.value, fraction, contact.point))
        return hits


@cython.nonecheck(True)
@cython.cclass
class CharacterBase(PushableBase):
    def __init__(self, world: Any, node: Any, skin: Any) -> None:
        PushableBase.__init__(self, world, node, read_number(skin, "skin", 1e-9), False)

    @property
    def max_slope(self) -> float:
        """The steepest floor that it stands on, in degrees."""
        return round(degrees(acos(self._body.floor_cosine) - ANGLE_SLACK), 6)

    @max_slope.setter
    def max_slope(self, value: Any) -> None:
        self._body.floor_cosine = cos(radians(read_number(value, "max_slope", 0.0, 89.9)) + ANGLE_SLACK)
        self._body.wake()

    @property
    def step_height(self) -> float:
        """The highest rise that it walks up."""
        return self._body.step_height

    @step_height.setter
    def step_height(self, value: Any) -> None:
        self._body.step_height = read_number(value, "step_height", 0.0)

    @property
    def snap(self) -> float:
        """The deepest drop over which it keeps to the floor."""
        return self._body.snap

    @snap.setter
    def snap(self, value: Any) -> None:
        self._body.snap = read_number(value, "snap", 0.0)

    def walk(self, velocity: Any) -> None:
        """Sets the horizontal part of `velocity`, which it keeps until the next call."""
        body = self._body
        axes = body.broad_phase.axes
        level = axes.horizontal(read_flat(velocity, "velocity", axes.depth))
        body.velocity = mul_add(level, axes.up, dot(body.velocity, axes.up))

    def jump(self, *, height: Any = None, speed: Any = None) -> None:
        """Jumps to a height, or with an upward speed, whether or not it is on a floor."""
        body = self._body
        up = body.broad_phase.axes.up
        if (height is None) == (speed is None):
            raise TypeError("jump() takes either height= or speed=")
        if is_zero(up):
            raise ValueError("a character cannot jump in a top-down world: up is not in its plane")
        if height is None:
            rise = read_number(speed, "speed", 0.0)
        else:
            gravity = self._world._simulation.gravity * body.gravity_scale
            rise = read_number(height, "height", 0.0)
            if gravity <= 0.0:
                raise ValueError("height needs gravity to end the jump; give speed= instead")
            rise = sqrt(2.0 * gravity * rise)
        body.velocity = mul_add(reject(body.velocity, up), up, rise)
        body.dropping.clear()

    def move(self, displacement: Any) -> None:
        """Slides at once, with no gravity. Triggers that it crosses fire in the next step."""
        motion = read_flat(displacement, "displacement", self._body.broad_phase.axes.depth)
        self._world._lock.enter()
        try:
            self._require(True)
            self._world._simulation.move(self._body, motion)
            self._world._graph.write_bodies(self._world._graph.frozen == 0)
        finally:
            self._world._lock.leave()

    def drop_through(self) -> bool:
        """Lets it fall through the one-way floor that it stands on. False if there is none."""
        with self._world._lock:
            self._require(True)
            has_dropped = self._world._simulation.drop_through(self._body)
            self._world._graph.write_bodies(self._world._graph.frozen == 0)
            return has_dropped

    def fits(self, collider: Any) -> bool:
        """Whether a collider has room. One that is not in the world is tried as a child of the node."""
        link = link_of(collider, "collider")
        with self._world._lock:
            self._require(True)
            graph = self._world._graph
            tracked: TrackedNode = graph.nodes_by_key[self._key]
            if graph.root.is_ancestor_of(link.path):
                transform = transform_within(link.path, graph.root)
                if self._path.is_ancestor_of(link.path):
                    transform = compose(tracked.world, transform_within(link.path, self._path))
            else:
                transform = compose(tracked.world, transform_within(link.path, None))
            probe = link.placed(transform, self._body.broad_phase.axes)
            search = self._world._search
            search.filter.reset(probe.settings.mask, False)
            search.filter.skipped_mover = self._body
            search.filter.with_one_way = False
            search.candidates.near(probe.aabb)
            while search.next_overlap(probe):
                best = search.narrow_phase.best
                if best.value < -self._body.slack and best.proxy.handle is not collider:
                    return False
            return True
