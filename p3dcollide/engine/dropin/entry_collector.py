"""What the drop-in traverser found, and how it becomes entries."""

import cython

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Flag, Int, Transform, Vec
    from ..api.arguments import read_vector
    from ..collision.proxy import Proxy
    from ..math.tolerances import INF
    from ..math.transform import inverted, transform_point, transform_vector, transpose_mul
    from ..math.vec import ZERO, add, dot, mul_add, normalize_or, sub
    from ..shapes.concave import SubShape
    from .solid_registry import SolidNode, solid_shape_of


NO_CONTACT = cython.declare(cython.double, 2.0)  # the `t` of a built-in entry that has no contact


@cython.final
@cython.cclass
class PendingEntry:
    """One solid meeting another, in the root's space."""

    into: SolidNode
    solid: Any  # a visible triangle is its three corners
    number: Int
    score: float  # of a solid's triangles, the one with the lowest is reported
    point: Vec
    normal: Vec
    interior: Vec
    has_interior: Flag
    time: float
    shift: Vec  # from where the mover is to where it first touched
    contact_normal: Vec
    height: float  # of a sphere's centre over a polygon; INF for other pairs

    @cython.cfunc
    def improve(self, score: float, point: Vec, normal: Vec) -> Flag:
        if score >= self.score:
            return False
        self.score = score
        self.point = point
        self.normal = normal
        return True

    @cython.cfunc
    def reach(self, interior: Vec) -> None:
        self.interior = interior
        self.has_interior = True

    @cython.cfunc
    def note_contact(self, time: float, shift: Vec, normal: Vec) -> None:
        if time < self.time:
            self.time = time
            self.shift = shift
            self.contact_normal = normal


@cython.final
@cython.cclass
class EntryCollector:
    """Gathers what one solid meets, with one pending entry for each other solid."""

    make: Any  # the class of entries
    current: dict[Any, PendingEntry]
    rows: list[Any]

    def __init__(self, make: Any) -> None:
        self.make = make
        self.current = {}
        self.rows = []

    @cython.cfunc
    def at(self, proxy: Proxy, sub_shape: SubShape) -> PendingEntry:
        part = solid_shape_of(proxy)
        number: Int = sub_shape.index
        if part.solids is not None:
            number = part.numbers[max(number, 0)]
        key = proxy, number
        known: Optional[PendingEntry] = self.current.get(key)
        if known is not None:
            return known
        pending: PendingEntry = PendingEntry.__new__(PendingEntry)
        pending.into = proxy.group  # type: ignore[assignment]
        if part.solids is None:
            pending.solid = sub_shape.a, sub_shape.b, sub_shape.c
        else:
            pending.solid = part.solids[number]
        pending.number = number
        pending.score = pending.height = INF
        pending.time = NO_CONTACT
        pending.has_interior = False
        self.current[key] = pending
        return pending

    @cython.cfunc
    def close(self, mover: Any, solid: Any, transform: Transform, origin: Vec, serial: Int) -> None:
        """Makes the solid's pending entries real. `origin` is its own, in the space of its node."""
        if not self.current:
            return
        to_mover = inverted(transform)
        pending: PendingEntry
        for pending in self.current.values():
            world = pending.into.world
            inward = inverted(world)
            point = transform_point(inward, pending.point)
            normal = normalize_or(transpose_mul(world, pending.normal), pending.normal)
            interior = transform_point(inward, pending.interior) if pending.has_interior else point
            into = pending.solid
            if (
                type(into) is not tuple
                and into.has_effective_normal()
                and solid.get_respect_effective_normal()
            ):
                given = read_vector(into.get_effective_normal(), "an effective normal", ZERO)
                if pending.height < INF:
                    # Both points swing about the sphere's centre.
                    center = transform_point(inward, mul_add(pending.point, pending.normal, pending.height))
                    interior = mul_add(center, given, -dot(sub(center, interior), normal))
                    point = mul_add(center, given, -dot(sub(center, point), normal))
                normal = given
            away = sub(transform_point(to_mover, transform_point(world, point)), origin)
            rank = dot(away, away)
            inner: object = None
            push: object = None
            if pending.has_interior:
                inner = interior
                push = (
                    normalize_or(transpose_mul(inward, normal), ZERO),
                    transform_vector(world, sub(point, interior)),
                )
            place: object = None
            across: object = None
            if pending.time != NO_CONTACT:
                place = transform_point(inward, add(transform_point(transform, origin), pending.shift))
                across = normalize_or(transpose_mul(world, pending.contact_normal), pending.contact_normal)
            path = pending.into.path
            entry = self.make(
                mover, solid, path, into, point, normal, inner, place, across, pending.time, rank, push
            )
            self.rows.append((pending.into, serial, pending.number, entry))
        self.current.clear()

    @cython.cfunc
    def take(self) -> list[Any]:
        """The entries so far, in the built-in system's order."""
        rows = self.rows
        self.rows = []
        if len(rows) > 1:
            keyed: list[Any] = []
            for row in rows:
                into: SolidNode = row[0]
                keyed.append((into.order(), row[1], row[2], row[3]))
            keyed.sort()
            rows = keyed
        return [row[3] for row in rows]
