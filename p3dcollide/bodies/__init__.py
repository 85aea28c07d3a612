"""The things that a world moves."""

from .block import MovingBlock, TurningBlock
from .projectile import Projectile, ProjectileSwarm
from .pushable import CharacterController, PushableBody

__all__ = [
    "CharacterController",
    "MovingBlock",
    "Projectile",
    "ProjectileSwarm",
    "PushableBody",
    "TurningBlock",
]
