"""A 2D level: one-way floors, crates, and blocks that turn back rather than crush."""

from itertools import product

from direct.showbase.ShowBase import ShowBase
from panda3d.core import OrthographicLens

from p3dcollide import (
    CharacterController,
    CircleCollider,
    CollisionWorld,
    Contact,
    MovingBlock,
    PushableBody,
    RectCollider,
)

from .sample import DOWN, LEFT, RIGHT, UP, Node, Sample

VIEW_WIDTH, VIEW_HEIGHT = 24, 13.5
WALK_SPEED, JUMP_HEIGHT = 6, 3
CHARACTER_SIZE = (0.9, 1.3)
STARS = [(3, 9), (11.5, 7), (15.5, 9), (16.3, 2.7), (22, 8.5)]


class Platformer(Sample):
    summary = "2D: one-way floors, crates, and moving blocks that never crush"
    keys = "Left, Right: walk      Space, Up: jump      Down: drop through      R: restart"
    script = (
        ("space", 10, 12),
        ("arrow_right", 50, 154),
        ("space", 62, 64),
        ("space", 290, 292),
        ("arrow_right", 300, 314),
        ("space", 480, 482),
        ("arrow_right", 480, 522),
    )

    def __init__(self, base: ShowBase) -> None:
        super().__init__(base, CollisionWorld(base.render, plane="xz", gravity=30))
        self.set_view()

        self.add_solid("ground", "earth", left=0, top=0, width=24, height=6)
        self.lay_tiles("grass", base.render, 24, 1).set_y(-0.2)
        self.add_solid("left wall", "stone", left=0, top=15, width=1, height=15)
        self.add_solid("right wall", "stone", left=23, top=15, width=1, height=15)
        self.add_solid("left post", "stone", left=8, top=2, width=1, height=2)
        self.add_solid("right post", "stone", left=17, top=2, width=1, height=2)
        self.add_solid("ceiling", "stone", left=19, top=10, width=4, height=1)
        for left, top, width in [(2, 2.5, 4), (4, 5, 4), (2, 7.5, 3), (10, 5.5, 3), (14, 7, 4)]:
            self.add_one_way_floor(left, top, width)

        self.player = self.add_character("hero", 5, 0)
        self.friend = self.add_character("friend", 2.9, 2.5)
        self.crates = [self.add_crate(x, z) for x, z in [(15, 0.5), (20.2, 3.5), (4.7, 5.5)]]
        self.pusher = self.add_block("pusher", (10.2, 1), size=(2, 1.9), velocity=(1.2, 0))
        self.lift = self.add_block("lift", (21, 2.5), size=(3, 1), velocity=(0, 1.5))
        self.stars = [self.add_star(x, z) for x, z in STARS]
        self.show_score()

        bodies = [self.player, self.friend, *self.crates, self.pusher, self.lift]
        self.starts = [(body, body.position, body.velocity) for body in bodies]
        for key in ("space", *UP):
            self.accept(key, self.jump)
        for key in DOWN:
            self.accept(key, self.player.drop_through)
        self.accept("r", self.restart)

    # Playing. The world's task does all the moving.

    def update(self, dt: float) -> None:
        way = self.axis(LEFT, RIGHT)
        self.player.walk((way * WALK_SPEED, 0))
        if way:
            self.player.node.find("hero.egg").set_sx(way)

    def jump(self) -> None:
        if self.player.is_on_floor:
            self.player.jump(height=JUMP_HEIGHT)

    def collect(self, contact: Contact) -> None:
        contact.collider.stash()  # a stashed node is neither drawn nor collided with
        self.show_score()

    def show_score(self) -> None:
        score = sum(star.is_stashed() for star in self.stars)
        self.status.text = (
            "You found every star!" if score == len(STARS) else f"Stars: {score} of {len(STARS)}"
        )

    def restart(self) -> None:
        for body, position, velocity in self.starts:
            body.teleport(position)
            body.velocity = velocity
        for star in self.stars:
            star.unstash()
        self.show_score()

    # Building the level. A collider is a node, so its art goes beneath it.

    def add_solid(self, name: str, tile: str, left: float, top: float, width: int, height: int) -> None:
        solid = RectCollider(
            (width, height), center=(width / 2, -height / 2), parent=self.base.render, name=name
        )
        solid.set_pos(left, 0, top)
        self.lay_tiles(tile, solid, width, height)

    def add_one_way_floor(self, left: float, top: float, width: int) -> None:
        floor = RectCollider(
            (width, 0.3), center=(width / 2, -0.15), parent=self.base.render, name="plank", one_way=True
        )
        floor.set_pos(left, 0, top)
        self.lay_tiles("plank", floor, width, 1)

    def add_character(self, name: str, x: float, z: float) -> CharacterController:
        feet_at_origin = (0, CHARACTER_SIZE[1] / 2)
        shape = RectCollider(CHARACTER_SIZE, center=feet_at_origin, layer=name, name=name)
        self.place(shape, x, z).set_y(-1)
        return CharacterController(self.world, shape)

    def add_crate(self, x: float, z: float) -> PushableBody:
        shape = RectCollider((1, 1), name="crate")
        self.place(shape, x, z)
        return PushableBody(self.world, shape)

    def add_block(
        self, name: str, at: tuple[float, float], size: tuple[float, float], velocity: tuple[float, float]
    ) -> MovingBlock:
        shape = RectCollider(size, name=name)
        self.place(shape, *at)
        return MovingBlock(self.world, shape, velocity, turn="rays", ray_distance=4)

    def add_star(self, x: float, z: float) -> CircleCollider:
        star = CircleCollider(0.45, trigger=True, mask="hero", name="star")
        self.place(star, x, z).set_y(0.5)
        star.on_enter(self.collect)
        return star

    def place(self, shape: Node, x: float, z: float) -> Node:
        """Puts a collider in the level, and returns the model of the same name that it now wears."""
        shape.reparent_to(self.base.render)
        shape.set_pos(x, 0, z)
        model = self.model(shape.name, shape)
        model.set_two_sided(True)  # so that it can be mirrored
        return model

    def lay_tiles(self, name: str, parent: Node, columns: int, rows: int) -> Node:
        tiles = parent.attach_new_node("tiles")
        for column, row in product(range(columns), range(rows)):
            self.model(name, tiles).set_pos(column, 0, -row)
        tiles.clear_model_nodes()
        tiles.flatten_strong()
        return tiles

    def set_view(self) -> None:
        lens = OrthographicLens()
        lens.set_near_far(1, 40)
        self.base.cam.node().set_lens(lens)
        self.base.camera.set_pos(VIEW_WIDTH / 2, -20, VIEW_HEIGHT / 2 - 1.5)
        self.base.set_background_color(0.12, 0.1, 0.2)
        self.model("backdrop", self.base.camera).set_y(30)
        self.fit_window()

    def fit_window(self) -> None:
        """Keeps the whole level in sight."""
        super().fit_window()
        aspect = self.base.get_aspect_ratio()
        height = max(VIEW_HEIGHT, VIEW_WIDTH / aspect)
        self.base.cam.node().get_lens().set_film_size(height * aspect, height)
