"""`adopt`: colliders for what a loaded model says about its collisions."""

import warnings
from ast import literal_eval
from collections.abc import Iterator
from functools import cache
from typing import Any

from panda3d.core import CollisionInvSphere, CollisionNode, GeomNode, LODNode, NodePath

from .. import engine
from ..colliders import ALL_LAYERS, Collider, OneWay
from ..colliders.builtin import colliders_for_solids
from ..colliders.geoms import DEBUG_NAME
from ..colliders.stored import DATA_NAME
from ..engine.hints import Path
from .fitting import MIRROR_WRAPPER, SHAPES, fit, has_faces, hide_geometry, own_geometry
from .names import Request, request_in, served_by
from .properties import blaming, plain_names, read_flag, read_layer_set
from .surfaces import copy_materials, surface_options_in

ADOPTED_TAG = "p3dcollide-adopted"


def adopt(model: Path, *, visible: bool = False) -> list[Collider]:
    """Attaches colliders for a model's `CollisionNode`s, object names and custom properties.

    With `visible`, geometry that has none of those gets a mesh collider. Returns the new colliders, so
    adopting a model again returns none. If it raises, the model is unchanged.
    """
    engine.check_graph(engine.read_path(model, "model"))
    plan = Plan(NodePath(model), engine.read_flag(visible, "visible"))
    for message in plan.warnings:
        warnings.warn(message, stacklevel=2)
    return plan.carry_out()


