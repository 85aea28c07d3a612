"""Plays a world with odd values through the public API."""

import copy
import faulthandler
import pickle
import random
import sys
import warnings
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from math import inf, isnan, nan

import numpy as np
from panda3d.core import BitMask32, Camera, LMatrix4f, LVector2f, LVector3d, LVector3f, NodePath

import p3dcollide as pc

PLAIN = [0, 1, -1, 0.5, 2, -3, 0.25, 10]
EXTREME = [-0.0, 5e-324, 1e-300, 1e-45, 1e-30, 1e-12, 1e-7, 1e7, 1e12, 1e15, -1e15]
REFUSED = [nan, inf, -inf, 1e16, 1e39, 1e308, 2**63, -(2**64), 10**400]
JUNK = [
    *(
        None,
        True,
        "",
        "x",
        "\ud800",
        "a\0b",
        b"ab",
        1j,
        Decimal(1),
        Fraction(1, 2),
        ...,
        object(),
        print,
        int,
    ),
    *(
        (),
        [],
        {},
        set(),
        {1: 2},
        [[]],
        [None] * 3,
        ["1"] * 3,
        [[1, 2], [3]],
        range(3),
        (1,) * 4,
        [10**400] * 3,
    ),
    *(np.zeros(0), np.zeros((0, 3)), np.zeros((2, 2, 3)), np.array(1.0), np.array("x"), np.zeros(3, complex)),
    *(
        np.float16(1),
        np.uint64(2**64 - 1),
        np.ones((3, 3), object),
        np.ma.masked_all(3),
        np.array([1, 2, 3]).view(np.matrix),
    ),
    *(np.ones((4, 3), ">f4"), np.ones((4, 6))[:, ::2], np.broadcast_to(1.0, (4, 3)), np.ones((3, 3), bool)),
    *(LVector2f(1), LVector3d(1e300), LVector3f(nan), LMatrix4f(), NodePath(), BitMask32(5)),
]
# What each argument and writable property takes, by its name.
KINDS = {
    "number": "radius height spacing tile_size dt max_distance gravity gravity_scale max_slope "
    "step_height snap skin speed ray_distance rays arc radii column row",
    "vector": "center size normal origin direction displacement point velocity position carried_velocity a b",
    "rows": "points vertices origins directions centers displacements path heights",
    "flag": "trigger continuous enabled loop triggers",
    "layers": "layer mask",
    "collider": "collider other node ignore",
}
KIND_OF = {name: kind for kind, names in KINDS.items() for name in names.split()}
CHOICES = {
    "turn": ["contact", "rays"],
    "when_blocked": ["reverse", "wait", "crush"],
    "triangles": [[(0, 1, 2)], [(0, 0, 0), (0, 1, 1), (2, 1, 0)]],
    "rows": [["#-", "##"], [[1, 0], [0, 1]], "#"],
    "tile": ["#", "-", 0, 1],
    "mouse": [(0, 0), (1e15, -1)],
    "name": ["x", "é"],
}
SHAPES = {
    pc.SphereCollider: "radius",
    pc.BoxCollider: "size",
    pc.CapsuleCollider: "radius height",
    pc.CylinderCollider: "radius height",
    pc.ConvexCollider: "points",
    pc.MeshCollider: "vertices triangles",
    pc.HeightfieldCollider: "heights spacing",
    pc.PlaneCollider: "normal",
    pc.CircleCollider: "radius",
    pc.RectCollider: "size",
    pc.PolygonCollider: "points",
    pc.ChainCollider: "points loop",
    pc.TileMapCollider: "rows tile_size",
}
OPTIONS = "center layer mask trigger one_way continuous enabled name"
FILTERS = "mask ignore triggers"
WORLD_CALLS = {
    "raycast": "origin direction max_distance",
    "raycast_all": "origin direction max_distance",
    "raycast_many": "origins directions max_distance",
    "line_of_sight": "a b",
    "sweep": "collider displacement",
    "sweep_spheres": "centers radii displacements",
    "overlap": "collider",
    "overlap_sphere": "center radius",
    "overlap_point": "point",
    "nearest": "point max_distance",
    "pick": "camera mouse",
}
COLLIDER_CALLS = {
    "overlaps": "other",
    "contact": "other",
    "distance_to": "other",
    "closest_point": "point",
    "set_tile": "column row tile",
    "set_mesh": "vertices triangles",
}
BODIES = {
    pc.CharacterController: ("", "max_slope step_height snap skin gravity_scale"),
    pc.PushableBody: ("", "gravity_scale"),
    pc.MovingBlock: ("velocity", "turn rays ray_distance when_blocked path"),
}
BODY_CALLS = {
    "walk": "velocity",
    "jump": "height",
    "move": "displacement",
    "teleport": "position",
    "fits": "collider",
    "drop_through": "",
}
READINGS = "position velocity hits floor_normal clearance world_center contacts is_colliding"


