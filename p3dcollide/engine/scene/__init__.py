"""The mirror of the scene graph and the objects that users see: the only Panda3D imports."""
