"""Layers as users give them: bits, names, or a list of either."""

import cython
import numpy as np
from panda3d.core import BitMask32

if not cython.compiled:
    from typing import Any, Optional

    from ..collision.settings import Layers


# Names take the bits above Panda3D's 32, in the order that they are first used. Files store the names.
NAMED_BITS: dict[str, int] = {}
FIRST_NAMED_BIT = 0x100000000


@cython.ccall
def plain_layers(value: Any, name: str) -> Any:
    """Checks layers, and gives them as an int, a name or a list of those."""
    if isinstance(value, list | tuple | set | frozenset):
        if any([isinstance(one, list | tuple | set | frozenset) for one in value]):  # noqa: C419
            raise TypeError(f"{name} must not hold lists within a list")
        plain = [plain_layers(one, name) for one in value]
        return plain if isinstance(value, list | tuple) else sorted(plain, key=repr)
    if isinstance(value, str):
        if not value:
            raise ValueError(f"{name} must not be an empty name")
        return str.__str__(value)
    if isinstance(value, BitMask32):
        return value.get_word()
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(
            f"{name} must be an int, a BitMask32, a name or a list of names, not {type(value).__name__}"
        )
    bits = int(value)
    if not -0x100000000 <= bits <= 0xFFFFFFFF:
        raise ValueError(f"{name} must fit in 32 bits, but is {bits}; use names for more layers")
    return bits


@cython.cfunc
def layer_bits(plain: Any) -> Any:
    if isinstance(plain, str):
        # A Python integer on the left, or Cython shifts in C and the bit wraps.
        return NAMED_BITS.setdefault(plain, FIRST_NAMED_BIT << len(NAMED_BITS))
    if not isinstance(plain, list):
        return plain
    bits: Any = 0
    for one in plain:
        bits |= layer_bits(one)
    return bits


KNOWN_LAYERS: dict[Any, Layers] = {}


@cython.ccall
def read_layers(value: Any, name: str) -> Layers:
    if type(value) is not int and type(value) is not str:
        return Layers(layer_bits(plain_layers(value, name)))
    layers: Optional[Layers] = KNOWN_LAYERS.get(value)
    if layers is None:
        layers = Layers(layer_bits(plain_layers(value, name)))
        if len(KNOWN_LAYERS) < 1024:
            KNOWN_LAYERS[value] = layers
    return layers


def layers_meet(mask: Any, layer: Any) -> bool:
    return read_layers(mask, "mask").meets(read_layers(layer, "layer"))
