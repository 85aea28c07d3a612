"""Any number of spheres in flat arrays."""

import cython
import numpy as np

if not cython.compiled:
    from math import sqrt
    from typing import Any

    from ...aliases import Flag, Floats, Int, Ints, Longs, Vec
    from ...collision.proxy import Proxy, bare_proxy
    from ...collision.settings import Layers
    from ...math.aabb import aabb_around
    from ...math.buffers import VecArray, new_buffer, resized
    from ...math.tolerances import FARTHEST, INF, SINGLE_NOISE, SKIN_REST
    from ...math.vec import (
        ZERO,
        add,
        clamp_to_range,
        is_zero,
        length,
        mul_add,
        norm_l1,
        scaled,
        splat,
        sub,
        vec_abs,
        vec_equal,
    )
    from ...shapes.primitives import sphere_shape
    from .flight import FlightSolver
    from .shot import Shooter, ShotRules, along_arc, shot_skin


# A forecast covers at most this many steps.
LONGEST_FORECAST = cython.declare(Int, 64)


@cython.final
@cython.cclass
class SwarmRows:
    """The live shots of a swarm, by rising id. `clear` is a cache."""

    count: Int
    next_id: Int
    ids: Longs
    positions: VecArray
    velocities: VecArray
    # The same two as the last step left them, which shows what the game has edited since.
    last_positions: VecArray
    last_velocities: VecArray
    moves: VecArray  # each one's own in the last tick, for drawing between ticks
    lives: Floats  # the seconds that each has left
    resting: Ints
    shooters: list[Shooter]
    clear: Floats  # for how many seconds nothing still can change its motion

    def __init__(self) -> None:
        self.count = self.next_id = 0
        self.ids = new_buffer(0, "q")
        self.lives = self.clear = new_buffer(0, "d")
        self.resting = new_buffer(0, "i")
        self.positions = self.velocities = self.last_positions = self.last_velocities = self.moves = (
            VecArray()
        )
        self.shooters = []

    @cython.cfunc
    def copy_from(self, other: "SwarmRows", room: Int) -> None:
        self.count = other.count
        self.next_id = other.next_id
        self.ids = resized(other.ids, room)
        self.positions = resized_rows(other.positions, room)
        self.velocities = resized_rows(other.velocities, room)
        self.last_positions = resized_rows(other.last_positions, room)
        self.last_velocities = resized_rows(other.last_velocities, room)
        self.moves = resized_rows(other.moves, room)
        self.lives = resized(other.lives, room)
        self.resting = resized(other.resting, room)
        self.shooters = other.shooters[:]
        self.clear = resized(other.clear, room)

    @cython.cfunc
    def add(self, positions: VecArray, velocities: VecArray, life: float, shooter: Shooter) -> None:
        if self.count + positions.count > len(self.ids):
            self.copy_from(self, max(2 * self.count, self.count + positions.count))
        for index in range(positions.count):
            row = self.count + index
            self.ids[row] = self.next_id + index
            self.put(row, positions.at(index), velocities.at(index))
            self.moves.put(row, ZERO)
            self.lives[row] = life
            self.resting[row] = 0
            self.clear[row] = 0.0
            self.shooters.append(shooter)
        self.count += positions.count
        self.next_id += positions.count

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def put(self, row: Int, position: Vec, velocity: Vec) -> Int:
        self.positions.put(row, position)
        self.velocities.put(row, velocity)
        self.last_positions.put(row, position)
        return self.last_velocities.put(row, velocity)

    @cython.cfunc
    def places(self, back: float) -> Any:
        places = live_rows(self.positions, self.count)
        return places if back == 0.0 else places - back * live_rows(self.moves, self.count)

    @cython.cfunc
    def drop_dead(self) -> None:
        """Closes up the rows whose lives are over."""
        kept: Int = 0
        for row in range(self.count):
            if self.lives[row] <= 0.0:
                continue
            if kept < row:
                self.ids[kept] = self.ids[row]
                self.positions.put(kept, self.positions.at(row))
                self.velocities.put(kept, self.velocities.at(row))
                self.last_positions.put(kept, self.last_positions.at(row))
                self.last_velocities.put(kept, self.last_velocities.at(row))
                self.moves.put(kept, self.moves.at(row))
                self.lives[kept] = self.lives[row]
                self.resting[kept] = self.resting[row]
                self.clear[kept] = self.clear[row]
                if self.shooters[kept] is not self.shooters[row]:
                    self.shooters[kept] = self.shooters[row]
            kept += 1
        del self.shooters[kept:]
        self.count = kept
        if len(self.ids) > 4 * kept + 1024:
            self.copy_from(self, 2 * kept)

    @cython.cfunc
    def check(self) -> None:
        """The game writes to the arrays directly, so bad numbers can only be found afterwards."""
        for row in range(self.count):
            if not norm_l1(self.positions.at(row)) + norm_l1(self.velocities.at(row)) <= 6.0 * FARTHEST:
                is_position = not norm_l1(self.positions.at(row)) <= 3.0 * FARTHEST
                name = "positions" if is_position else "velocities"
                value = self.positions.at(row) if is_position else self.velocities.at(row)
                raise ValueError(
                    f"a swarm's {name} must be finite and within {FARTHEST:g}, but {name}[{row}] is {value}"
                )


@cython.cfunc
def resized_rows(array: VecArray, room: Int) -> VecArray:
    return VecArray(np.asarray(resized(array.values, 3 * room)), True)