class Fuzzer:
    has_restored = False  # which sends no events, so that enters and exits need not balance

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.oddness = self.random.choice([0.02, 0.1, 0.3])
        self.world = pc.CollisionWorld(NodePath("root"), plane=self.random.choice([None, None, "xz", "xy"]))
        self.camera = self.world.root.attach_new_node(Camera("camera"))
        self.colliders = [pc.BoxCollider((20, 20, 1), center=(0, 0, -1), parent=self.world.root)]
        self.bodies = []
        self.touches = Counter()
        self.outcomes = Counter()
        self.width = 3

    def number(self):
        if self.random.random() > self.oddness:
            return self.random.choice(PLAIN)
        return self.random.choice(EXTREME if self.random.random() < 0.9 else REFUSED)

    def value(self, name):
        pick, kind = self.random.choice, KIND_OF.get(name)
        if self.random.random() < self.oddness / 3:
            return pick(JUNK)
        if kind == "number":
            return abs(self.number()) if self.random.random() < 0.9 else self.number()
        if kind == "vector":
            return tuple(abs(x) if name == "size" else x for x in (self.number() for _ in range(self.width)))
        if kind == "rows":
            return [[self.number() for _ in range(self.width)] for _ in range(pick([1, 3, 3, 5]))]
        if kind == "collider":
            return pick(self.colliders)
        if name == "one_way":
            return pick([True, False]) or pc.OneWay(self.value("direction"), self.value("arc"))
        choices = {"flag": [True, False], "layers": [1, 3, -1, "a", ["a", 1]]}.get(kind)
        return self.camera if name == "camera" else pick(choices or CHOICES[name])

    def arguments(self, needed, optional=""):
        names = needed.split() + [name for name in optional.split() if self.random.random() < 0.25]
        return {name: self.value(name) for name in names}

    def make_collider(self):
        kind = self.random.choice(list(SHAPES))
        self.width = 2 if kind in (pc.RectCollider, pc.PolygonCollider, pc.ChainCollider) else 3
        sizes = self.arguments(SHAPES[kind])
        self.width = 3
        parent = self.random.choice([self.world.root] * 4 + [self.random.choice(self.colliders)])
        collider = kind(**sizes, **self.arguments("", OPTIONS), parent=parent)
        collider.on_enter(lambda contact: self.touches.update([check(contact)]))
        collider.on_exit(lambda contact: self.touches.subtract([check(contact)]))
        self.colliders.append(collider)

    def make_body(self):
        kind = self.random.choice(list(BODIES))
        self.bodies.append(kind(self.world, self.value("node"), **self.arguments(*BODIES[kind])))

    def move_node(self):
        path = self.random.choice(self.colliders)
        if path.is_empty():
            return
        matrix = LMatrix4f(path.get_mat())
        for _ in range(self.random.choice([1, 3, 6])):
            number = self.number()
            cell = self.random.choice([3, 3, 3, 0, 1, 2]), self.random.randrange(3)
            matrix.set_cell(*cell, number if isinstance(number, float) or abs(number) < 99 else 0)
        if np.isfinite(np.array(matrix)).all():  # Panda3D itself refuses the others
            path.set_mat(matrix)

    def edit(self):
        thing = self.random.choice(self.colliders + self.bodies)
        names = [
            name
            for name in [*KIND_OF, *CHOICES, "one_way"]
            if hasattr(getattr(type(thing), name, 0), "__set__")
        ]
        name = self.random.choice([name for name in names if name not in ("position", "node", "skin")])
        if not (name == "velocity" and isinstance(thing, pc.TurningBlock)):
            setattr(thing, name, self.value(name))

    def call(self, things, calls, optional=""):
        thing, name = self.random.choice(things), self.random.choice(list(calls))
        if hasattr(thing, name):
            check(getattr(thing, name)(**self.arguments(calls[name], optional)))

    def read(self):
        check(
            getattr(
                self.random.choice(self.colliders + self.bodies), self.random.choice(READINGS.split()), None
            )
        )

    def step(self):
        self.world.step(1 / 60 if self.random.random() < 0.8 else self.value("dt"))

    def seldom(self):
        collider, other = self.random.choice(self.colliders), self.random.choice(self.colliders)
        self.random.choice(
            [
                collider.remove_node,
                self.world.toggle_debug,
                lambda: self.world.explain(collider, other),
                lambda: self.world.teleported(self.value("node")),
                lambda: setattr(self.world, "gravity", self.value("gravity")),
                lambda: pc.sphere_pairs(**self.arguments("centers radii")),
                lambda: pickle.loads(pickle.dumps(collider)).reparent_to(self.world.root),
                lambda: copy.deepcopy(self.random.choice([self.world, *self.bodies])),
                lambda: self.bodies and self.random.choice(self.bodies).destroy(),
            ]
        )()

    def play(self, turns):
        actions = [
            *[self.make_collider, self.make_body, self.move_node, self.step] * 2,
            *(self.edit, self.read, self.seldom),
            lambda: self.call([self.world], WORLD_CALLS, FILTERS),
            lambda: self.call([self.world], WORLD_CALLS, FILTERS),
            lambda: self.call(self.colliders, COLLIDER_CALLS),
            lambda: self.bodies and self.call(self.bodies, BODY_CALLS),
        ]
        for _ in range(turns):
            try:
                self.random.choice(actions)()
                self.outcomes["done"] += 1
            except (ValueError, TypeError, RuntimeError) as error:
                assert type(error) in (ValueError, TypeError, RuntimeError, UnicodeEncodeError), repr(error)
                self.outcomes["refused"] += 1
        probe = pc.SphereCollider(1, center=(5, 0, 0), parent=self.world.root, layer="probe")
        assert any(
            hit.collider is probe and hit.distance == 4
            for hit in self.world.raycast_all((0, 0, 0), (1, 0, 0))
        )
        self.world.destroy()
        assert self.has_restored or set(self.touches.values()) <= {0}
        return self.outcomes


def check(result):
    """No answer holds a NaN. Gives a contact's two sides."""
    if isinstance(result, list):
        for part in result:
            check(part)
    elif isinstance(result, pc.Hits):
        assert not np.isnan(result.distance).any() and not np.isnan(result.normal[result.hit]).any()
    elif isinstance(result, pc.Hit | pc.Contact):
        assert not any(map(isnan, (*result.point, *result.normal))), result
        assert not isnan(result.distance if isinstance(result, pc.Hit) else result.depth)
        return isinstance(result, pc.Contact) and (result.collider, result.other)
    elif isinstance(result, float) or hasattr(result, "is_nan"):
        assert not np.isnan(np.array(result)).any()


def fuzz(seed, turns=300, kind=Fuzzer):
    """A hang ends the process, with a traceback."""
    faulthandler.dump_traceback_later(60, exit=True, file=sys.__stderr__)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.filterwarnings("ignore", "the transform of")
            return kind(seed).play(turns)
    finally:
        faulthandler.cancel_dump_traceback_later()
