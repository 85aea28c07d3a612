"""Keeps a world's solid colliders in a BulletWorld, for debris and ragdolls to tumble over."""

from .sharing import SharedColliders, share

__all__ = ["SharedColliders", "share"]