@cython.cfunc
def live_rows(array: VecArray, count: Int) -> Any:
    return np.asarray(array.values)[: 3 * count].reshape(-1, 3)


@cython.final
@cython.cclass
class Swarm:
    """Spheres of one size that the world moves. They have no proxies, so nothing can meet them."""

    rules: ShotRules
    radius: float
    lifetime: float
    sphere: Proxy  # at the origin, with the swarm's mask
    rows: SwarmRows
    is_open: Flag
    handle: Any
    callbacks: Any
    redraw: Any  # takes the places to draw, or is None

    def __init__(self, radius: float, mask: Layers, rules: ShotRules, lifetime: float) -> None:
        self.rules = rules
        self.radius = radius
        self.lifetime = lifetime
        self.sphere = bare_proxy(sphere_shape(0.0))
        self.sphere.settings.mask = mask
        self.sphere.piece.set_sphere(ZERO, radius)
        self.sphere.aabb = aabb_around(ZERO, splat(radius))
        self.rows = SwarmRows()
        self.is_open = True
        self.handle = self.redraw = None
        self.callbacks = ()

    @cython.cfunc
    def save(self) -> Any:
        rows = SwarmRows()
        rows.copy_from(self.rows, self.rows.count)
        return rows, self.rules

    @cython.cfunc
    def load(self, saved: Any) -> None:
        rows: SwarmRows = saved[0]
        self.rows.copy_from(rows, rows.count)
        self.rules = saved[1]

    @cython.cfunc
    def step(self, solver: FlightSolver, calm_steps: Int) -> None:
        """`calm_steps` says for how long no still thing has changed. Forecasts are kept while none does."""
        rows = self.rows
        shot = solver.shot
        obstacles = solver.arcs.obstacles
        duration = solver.duration
        shot.parts = [self.sphere]
        shot.origin = ZERO
        shot.radius = self.radius
        shot.rest = SKIN_REST * shot_skin(self.radius)
        shot.trail = None
        gravity = solver.gravity
        curve = scaled(gravity, duration * duration)
        extent = add(splat(self.radius + 8.0 * shot.rest), scaled(vec_abs(curve), 0.125))
        has_mobiles: Flag = len(obstacles.motions) > 0
        has_dead: Flag = False
        for row in range(rows.count):
            position, velocity = rows.positions.at(row), rows.velocities.at(row)
            if not (
                vec_equal(position, rows.last_positions.at(row))
                and vec_equal(velocity, rows.last_velocities.at(row))
            ):
                position, velocity = solver.arcs.axes.project(position), solver.arcs.axes.project(velocity)
                rows.resting[row] = 0
                rows.clear[row] = -1.0
            elif calm_steps == 0:
                rows.clear[row] = 0.0
            life: float = rows.lives[row]
            is_clear: Flag = rows.clear[row] > duration and life >= duration
            end = (
                position if rows.resting[row] else along_arc(position, scaled(velocity, duration), curve, 1.0)
            )
            if is_clear and has_mobiles:
                obstacles.cast(aabb_around(position, extent), sub(end, position))
                is_clear = not obstacles.next()
            if not is_clear:
                self.fly(solver, row, position, velocity, calm_steps)
            elif not rows.resting[row]:
                rows.put(row, clamp_to_range(end), clamp_to_range(mul_add(velocity, gravity, duration)))
                rows.clear[row] -= duration
                if duration > 0.0:
                    rows.moves.put(row, sub(end, position))
            # Rounding must not give a shot one step more than its lifetime.
            rows.lives[row] -= duration
            if rows.lives[row] <= SINGLE_NOISE * duration:
                rows.lives[row] = 0.0
                has_dead = True
        if has_dead:
            rows.drop_dead()

    @cython.cfunc
    def fly(self, solver: FlightSolver, row: Int, position: Vec, velocity: Vec, calm_steps: Int) -> None:
        rows = self.rows
        shot = solver.shot
        duration = solver.duration
        shot.id = rows.ids[row]
        shot.position = position
        shot.velocity = velocity
        shot.is_resting = rows.resting[row] != 0
        if shot.shooter is not rows.shooters[row]:
            shot.shooter = rows.shooters[row]
        life: float = rows.lives[row]
        if solver.fly(life / duration if life < duration else 1.0) is not None:
            rows.lives[row] = 0.0
            return
        clear: float = rows.clear[row]
        if shot.is_resting:
            is_still: Flag = (
                rows.resting[row] != 0 and is_zero(shot.velocity) and vec_equal(shot.position, position)
            )
            clear = INF if is_still and duration > 0.0 and not solver.arcs.has_met_mobile else 0.0
        elif solver.has_touched or clear < 0.0:
            clear = 0.0  # one that the game steers is likely to be steered again
        elif clear > duration:
            clear -= duration
        elif calm_steps > 2 and duration > 0.0:
            # A long arc is searched as a wide chord, so it may bend only as far as a step takes the shot.
            seconds = min(min(4 * calm_steps, LONGEST_FORECAST) * duration, life)
            sag = 2.0 * (length(shot.velocity) * duration + self.radius)
            if not is_zero(solver.gravity):
                seconds = min(seconds, sqrt(8.0 * sag / length(solver.gravity)))
            clear = solver.forecast(seconds)
        else:
            clear = 0.0
        rows.clear[row] = clear
        if duration > 0.0:
            rows.moves.put(row, ZERO if solver.is_carried else sub(shot.position, position))
        rows.resting[row] = shot.is_resting
        rows.put(row, shot.position, shot.velocity)
