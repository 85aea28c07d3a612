"""A ray against one mesh or heightfield. It needs no interpreter lock, so a batch can use every core."""

import cython

if not cython.compiled:
    from ..aliases import Flag, Int, Padding, Vec
    from ..geometry.cast import TriangleRay
    from ..geometry.pose import map_point, map_vector
    from ..geometry.tolerances import INF
    from ..geometry.vec import ZERO, cross, facing, neg, sub, unit
    from .item import Item
    from .placement import Facets
    from .shapes import PLANAR, Frame


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_surface(item: Item, frame: Frame) -> Flag:
    """Whether a ray meets the item as triangles in 3D."""
    return item.source is not None and item.source.alignment != PLANAR and not frame.is_flat()


@cython.final
@cython.cclass
class Beam(Facets):
    ray: TriangleRay
    # Of the last hit.
    normal: Vec
    index: Int
    padding: Padding

    def __init__(self) -> None:
        Facets.__init__(self)
        self.ray = TriangleRay()
        self.normal = ZERO
        self.index = -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cast(self, item: Item, origin: Vec, direction: Vec, limit: float, one_way: Flag) -> float:
        """The distance to the first hit, or INF. Works in the mesh's space, unless that is singular."""
        best = INF
        if item.source is None:
            return best
        start = map_point(item.inverse, origin)
        way = map_vector(item.inverse, direction)
        self.leaf = -1
        self.cursor.cast(item.source.tree, start, item.slack, way)
        if item.is_regular:
            self.ray.aim(start, way)
        else:
            self.ray.aim(origin, direction)
        while self.next_facet(item.source, min(limit, best)):
            a, b, c = self.facet.a, self.facet.b, self.facet.c
            if item.is_regular:
                time = self.ray.meet(a, b, c)
            else:
                time = self.ray.meet(
                    map_point(item.pose, a), map_point(item.pose, b), map_point(item.pose, c)
                )
            if time >= best or time > limit:
                continue
            normal = cross(map_vector(item.pose, sub(b, a)), map_vector(item.pose, sub(c, a)))
            normal = facing(unit(normal, direction), neg(direction))
            if not (one_way and item.settings.is_one_way) or item.faces(normal):
                best = time
                self.normal = normal
                self.index = self.facet.index
        return best
