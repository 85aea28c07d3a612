"""The compiled base of MovingBlock."""

import cython

if not cython.compiled:
    from typing import Any

    from ..aliases import Flag, Int
    from ..math.buffers import VecArray
    from ..math.vec import ZERO
    from ..motion.blocks.block import Block
    from .arguments import read_rows
    from .body_bases import BodyBase


@cython.nonecheck(True)
@cython.cclass
class BlockBase(BodyBase):
    _block: Block

    def __init__(self, world: Any, node: Any) -> None:
        BodyBase.__init__(self, world, node)
        self._block = Block(self._world._broad_phase)
        self._body = self._block

    def _configure(self, by_rays: Flag, rays: Int, ray_distance: float, when_blocked: Int) -> None:
        block = self._block
        block.turns_by_rays = by_rays
        block.rays = rays
        block.ray_distance = ray_distance
        block.when_blocked = when_blocked
        block.fan_direction = ZERO

    def _check_path(self, waypoints: Any) -> Any:
        rows = read_rows(waypoints, "path", self._block.broad_phase.axes.depth)
        if len(rows) == 0:
            raise ValueError("path must have at least one waypoint")
        return rows

    def _follow(self, rows: Any) -> None:
        block = self._block
        block.path = None
        if rows is None:
            return
        self._catch_up(False)
        block.home = block.position
        block.path = VecArray([block.home, rows[0]] if len(rows) == 1 else rows)
        block.target = 0
        block.sense = 1
        block.steer()

    @property
    def stuck(self) -> bool:
        """Whether it is jammed both ways, and so holds still."""
        return self._block.is_stuck

    @property
    def clearance(self) -> float:
        """The least room that any ray of its fan finds ahead; inf if none finds an end."""
        with self._world._lock:
            self._require(True)
            fan = self._world._simulation.pusher.fan
            room = fan.clearance(self._block)
            fan.release()
            return room
