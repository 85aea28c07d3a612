"""A batch of rays or swept spheres."""

import os
from threading import Thread

import cython
import numpy as np

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Floats, Int, Vec
    from ..geometry.buffers import Indices, Points
    from ..geometry.tolerances import INF
    from ..geometry.vec import along, length, splat
    from .beam import Beam, is_surface
    from .item import NO_ITEM, Item
    from .search import Search


# Starting a thread costs about as much as half this many rays.
RAYS_FOR_A_THREAD = cython.declare(Int, 1500)
MOST_THREADS = cython.declare(Int, 8)
NAN = cython.declare(cython.double, float("nan"))


@cython.cfunc
def count_cores() -> Int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cython.final
@cython.cclass
class Volley:
    """Each row's answer takes the place of its query, since fresh memory costs as much as a ray."""

    points: Points  # where each starts, then where it hits
    distances: Floats  # each one's reach or radius, then how far it went
    normals: Points
    handles: list[Any]

    def __init__(self, starts: Any, sizes: Any) -> None:
        self.points = Points(starts, True)
        self.distances = sizes.data
        self.normals = Points(np.empty_like(starts), True)
        self.handles = [None] * self.points.count

    @cython.cfunc
    def sweep_balls(self, search: Search, motions: Points) -> None:
        hit = search.feeler.hit
        for row in range(self.points.count):
            if search.sweep(search.make_ball(self.points.at(row), self.distances[row]), motions.at(row)):
                self.handles[row] = hit.item.handle
                self.answer(row, hit.value * length(motions.at(row)), hit.point, hit.normal)
            else:
                self.answer(row, INF, splat(NAN), splat(NAN))

    @cython.cfunc
    def cast_rays(self, search: Search, ways: Points) -> None:
        """A ray with just one mesh in its way leaves that for last, when the work can be shared out."""
        best = search.gauge.best
        waiting: dict[Item, Indices] = {}
        last = NO_ITEM
        rows = Indices()
        for row in range(self.points.count):
            surface = self.cast_past_surface(search, self.points.at(row), ways.at(row), self.distances[row])
            if best.value < INF:
                self.handles[row] = best.item.handle
                self.distances[row] = best.value
                self.normals.put(row, best.normal)
            elif surface is not NO_ITEM:
                if surface is not last:
                    last = surface
                    known: Optional[Indices] = waiting.get(surface)
                    rows = waiting[surface] = Indices() if known is None else known
                rows.push(row)
        for last, rows in waiting.items():
            self.share_out(search.gauge.beam, last, rows, ways)
        for row in range(self.points.count):
            if self.handles[row] is None:
                self.answer(row, INF, splat(NAN), splat(NAN))
            else:
                self.points.put(row, along(self.points.at(row), ways.at(row), self.distances[row]))

    @cython.cfunc
    def cast_past_surface(self, search: Search, origin: Vec, way: Vec, limit: float) -> Item:
        """Casts, unless a lone surface is all that it could hit; then it gives that."""
        search.gauge.best.value = INF
        search.nearby.cast((origin, origin), way)
        surface = NO_ITEM
        surfaces: Int = 0
        while search.nearby.next(min(limit, search.gauge.best.value)):
            item = search.nearby.item
            if not search.filter.admits(item):
                continue
            if is_surface(item, search.space.frame):
                surfaces += 1
                if surfaces == 1:
                    surface = item
                    continue
                if surfaces == 2:
                    search.gauge.cast_ray(surface, origin, way, limit)
            search.gauge.cast_ray(item, origin, way, limit)
        if surfaces == 1 and search.gauge.best.value < INF:
            search.gauge.cast_ray(surface, origin, way, limit)
            return NO_ITEM
        return surface if surfaces == 1 else NO_ITEM

    @cython.cfunc
    def share_out(self, beam: Beam, surface: Item, rows: Indices, ways: Points) -> None:
        shares = min(rows.count // RAYS_FOR_A_THREAD, MOST_THREADS)
        if shares < 2:
            self.cast_share(beam, surface, rows, ways, 0, rows.count)
        else:
            shares = min(shares, count_cores())
            threads: list[Any] = []
            try:
                for share in range(1, shares):
                    span = rows.count * share // shares, rows.count * (share + 1) // shares
                    thread = Thread(target=self.work, args=(surface, rows, ways, span[0], span[1]))
                    thread.start()
                    threads.append(thread)
                self.work(surface, rows, ways, 0, rows.count // shares)
            finally:
                for thread in threads:
                    thread.join()
        for index in range(rows.count):
            if rows.values[index] < 0:
                self.handles[~rows.values[index]] = surface.handle

    def work(self, surface: Item, rows: Indices, ways: Points, start: Int, end: Int) -> None:
        beam = Beam()
        with cython.nogil:
            self.cast_share(beam, surface, rows, ways, start, end)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cast_share(self, beam: Beam, surface: Item, rows: Indices, ways: Points, start: Int, end: Int) -> Int:
        """Marks each row that hits by its complement."""
        for index in range(start, end):
            row: Int = rows.values[index]
            time = beam.cast(surface, self.points.at(row), ways.at(row), self.distances[row], True)
            if time < INF:
                self.distances[row] = time
                self.normals.put(row, beam.normal)
                rows.values[index] = ~row
        return end

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def answer(self, row: Int, distance: float, point: Vec, normal: Vec) -> Int:
        self.distances[row] = distance
        self.points.put(row, point)
        return self.normals.put(row, normal)
