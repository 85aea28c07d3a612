"""The layers of a level: their names on screen, and the choices for filtering by them."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from ... import engine
from ...colliders import ALL_LAYERS, Collider
from ...engine.hints import AllBut


def split(layers: Any) -> tuple[int, list[str]]:
    """The bits and the names."""
    plain = engine.plain_layers(layers, "layers")
    if isinstance(plain, AllBut):
        return ~split(plain.all_but)[0], []
    parts = plain if isinstance(plain, list) else [plain]
    bits = 0
    for part in parts:
        bits |= part if isinstance(part, int) else 0
    return bits, [part for part in parts if isinstance(part, str)]


def describe(layers: Any) -> str:
    """Such as "bits 0-3, 7, water"."""
    if isinstance(layers, AllBut):
        return f"all but {describe(layers.all_but)}"
    bits, names = split(layers)
    if bits == ALL_LAYERS:
        return "all"
    numbers = [number for number in range(32) if bits >> number & 1]
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda n: n[1] - n[0])]
    texts = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    if texts:
        texts[0] = f"{'bit' if len(numbers) == 1 else 'bits'} {texts[0]}"
    return ", ".join([*texts, *names, *(["every name"] if bits < 0 else [])]) or "none"


def choices_among(colliders: Iterable[Collider]) -> list[int | str]:
    """Each name in use, after the bits. Bits that would show the same colliders are one choice."""
    layers = [split(collider.layer) for collider in colliders]
    words = {bits for bits, _ in layers}
    groups: dict[frozenset[int], int] = {}
    for bit in (1 << number for number in range(32)):
        if users := frozenset(word for word in words if word & bit):
            groups[users] = groups.get(users, 0) | bit
    return [*groups.values(), *sorted({name for _, names in layers for name in names})]