class Plan:
    """Everything that adopting will do, worked out before anything is changed."""

    def __init__(self, model: Path, visible: bool) -> None:
        self.model = model
        self.additions: list[tuple[Path, list[Collider]]] = []
        self.to_hide: list[tuple[Path, bool]] = []
        self.warnings: list[str] = []
        self.instances: list[Path] = []
        self.claimed: set[Path] = set()  # geometry that an object's collider stands for
        self.unclaimed: dict[Path, dict[str, list[Path]]] = {}  # by parent and name
        self.own_geometry = cache(own_geometry)  # each of many siblings asks about their parent
        self.wanted: set[Path] = set()  # art that gets a collider even without `visible`
        self.served: set[str] = set()  # names of art that has Unreal-style colliders
        self.bare: list[tuple[Path, dict[str, Any]]] = []
        self.done: set[Any] = set()
        pending: list[tuple[Path, dict[str, Any], bool]] = [(model, {}, True)]
        while pending:
            pending += reversed(list(self._visit(*pending.pop())))
        self._add_bare_geometry(visible)

    def _visit(
        self, path: Path, inherited: dict[str, Any], is_bare: bool
    ) -> Iterator[tuple[Path, dict[str, Any], bool]]:
        """Plans one node and yields its children. `is_bare` is whether art here is shown and uncovered."""
        node = path.node()
        if node.name in (DATA_NAME, DEBUG_NAME):
            return
        children = list(path.get_children())
        if node.has_tag(engine.COLLIDER_TAG):
            yield from ((child, inherited, False) for child in children)
            return
        with blaming(f"node {node.name!r}"):
            tags = plain_names({key: node.get_tag(key) for key in node.get_tag_keys()})
            own = _options_in(tags)
            options = inherited | own | surface_options_in(tags)
            if isinstance(node, CollisionNode):
                self._add_solids(path, options)
            elif node.has_tag(ADOPTED_TAG):
                self.claimed.update(own_geometry(path))
                if _request_of(path, tags, own):
                    self.claimed.update(_geometry_for(path))
                self.served |= served_by(node.name)
            elif path not in self.claimed:
                request = _request_of(path, tags, own)
                self._add_object(path, request, options)
                if request is None and (own.get("trigger") or own.get("one_way")):
                    self._want_art(path)
        is_bare = is_bare and not (
            (node.is_overall_hidden() and path != self.model)
            or tags.get("collider", "").strip().lower() == "none"
            or any(_is_fitted_to(child, path) for child in children)
        )
        if is_bare and has_faces(path):
            self.bare.append((path, options))
        drawn = _nearest_level(path)
        for child in children:
            yield child, options, is_bare and drawn in (None, child)

    def _is_new(self, path: Path) -> bool:
        """An instanced node is adopted once, and all its instances share the colliders."""
        node = path.node()
        if node in self.done:
            self.instances.append(path)
            return False
        if node.has_tag(ADOPTED_TAG):
            return False
        self.done.add(node)
        return True

    def _add_solids(self, path: Path, options: dict[str, Any]) -> None:
        art = self._claim_art(path)
        if not self._is_new(path):
            return
        node = path.node()
        solids = node.get_solids()
        if CollisionInvSphere in set(map(type, solids)):
            self.warnings.append(f"node {node.name!r} has an inverse sphere, which gets no collider")
        noticed = node.from_collide_mask
        defaults = {
            "name": node.name,
            "layer": node.into_collide_mask,
            # The default stands for "anything", which here includes the named layers.
            "mask": ALL_LAYERS if noticed == CollisionNode.get_default_collide_mask() else noticed,
        }
        converted = colliders_for_solids(solids, **defaults | options)
        if "trigger" not in options and not _is_blender_body(path):
            for collider, sources in converted:
                collider.trigger = not sources[0].is_tangible()
        colliders = [collider for collider, _ in converted]
        copy_materials(art, path, colliders)
        self.additions.append((path, colliders))

    def _claim_art(self, path: Path) -> list[Path]:
        """The geometry that a CollisionNode stands for: beneath it from glTF, beside it from an egg."""
        found = list(path.find_all_matches("**/+GeomNode"))
        if path != self.model:
            found += self._take_art_beside(path)
        self.claimed.update(found)
        return list(dict.fromkeys(found))

    def _take_art_beside(self, path: Path) -> list[Path]:
        parent = path.get_parent()
        is_wrapper = parent.name == "" and parent != self.model
        if parent not in self.unclaimed:
            self.unclaimed[parent] = {}
            for art in parent.find_all_matches("**/+GeomNode" if is_wrapper else "+GeomNode"):
                self.unclaimed[parent].setdefault(art.name, []).append(art)
        by_name = self.unclaimed[parent]
        names = list(by_name) if is_wrapper or parent.name == path.name else [path.name]
        return [art for name in names for art in by_name.pop(name, ())]

    def _add_object(self, path: Path, request: Request | None, options: dict[str, Any]) -> None:
        if request is None:
            return
        self.served |= served_by(path.name)
        geometry = _geometry_for(path)
        self.claimed.update(geometry)
        is_shared_mesh = geometry == [path] and path.node().get_num_parents() > 1
        place = self._object_of(path) if is_shared_mesh else path
        if not geometry or not self._is_new(place):
            return
        if request.hides:
            self.to_hide += [(one, one == place) for one in geometry]
        has_body = any(path.name in ("", body.name) for body in path.find_all_matches("+CollisionNode"))
        colliders = [] if has_body else [fit(request.shape, geometry, place, {"name": place.name} | options)]
        self.additions.append((place, colliders))

    def _want_art(self, group: Path) -> None:
        """A trigger or one-way group with nothing but art beneath it means that art."""
        beneath = [path for path in group.find_all_matches("**") if path != group]
        if not any(map(_speaks_for_itself, beneath)):
            self.wanted.update(beneath)

    def _add_bare_geometry(self, visible: bool) -> None:
        for path, options in self.bare:
            if not visible and path not in self.wanted:
                continue
            # Objects may share one mesh, so a collider goes on the object where there is one.
            place = self._object_of(path)
            if path in self.claimed or {path.name.lower(), place.name.lower()} & self.served:
                continue
            if self._is_new(place):
                with blaming(f"node {place.name!r}"):
                    collider = fit(_plain_shape(options), [path], place, {"name": place.name} | options)
                self.additions.append((place, [collider]))

    def _object_of(self, geometry: Path) -> Path:
        """The node above a mesh that is its only one, as in glTF; otherwise the mesh itself."""
        place = geometry
        while place != self.model and geometry.get_transform().is_identity():
            place = place.get_parent()
            if self.own_geometry(place) != [geometry]:
                break
            if place.name != MIRROR_WRAPPER:
                return place if geometry.node().get_num_parents() > 1 or place != self.model else geometry
        return geometry

    def carry_out(self) -> list[Collider]:
        for path, is_object in self.to_hide:
            hide_geometry(path, is_object)
        adopted: list[Collider] = []
        for path, colliders in self.additions:
            tags = _tags_for(path)
            for collider in colliders:
                for key, value in tags.items():
                    collider.set_tag(key, value)
                if collider.one_way and not collider.get_transform().is_identity():
                    collider.one_way = OneWay(local=False)  # its turn only lines it up with its shape
                collider.reparent_to(path)
                if any(collider.surface_velocity):
                    collider.surface_velocity = collider.get_relative_vector(path, collider.surface_velocity)
            path.set_tag(ADOPTED_TAG, "")
            adopted += colliders
        nodes = {collider.node() for collider in adopted}
        for path in self.instances:
            adopted += [Collider.of(child) for child in path.get_children() if child.node() in nodes]
        return adopted


