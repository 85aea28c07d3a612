"""CollisionEntry: one solid meeting another."""

from typing import Any

from panda3d.core import CollisionPolygon, CollisionSolid, LPoint3f, LVector3f, NodePath, PandaNode

from .. import engine
from ..engine.hints import Path, Vector
from .spelling import Spelled


def _read(value: Vector, name: str) -> Any:
    return engine.read_triple(value, name, engine.default_axes())


class CollisionEntry(Spelled):
    """Its points and normals are kept in the space of the into node, so they move with that node."""

    __slots__ = (
        "_contact_normal",
        "_contact_pos",
        "_from",
        "_interior",
        "_into",
        "_into_path",
        "_mover",
        "_normal",
        "_point",
        "_pressing",
        "_rank",
        "_t",
    )

    def __init__(
        self,
        mover: tuple[Path, bool],
        solid: CollisionSolid,
        into_path: Path,
        into: Any,
        point: Any,
        normal: Any,
        interior: Any,
        contact_pos: Any,
        contact_normal: Any,
        t: float,
        rank: float,
        push: Any,
    ) -> None:
        self._mover = mover  # its path, and whether it was swept
        self._from = solid
        self._into_path = into_path
        self._into = into
        self._point = point
        self._normal = normal
        self._interior = interior
        self._contact_pos = contact_pos
        self._contact_normal = contact_normal
        self._t = t
        self._rank = rank  # the squared distance from the from solid's origin
        self._pressing = (
            push  # the normal, and the way from the interior point to the surface, in the root's space
        )

    def get_from(self) -> CollisionSolid:
        """The from solid."""
        return self._from

    def has_into(self) -> bool:
        """Always True: even visible geometry has an into solid."""
        return True

    def get_into(self) -> CollisionSolid:
        """For visible geometry, a polygon made of the triangle."""
        if type(self._into) is tuple:
            self._into = CollisionPolygon(*(LPoint3f(*corner) for corner in self._into))
        solid: CollisionSolid = self._into
        return solid

    def get_from_node(self) -> PandaNode:
        """The CollisionNode that holds the from solid."""
        node: PandaNode = self._mover[0].node()
        return node

    def get_into_node(self) -> PandaNode:
        """The CollisionNode or GeomNode that was met."""
        node: PandaNode = self._into_path.node()
        return node

    # Copies, since games call remove_node() on them.
    def get_from_node_path(self) -> Path:
        """The path that was given to `add_collider`."""
        return NodePath(self._mover[0])

    def get_into_node_path(self) -> Path:
        """The path of the node that was met."""
        return NodePath(self._into_path)

    def get_t(self) -> float:
        """The share of the frame's motion at which it first touched."""
        return self._t

    def set_t(self, t: float) -> None:
        """Replaces the share of the frame's motion at which it first touched."""
        self._t = engine.read_number(t, "t")

    def collided(self) -> bool:
        """Whether `t` is from 0 to 1."""
        return 0 <= self._t <= 1

    def reset_collided(self) -> None:
        """Sets `t` so that `collided` is False."""
        self._t = 2.0

    def get_respect_prev_transform(self) -> bool:
        """Whether the from solid was swept from its previous transform."""
        return self._mover[1]

    def has_surface_point(self) -> bool:
        """Always True."""
        return True

    def has_surface_normal(self) -> bool:
        """Always True."""
        return True

    def has_interior_point(self) -> bool:
        """Whether it has an interior point of its own."""
        return self._interior is not None

    def has_contact_pos(self) -> bool:
        """Whether `get_contact_pos` has an answer."""
        return self._contact_pos is not None

    def has_contact_normal(self) -> bool:
        """Whether `get_contact_normal` has an answer."""
        return self._contact_normal is not None

    def set_surface_point(self, point: Vector) -> None:
        """Replaces the surface point, in the space of the into node."""
        self._point = _read(point, "point")

    def set_surface_normal(self, normal: Vector) -> None:
        """Replaces the surface normal, in the space of the into node."""
        self._normal = _read(normal, "normal")

    def set_interior_point(self, point: Vector) -> None:
        """Replaces the interior point, in the space of the into node."""
        self._interior = _read(point, "point")

    def set_contact_pos(self, pos: Vector) -> None:
        """Replaces the contact position, in the space of the into node."""
        self._contact_pos = _read(pos, "pos")

    def set_contact_normal(self, normal: Vector) -> None:
        """Replaces the contact normal, in the space of the into node."""
        self._contact_normal = _read(normal, "normal")

    def get_surface_point(self, space: Path) -> LPoint3f:
        """The point met on the into solid, in the space of the node `space`."""
        return self._point_in(space, self._point)

    def get_surface_normal(self, space: Path) -> LVector3f:
        """Of unit length, whatever the scales."""
        return self._normal_in(space, self._normal)

    def get_interior_point(self, space: Path) -> LPoint3f:
        """The from solid's deepest point; the surface point if it has none."""
        return self._point_in(space, self._interior or self._point)

    def get_contact_pos(self, space: Path) -> LPoint3f:
        """Where the from solid's origin was when it first touched."""
        return self._point_in(space, _required(self._contact_pos, "contact_pos"))

    def get_contact_normal(self, space: Path) -> LVector3f:
        """The into solid's normal where it was first touched."""
        return self._normal_in(space, _required(self._contact_normal, "contact_normal"))

    def get_all(
        self, space: Path, surface_point: LPoint3f, surface_normal: LVector3f, interior_point: LPoint3f
    ) -> bool:
        """Fills in the three vectors. False if it has no interior point."""
        surface_point.assign(self.get_surface_point(space))
        surface_normal.assign(self.get_surface_normal(space))
        interior_point.assign(self.get_interior_point(space))
        return self.has_interior_point()

    def get_all_contact_info(self, space: Path, contact_pos: LPoint3f, contact_normal: LVector3f) -> bool:
        """Fills in the two vectors, with zero where it has none. True if it has both."""
        contact_pos.assign(self.get_contact_pos(space) if self.has_contact_pos() else LPoint3f())
        contact_normal.assign(self.get_contact_normal(space) if self.has_contact_normal() else LVector3f())
        return self.has_contact_pos() and self.has_contact_normal()

    from_solid = property(get_from)
    into_solid = property(get_into)
    from_node = property(get_from_node)
    into_node = property(get_into_node)
    from_node_path = property(get_from_node_path)
    into_node_path = property(get_into_node_path)
    t = property(get_t, set_t)
    respect_prev_transform = property(get_respect_prev_transform)

    def _point_in(self, space: Path, point: Any) -> LPoint3f:
        result = LPoint3f(*point)
        self._into_path.get_transform(space).get_mat().xform_point_in_place(result)
        return result

    def _normal_in(self, space: Path, normal: Any) -> LVector3f:
        result = LVector3f(*normal)
        self._into_path.get_transform(space).get_mat().xform_vec_general_in_place(result)
        return result.normalized()

    def _is_into_tangible(self) -> bool:
        return type(self._into) is tuple or bool(self._into.is_tangible())

    def __repr__(self) -> str:
        return f"{self._mover[0]} into {self._into_path} at {_numbers(self.get_surface_point(NodePath()))}"

    def __str__(self) -> str:
        top: Path = NodePath()
        point, interior = self.get_surface_point(top), self.get_interior_point(top)
        lines = [
            f"from {self._mover[0]}",
            f"into {self._into_path}",
            f"at {_numbers(point)}",
            f"normal {_numbers(self.get_surface_normal(top))}",
        ]
        if self.has_interior_point():
            lines.append(f"interior {_numbers(interior)} (depth {(point - interior).length():g})")
        return "CollisionEntry:\n" + "".join(f"  {line}\n" for line in lines)


def _required(value: Any, name: str) -> Any:
    if value is None:
        raise ValueError(f"this entry has no {name}; ask has_{name}() first")
    return value


def _numbers(vector: Any) -> str:
    return " ".join(f"{number:g}" for number in vector)
