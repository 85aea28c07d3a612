"""The things that a world moves."""

from .block import MovingBlock, TurningBlock
from .pushable import CharacterController, PushableBody

__all__ = ["CharacterController", "MovingBlock", "PushableBody", "TurningBlock"]
