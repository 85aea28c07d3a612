"""A batch of rays or swept spheres."""

import os
from threading import Thread

import cython
import numpy as np

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Flag, Floats, Int, Ints, Vec
    from ..math.buffers import IntArray, VecArray, new_buffer
    from ..math.tolerances import INF
    from ..math.vec import ZERO, length, mul_add, splat
    from .filter import QueryFilter
    from .materials import material_at, material_of
    from .mesh_ray_cast import MeshRayCast, is_surface
    from .proxy import NO_PROXY, Proxy
    from .queries import SceneQuery


# Starting a thread costs about as much as half this many rays.
RAYS_FOR_A_THREAD = cython.declare(Int, 1500)
MOST_THREADS = cython.declare(Int, 8)
NAN = cython.declare(cython.double, float("nan"))


@cython.cfunc
def count_cores() -> Int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cython.final
@cython.cclass
class QueryBatch:
    """Many rays or sweeps. Each answer replaces its query, since fresh memory costs as much as a ray."""

    points: VecArray  # where each starts, then where it hits
    distances: Floats  # each one's reach or radius, then how far it went
    normals: VecArray
    handles: list[Any]
    facing: float
    materials: list[Any]  # empty until a hit has one
    triangles: Ints  # of the rays at a mesh with materials
    notes_triangles: Flag

    def __init__(self, starts: Any, sizes: Any) -> None:
        self.points = VecArray(starts, True)
        self.distances = sizes.data
        self.normals = VecArray(np.empty_like(starts), True)
        self.handles = [None] * self.points.count
        self.facing = 0.0
        self.materials = []
        self.notes_triangles = False

    @cython.cfunc
    @cython.inline
    def note_material(self, row: Int, material: Any) -> None:
        if material is not None:
            if not self.materials:
                self.materials = [None] * len(self.handles)
            self.materials[row] = material

    @cython.cfunc
    def sweep_spheres(self, search: SceneQuery, filter: QueryFilter, motions: VecArray) -> None:
        hit = search.mover_query.hit
        for row in range(self.points.count):
            if search.sweep(
                filter, search.make_sphere(self.points.at(row), self.distances[row]), motions.at(row)
            ):
                self.handles[row] = hit.proxy.handle
                self.note_material(row, material_of(hit))
                self.answer(row, hit.value * length(motions.at(row)), hit.point, hit.normal)
            else:
                self.answer(row, INF, splat(NAN), splat(NAN))

    @cython.cfunc
    def cast_rays(self, search: SceneQuery, filter: QueryFilter, ways: VecArray) -> None:
        """A ray with just one mesh in its way leaves that for last, when the work can be shared out."""
        best = search.narrow_phase.best
        self.facing = filter.facing
        waiting: dict[Proxy, IntArray] = {}
        last = NO_PROXY
        rows = IntArray()
        for row in range(self.points.count):
            surface = self.cast_past_surface(
                search, filter, self.points.at(row), ways.at(row), self.distances[row]
            )
            if best.value < INF:
                self.handles[row] = best.proxy.handle
                point = mul_add(self.points.at(row), ways.at(row), best.value)
                self.note_material(row, material_at(best.proxy, best.index, point, best.normal))
                self.distances[row] = best.value
                self.normals.put(row, best.normal)
            elif surface is not NO_PROXY:
                if surface is not last:
                    last = surface
                    known: Optional[IntArray] = waiting.get(surface)
                    rows = waiting[surface] = IntArray() if known is None else known
                rows.push(row)
        for last, rows in waiting.items():
            self.cast_in_parallel(search.narrow_phase.mesh_ray, last, rows, ways)
        for row in range(self.points.count):
            if self.handles[row] is None:
                self.answer(row, INF, splat(NAN), splat(NAN))
            else:
                self.points.put(row, mul_add(self.points.at(row), ways.at(row), self.distances[row]))

    @cython.cfunc
    def cast_past_surface(
        self, search: SceneQuery, filter: QueryFilter, origin: Vec, way: Vec, limit: float
    ) -> Proxy:
        """Casts, unless a lone surface is all that it could hit; then it gives that."""
        search.narrow_phase.best.value = INF
        search.candidates.cast((origin, origin), way)
        surface = NO_PROXY
        surfaces: Int = 0
        while search.candidates.next(min(limit, search.narrow_phase.best.value)):
            proxy = search.candidates.proxy
            if not filter.admits(proxy):
                continue
            if is_surface(proxy, search.broad_phase.axes):
                surfaces += 1
                if surfaces == 1:
                    surface = proxy
                    continue
                if surfaces == 2:
                    search.narrow_phase.cast_ray(surface, origin, way, limit, True, self.facing)
            search.narrow_phase.cast_ray(proxy, origin, way, limit, True, self.facing)
        if surfaces == 1 and search.narrow_phase.best.value < INF:
            search.narrow_phase.cast_ray(surface, origin, way, limit, True, self.facing)
            return NO_PROXY
        return surface if surfaces == 1 else NO_PROXY

    @cython.cfunc
    def cast_in_parallel(self, mesh_ray: MeshRayCast, surface: Proxy, rows: IntArray, ways: VecArray) -> None:
        if surface.shape.has_materials and not self.notes_triangles:
            self.triangles = new_buffer(self.points.count, "i")
            self.notes_triangles = True
        workers = min(rows.count // RAYS_FOR_A_THREAD, MOST_THREADS)
        if workers < 2:
            self.cast_range(mesh_ray, surface, rows, ways, 0, rows.count)
        else:
            workers = min(workers, count_cores())
            threads: list[Any] = []
            try:
                for worker in range(1, workers):
                    span = rows.count * worker // workers, rows.count * (worker + 1) // workers
                    thread = Thread(target=self.work, args=(surface, rows, ways, span[0], span[1]))
                    thread.start()
                    threads.append(thread)
                self.work(surface, rows, ways, 0, rows.count // workers)
            finally:
                for thread in threads:
                    thread.join()
        for index in range(rows.count):
            if rows.values[index] < 0:
                self.handles[~rows.values[index]] = surface.handle
                triangle: Int = self.triangles[~rows.values[index]] if self.notes_triangles else -1
                self.note_material(~rows.values[index], material_at(surface, triangle, ZERO, ZERO))

    def work(self, surface: Proxy, rows: IntArray, ways: VecArray, start: Int, end: Int) -> None:
        mesh_ray = MeshRayCast()
        with cython.nogil:
            self.cast_range(mesh_ray, surface, rows, ways, start, end)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cast_range(
        self, mesh_ray: MeshRayCast, surface: Proxy, rows: IntArray, ways: VecArray, start: Int, end: Int
    ) -> Int:
        """Marks each row that hits by its complement."""
        for index in range(start, end):
            row: Int = rows.values[index]
            time = mesh_ray.cast(
                surface, self.points.at(row), ways.at(row), self.distances[row], True, self.facing
            )
            if time < INF:
                self.distances[row] = time
                self.normals.put(row, mesh_ray.normal)
                rows.values[index] = ~row
                if self.notes_triangles:
                    self.triangles[row] = mesh_ray.index
        return end

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def answer(self, row: Int, distance: float, point: Vec, normal: Vec) -> Int:
        self.distances[row] = distance
        self.points.put(row, point)
        return self.normals.put(row, normal)
