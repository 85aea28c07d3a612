"""One collider node's sizes and options: checked, built into a shape, and written to the node."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np
from panda3d.core import PandaNode

from .. import engine
from . import stored
from .options import DEFAULTS, OneWay, check_option

if TYPE_CHECKING:
    from .base import Collider

KINDS: dict[str, type["Collider"]] = {}

_records: "WeakValueDictionary[int, NodeRecord]" = WeakValueDictionary()
# Copies of a mesh share its tree.
_shapes: "WeakValueDictionary[str, engine.Shape]" = WeakValueDictionary()


@dataclass(slots=True)
class Form:
    """A shape with what it was made from."""

    shape: engine.Shape
    sizes: dict[str, Any]
    data: stored.Data | None


def make_form(kind: type["Collider"], given: dict[str, Any]) -> Form:
    checked = kind._check(**given)
    arrays = {name: value for name, value in checked.items() if isinstance(value, np.ndarray)}
    if not arrays:
        return Form(kind._build(**checked), checked, None)
    sizes = {name: value for name, value in checked.items() if name not in arrays}
    data = stored.Data.pack(arrays, kind._is_editable)
    key = _shape_key(kind, sizes, data)
    shape = _shapes.get(key) or kind._build(**checked)
    if data.digest is not None:
        _shapes[key] = shape
    return Form(shape, sizes, data)


def _shape_key(kind: type["Collider"], sizes: dict[str, Any], data: stored.Data) -> str:
    return stored.encode(kind._kind, sizes, {}, data)


def _settings(form: Form, options: dict[str, Any]) -> engine.Settings:
    layer = engine.read_layers(options["layer"], "layer")
    return engine.Settings(form.shape, layer, engine.read_layers(options["mask"], "mask"), options)


class NodeRecord(engine.Record):
    def __init__(self, node: PandaNode, kind: type["Collider"], form: Form, options: dict[str, Any]) -> None:
        super().__init__(_settings(form, options))
        self.node = node
        self.kind = kind
        self.form = form
        self.options = options
        _records[node.this] = self  # type: ignore[attr-defined]

    def size(self, name: str) -> Any:
        return (
            self.form.sizes[name]
            if name in self.form.sizes or self.form.data is None
            else self.form.data.arrays()[name]
        )

    def resize(self, changes: dict[str, Any]) -> None:
        arrays = {} if self.form.data is None else self.form.data.arrays()
        self.change(make_form(self.kind, self.form.sizes | arrays | changes), self.options)

    def change(self, form: Form, options: dict[str, Any]) -> None:
        write(self.node, self.kind, form, options, with_data=form is not self.form)
        self.form = form
        self.options = options
        self.publish(_settings(form, options))


def write(
    node: PandaNode, kind: type["Collider"], form: Form, options: dict[str, Any], with_data: bool
) -> None:
    node.set_tag(engine.COLLIDER_TAG, stored.encode(kind._kind, form.sizes, options, form.data))
    if with_data and form.data is not None:
        form.data.attach(node)


def record_of(node: PandaNode) -> NodeRecord:
    record = _records.get(node.this)  # type: ignore[attr-defined]
    if record is not None:
        return record
    try:
        return _read(node)
    except stored.NewerVersionError as error:
        raise ValueError(
            f"collider {node.name!r} is stored in format version {error}, but this p3dcollide reads only "
            f"up to {stored.VERSION}; upgrade p3dcollide"
        ) from None
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, AssertionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        raise ValueError(f"the stored form of collider {node.name!r} is damaged: {cause}") from None


def _read(node: PandaNode) -> NodeRecord:
    name, sizes, given, data = stored.decode(node)
    kind = KINDS[name]
    if set(given) - set(DEFAULTS):
        raise KeyError(min(set(given) - set(DEFAULTS)))
    given["one_way"] = False if given["one_way"] is None else OneWay(*given["one_way"])
    options = {option: check_option(option, given[option], None, False) for option in DEFAULTS}
    if data is None:
        return NodeRecord(node, kind, make_form(kind, sizes), options)
    data.verify()
    shape = _shapes.get(_shape_key(kind, sizes, data))
    if shape is not None:
        return NodeRecord(node, kind, Form(shape, sizes, data), options)
    form = make_form(kind, sizes | data.arrays())
    return NodeRecord(node, kind, Form(form.shape, form.sizes, data), options)
