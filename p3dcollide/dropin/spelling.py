"""Panda3D's ways to spell one thing: snake_case, camelCase and properties."""

from collections.abc import Callable
from inspect import isfunction
from typing import TYPE_CHECKING, Any


def accessors(attribute: str, check: Callable[[Any, str], Any], meaning: str) -> tuple[Any, Any, Any]:
    """The getter, setter and property of an option. `meaning` is a phrase for their docstrings."""

    def getter(self: Any) -> Any:
        return getattr(self, attribute)

    def setter(self: Any, value: Any) -> None:
        setattr(self, attribute, check(value, attribute.lstrip("_")))

    getter.__doc__ = f"{meaning[0].upper()}{meaning[1:]}."
    setter.__doc__ = f"Sets {meaning}."
    return getter, setter, property(getter, setter)


class Spelled:
    """Gives each public method of this package's classes its camelCase name too."""

    __slots__ = ()

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        if not cls.__module__.startswith(__name__.rpartition(".")[0]):
            return
        for name, method in list(vars(cls).items()):
            if isfunction(method) and not name.startswith("_"):
                first, *others = name.split("_")
                setattr(cls, first + "".join(map(str.capitalize, others)), method)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
