"""The custom properties that level editors let designers set."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .. import engine

TRUE_WORDS = ("true", "yes", "on", "1", "1.0")
FALSE_WORDS = ("false", "no", "off", "0", "0.0")


@contextmanager
def blaming(culprit: object) -> Iterator[None]:
    """Puts the name of a file, a layer or a node before the cause of an error."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ValueError(f"{culprit}: {error}") from None


def plain_names(properties: Mapping[str, Any]) -> dict[str, Any]:
    """`one_way`, `oneWay` and `One-Way` are all `oneway`."""
    return {"".join(filter(str.isalnum, name.lower())): value for name, value in properties.items()}


def read_flag(value: Any, name: str) -> bool:
    word = str(value).strip().lower()
    if word not in TRUE_WORDS + FALSE_WORDS:
        raise ValueError(f"property {name!r} must be true or false, not {value!r}")
    return word in TRUE_WORDS


def read_amount(value: Any, name: str) -> float:
    try:
        return float(engine.read_number(float(value), name))
    except (ValueError, TypeError):
        raise ValueError(f"property {name!r} must be a finite number, not {value!r}") from None


def read_friction(value: Any) -> float:
    friction = read_amount(value, "friction")
    if friction < 0:
        raise ValueError(f"property 'friction' must not be negative, but is {friction:g}")
    return friction


def read_layer_set(value: Any, name: str) -> Any:
    """A whole number is bits, and text is names between commas."""
    if isinstance(value, str):
        names = [word.strip() for word in value.split(",")]
        value = names if len(names) > 1 else names[0]
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    return engine.plain_layers(value, f"property {name!r}")
