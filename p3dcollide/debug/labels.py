"""Text that can be read over any scene."""

from panda3d.core import TextNode

from ..engine.hints import Path

TEXT_SIZE = 0.045
MARGIN = 0.04


def add_label(parent: Path, name: str, x: float, z: float, *, is_right: bool = False) -> TextNode:
    """Attaches an empty label whose first line starts at (x, z) or, with `is_right`, ends there."""
    label = TextNode(name)
    label.set_text_color(1, 1, 1, 1)
    label.align = TextNode.A_right if is_right else TextNode.A_left
    label.set_card_color(0, 0, 0, 0.65)
    label.set_card_as_margin(0.4, 0.4, 0.2, 0.2)
    path = parent.attach_new_node(label)
    path.set_pos(x, 0, z)
    path.set_scale(TEXT_SIZE)
    return label
