"""Keeps a world in step with Panda3D's scene graph."""
