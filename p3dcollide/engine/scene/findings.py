"""What the drop-in traverser found, and how it becomes entries."""

import cython

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Flag, Int, Pose, Vec
    from ..geometry.pose import inverted, map_point, map_vector, pull_back
    from ..geometry.tolerances import INF
    from ..geometry.vec import ZERO, add, along, dot, sub, unit
    from ..spatial.item import Item
    from ..spatial.sources import Facet
    from .arguments import read_vector
    from .shadow import Part, Twin


NO_CONTACT = cython.declare(cython.double, 2.0)  # the `t` of a built-in entry that has no contact


@cython.final
@cython.cclass
class Finding:
    """One solid meeting another, in the root's space."""

    twin: Twin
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
    height: float  # of a ball's centre over a polygon; INF for other pairs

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
    def touch(self, time: float, shift: Vec, normal: Vec) -> None:
        if time < self.time:
            self.time = time
            self.shift = shift
            self.contact_normal = normal


@cython.final
@cython.cclass
class Findings:
    """Gathers what one solid meets, with one finding for each other solid."""

    make: Any  # the class of entries
    current: dict[Any, Finding]
    rows: list[Any]

    def __init__(self, make: Any) -> None:
        self.make = make
        self.current = {}
        self.rows = []

    @cython.cfunc
    def at(self, item: Item, facet: Facet) -> Finding:
        part: Part = item.link
        number: Int = facet.index
        if part.solids is not None:
            number = part.numbers[max(number, 0)]
        key = item, number
        known: Optional[Finding] = self.current.get(key)
        if known is not None:
            return known
        finding: Finding = Finding.__new__(Finding)
        finding.twin = item.group  # type: ignore[assignment]
        if part.solids is None:
            finding.solid = facet.a, facet.b, facet.c
        else:
            finding.solid = part.solids[number]
        finding.number = number
        finding.score = finding.height = INF
        finding.time = NO_CONTACT
        finding.has_interior = False
        self.current[key] = finding
        return finding

    @cython.cfunc
    def close(self, mover: Any, solid: Any, pose: Pose, origin: Vec, serial: Int) -> None:
        """Makes entries of the solid's findings. `origin` is its own, in the space of its node."""
        if not self.current:
            return
        to_mover = inverted(pose)
        finding: Finding
        for finding in self.current.values():
            world = finding.twin.branch.world
            inward = inverted(world)
            point = map_point(inward, finding.point)
            normal = unit(pull_back(world, finding.normal), finding.normal)
            interior = map_point(inward, finding.interior) if finding.has_interior else point
            into = finding.solid
            if (
                type(into) is not tuple
                and into.has_effective_normal()
                and solid.get_respect_effective_normal()
            ):
                given = read_vector(into.get_effective_normal(), "an effective normal", ZERO)
                if finding.height < INF:
                    # Both points swing about the ball's centre.
                    center = map_point(inward, along(finding.point, finding.normal, finding.height))
                    interior = along(center, given, -dot(sub(center, interior), normal))
                    point = along(center, given, -dot(sub(center, point), normal))
                normal = given
            away = sub(map_point(to_mover, map_point(world, point)), origin)
            rank = dot(away, away)
            inner: object = None
            push: object = None
            if finding.has_interior:
                inner = interior
                push = unit(pull_back(inward, normal), ZERO), map_vector(world, sub(point, interior))
            place: object = None
            across: object = None
            if finding.time != NO_CONTACT:
                place = map_point(inward, add(map_point(pose, origin), finding.shift))
                across = unit(pull_back(world, finding.contact_normal), finding.contact_normal)
            path = finding.twin.branch.path
            entry = self.make(
                mover, solid, path, into, point, normal, inner, place, across, finding.time, rank, push
            )
            self.rows.append((finding.twin, serial, finding.number, entry))
        self.current.clear()

    @cython.cfunc
    def take(self) -> list[Any]:
        """The entries so far, in the built-in system's order."""
        rows = self.rows
        self.rows = []
        if len(rows) > 1:
            keyed: list[Any] = []
            for row in rows:
                twin: Twin = row[0]
                keyed.append((twin.order(), row[1], row[2], row[3]))
            keyed.sort()
            rows = keyed
        return [row[3] for row in rows]