def _options_in(tags: dict[str, str]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for option, key in (("trigger", "trigger"), ("one_way", "oneway")):
        if key in tags:
            options[option] = read_flag(tags[key], option)
    for option in ("layer", "mask"):
        if option in tags:
            options[option] = read_layer_set(_layer_value(tags[option]), option)
    return options


def _layer_value(text: str) -> Any:
    """Tags are text, into which panda3d-gltf writes numbers and lists as Python does."""
    try:
        value = literal_eval(text) if text[:1] in "[-0123456789" else text
    except (ValueError, SyntaxError):
        return text
    return value if isinstance(value, int | float | list) else text


def _plain_shape(options: dict[str, Any]) -> str:
    """A trigger needs an inside, which a mesh has not."""
    return "convex" if options.get("trigger") else "mesh"


def _request_of(path: Path, tags: dict[str, str], own: dict[str, Any]) -> Request | None:
    named = request_in(path.name)
    if "collider" in tags:
        shape = tags["collider"].strip().lower()
        if shape not in (*SHAPES, "none"):
            raise ValueError(f"property 'collider' must be one of {', '.join(SHAPES)} or none, not {shape!r}")
        return None if shape == "none" else Request(shape, named is not None and named.hides)
    if named is None and any(own.values()) and own_geometry(path):
        return Request(_plain_shape(own))
    return named


def _geometry_for(path: Path) -> list[Path]:
    """An object's own geometry or, for a bare group, all that is beneath it and asks for nothing itself."""
    own = own_geometry(path)
    if len(own) == 1 and not _asks_by_tag(own[0]):
        return own
    found = [path] if has_faces(path) else []
    if not isinstance(path.node(), GeomNode):
        for child in path.get_children():
            if not _speaks_for_itself(child) and _nearest_level(path) in (None, child):
                found += _geometry_for(child)
    return found


def _asks_by_tag(path: Path) -> bool:
    tags = plain_names(dict.fromkeys(path.node().get_tag_keys()))
    return not tags.keys().isdisjoint(("collider", "trigger", "oneway", "layer", "mask"))


def _speaks_for_itself(path: Path) -> bool:
    return (
        request_in(path.name) is not None
        or _asks_by_tag(path)
        or path.has_tag(engine.COLLIDER_TAG)
        or path.name == DEBUG_NAME
        or not path.find("+CollisionNode").is_empty()
    )


def _nearest_level(path: Path) -> Path | None:
    node = path.node()
    if isinstance(node, LODNode) and 0 < node.get_num_switches() <= node.get_num_children():
        return path.get_child(min(range(node.get_num_switches()), key=node.get_out))
    return None


def _is_fitted_to(child: Path, path: Path) -> bool:
    """Whether the child is what `from_model` leaves on a node."""
    return child.has_tag(engine.COLLIDER_TAG) and child.name == path.name and not path.has_tag(ADOPTED_TAG)


def _is_blender_body(path: Path) -> bool:
    """blend2bam marks passive bodies intangible. Flattening or hiding can erase one of their three signs."""
    is_shown = not path.node().is_overall_hidden()
    has_art = not path.find("**/+GeomNode").is_empty()
    return is_shown + has_art + (path.has_parent() and path.get_parent().name == path.name) >= 2


def _tags_for(path: Path) -> dict[str, str]:
    """A CollisionNode's tags may be on the node that the loader wrapped it in."""
    nodes = [path.node()]
    if isinstance(path.node(), CollisionNode) and path.has_parent():
        nodes = [*(node for node in [path.get_parent().node()] if node.name in ("", path.name)), *nodes]
    return {
        key: node.get_tag(key)
        for node in nodes
        for key in node.get_tag_keys()
        if not key.startswith("p3dcollide")
    }
