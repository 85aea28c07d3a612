"""Godot's and Unreal's ways of asking for a collider in an object's name."""

import re
from typing import NamedTuple

UNREAL_SHAPES = {"ucx": "convex", "ubx": "exact box", "usp": "sphere", "ucp": "capsule"}


class Request(NamedTuple):
    shape: str
    hides: bool = False  # the geometry is there only to collide


def request_in(name: str) -> Request | None:
    name = name.lower()
    if name[3:4] == "_" and name[:3] in UNREAL_SHAPES:
        return Request(UNREAL_SHAPES[name[:3]], True)
    # Numbers at the end mark copies. After `$`, the word may stand anywhere in the name.
    found = re.search(r"[-_](conv)?col(only)?$|\$(conv)?col(only)?(?![a-z])", name.rstrip("0123456789._ "))
    if found is None:
        return None
    return Request("convex" if "conv" in found[0] else "mesh", "only" in found[0])


def served_by(name: str) -> set[str]:
    """The names that the art may have, for a name such as `UCX_Tree_01.002`."""
    if name[3:4] != "_" or name[:3].lower() not in UNREAL_SHAPES:
        return set()
    whole = name[4:].lower()
    copy = "".join(re.findall(r"\.\d+$", whole))
    stem = whole.removesuffix(copy)
    unnumbered = re.sub(r"_\d+$", "", stem)
    return {whole, stem, unnumbered, unnumbered + copy, re.sub(r"_\d+$", "", whole)}
