"""The types of the arguments that users pass."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike
from panda3d.core import BitMask32, LVecBase2f, LVecBase3d, LVecBase3f, NodePath

if TYPE_CHECKING:
    Path: TypeAlias = NodePath[Any]
else:
    Path = NodePath

Nodes: TypeAlias = Path | Iterable[Path]
Vector: TypeAlias = LVecBase3f | LVecBase3d | LVecBase2f | ArrayLike
LayerSet: TypeAlias = int | str | BitMask32 | Collection[int | str]
