"""Holds docs/comparison.md to what Panda3D's own collision system and Bullet really do."""

import pytest
from panda3d import bullet, core, physics
from panda3d.core import NodePath, Vec3

DT = 1 / 60


def names(module, prefix, suffix=""):
    found = [name for name in dir(module) if name.startswith(prefix) and name.endswith(suffix)]
    return {name.removeprefix(prefix).removesuffix(suffix) for name in found} - {""}


class BulletScene:
    def __init__(self):
        self.root = NodePath("root")
        self.world = bullet.BulletWorld()
        self.world.gravity = (0, 0, -9.81)

    def attach(self, node, z=0):
        path = self.root.attach_new_node(node)
        path.set_z(z)
        self.world.attach(node)
        return path

    def body(self, shape, z=0, mass=0):
        node = bullet.BulletRigidBodyNode("body")
        node.add_shape(shape)
        node.mass = mass
        return self.attach(node, z)

    def top(self, x=0, start=9):
        hit = self.world.ray_test_closest((x, 0, start), (x, 0, -9))
        return round(hit.hit_pos.z, 2) if hit.has_hit() else None


class BuiltInScene:
    def __init__(self):
        self.root = NodePath("root")
        self.traverser = core.CollisionTraverser()

    def solid(self, solid):
        path = self.root.attach_new_node(core.CollisionNode("solid"))
        path.node().add_solid(solid)
        return path

    def meets(self, mover):
        queue = core.CollisionHandlerQueue()
        self.traverser.add_collider(mover, queue)
        self.traverser.traverse(self.root)
        return queue.get_num_entries() > 0


@pytest.fixture
def rigid():
    return BulletScene()


@pytest.fixture
def built_in():
    return BuiltInScene()


def test_bullets_classes():
    assert bullet.get_bullet_version() == 284
    assert names(bullet, "Bullet", "Constraint") == {"ConeTwist", "Generic", "Hinge", "Slider", "Spherical"}
    assert names(bullet, "Bullet", "Shape") == {
        *("Box", "Capsule", "Cone", "ConvexHull", "ConvexPointCloud", "Cylinder", "Heightfield"),
        *("MinkowskiSum", "MultiSphere", "Plane", "SoftBody", "Sphere", "TriangleMesh"),
    }
    assert {"Vehicle", "GhostNode", "DebugNode"} <= names(bullet, "Bullet")
    assert {"rope", "patch", "tet_mesh"} <= names(bullet.BulletSoftBodyNode, "make_")
    assert {"friction", "restitution", "linear_factor"} <= names(bullet.BulletRigidBodyNode, "set_")
    assert {"filter_callback", "group_collision_flag"} <= names(bullet.BulletWorld, "set_")
    assert {name for name in dir(bullet.BulletWorld) if "_test" in name} == {
        *("ray_test_closest", "ray_test_all", "sweep_test_closest"),
        *("contact_test", "contact_test_pair", "filter_test"),
    }
    assert {"max_slope", "jump_speed"} <= names(bullet.BulletCharacterControllerNode, "set_")
    assert not core.ConfigVariableBool("bullet-enable-contact-events").value


def test_the_built_in_classes():
    solids = {
        name
        for name in names(core, "Collision")
        if issubclass(getattr(core, f"Collision{name}"), core.CollisionSolid)
    }
    assert solids - {"Solid", "Tube"} == {
        *("Box", "Capsule", "FloorMesh", "InvSphere", "Plane", "Polygon", "Sphere"),
        *("Line", "Parabola", "Ray", "Segment"),
    }
    assert names(core, "CollisionHandler") == {
        *("Event", "Floor", "FluidPusher", "Gravity", "HighestEvent", "Physical", "Pusher", "Queue")
    }
    assert "static_friction_coef" in names(physics.PhysicsCollisionHandler, "set_")
    assert "mass" in names(physics.PhysicsObject, "set_")
    assert core.CollideMask.get_max_num_bits() == 32


@pytest.mark.parametrize(
    ("shape", "top"), [(bullet.BulletBoxShape((1, 1, 1)), 3), (bullet.BulletSphereShape(1), 1)]
)
def test_bullet_stretches_a_box_but_not_a_sphere(rigid, shape, top):
    rigid.body(shape).set_sz(3)
    rigid.world.do_physics(DT)
    assert rigid.top() == top


def test_bullet_misses_a_moved_body_until_it_steps_and_keeps_a_detached_one(rigid):
    ball = rigid.body(bullet.BulletSphereShape(1))
    rigid.world.do_physics(DT)
    ball.set_x(5)
    assert rigid.top(x=5) is None
    ball.detach_node()
    rigid.world.do_physics(DT)
    assert rigid.top(x=5) == 1


def test_bullets_ray_misses_the_sphere_that_it_starts_in(rigid):
    rigid.body(bullet.BulletSphereShape(1))
    assert (rigid.top(), rigid.top(start=0.5)) == (1, None)


@pytest.mark.parametrize(
    ("rider", "way", "is_carried"),
    [("character", Vec3(0, 0, 1), True), ("character", Vec3(1, 0, 0), False), ("box", Vec3(1, 0, 0), True)],
)
def test_what_a_bullet_floor_carries(rigid, rider, way, is_carried):
    floor = rigid.body(bullet.BulletBoxShape((5, 5, 0.5)))
    floor.node().kinematic = True
    if rider == "box":
        path = rigid.body(bullet.BulletBoxShape((0.5, 0.5, 0.5)), z=1, mass=1)
    else:
        path = rigid.attach(bullet.BulletCharacterControllerNode(bullet.BulletCapsuleShape(0.4, 1), 0.3), 1.4)
    start = path.get_pos()
    for _ in range(120):
        floor.set_pos(floor.get_pos() + way * DT)
        rigid.world.do_physics(DT)
    assert (path.get_pos() - start).dot(way) == pytest.approx(2 * is_carried, abs=0.3)


def test_both_are_saved_in_bam_files(rigid, built_in):
    def reloaded(path):
        return NodePath.decode_from_bam_stream(path.encode_to_bam_stream()).node()

    assert reloaded(rigid.body(bullet.BulletSphereShape(2))).get_shape(0).radius == 2
    assert reloaded(built_in.solid(core.CollisionSphere(0, 0, 0, 2))).get_solid(0).radius == 2


def test_a_built_in_ray_hits_from_inside_and_follows_the_scene_graph(built_in):
    ball = built_in.solid(core.CollisionSphere(0, 0, 0, 1))
    ray = built_in.solid(core.CollisionRay(5, 0, 0, 0, 0, 1))
    assert not built_in.meets(ray)
    ball.set_x(5)
    assert built_in.meets(ray)
    ball.detach_node()
    assert not built_in.meets(ray)


def test_a_built_in_polygon_is_only_a_target(built_in):
    polygon = built_in.solid(core.CollisionPolygon((-1, -1, 0), (1, -1, 0), (0, 1, 0)))
    ball = built_in.solid(core.CollisionSphere(0, 0, 0, 1))
    assert built_in.meets(ball)
    assert not built_in.meets(polygon)


def test_a_built_in_sphere_misses_a_stretched_box_that_it_overlaps(built_in):
    box = built_in.solid(core.CollisionBox((0, 0, 0), 1, 1, 1))
    ball = built_in.solid(core.CollisionSphere(0, 0, 1.5, 1))
    assert built_in.meets(ball)
    box.set_sx(10)
    assert not built_in.meets(ball)


@pytest.mark.parametrize(
    ("solid", "is_swept"),
    [
        (core.CollisionSphere(0, 0, 0, 0.5), True),
        (core.CollisionBox((0, 0, 0), 0.5, 0.5, 0.5), False),
        (core.CollisionCapsule(0, 0, -1, 0, 0, 1, 0.5), False),
    ],
)
def test_the_built_in_system_sweeps_only_spheres(built_in, solid, is_swept):
    built_in.solid(core.CollisionSphere(5, 0, 0, 1))
    built_in.traverser.respect_prev_transform = True
    mover = built_in.solid(solid)
    mover.set_fluid_x(10)
    assert built_in.meets(mover) == is_swept


@pytest.mark.parametrize("handler_class", [core.CollisionHandlerFloor, core.CollisionHandlerGravity])
def test_a_built_in_floor_lifts_but_does_not_carry(built_in, handler_class):
    floor = built_in.solid(core.CollisionPolygon((-9, -9, 0), (9, -9, 0), (0, 9, 0)))
    rider = built_in.solid(core.CollisionRay(0, 0, 1, 0, 0, -1))
    handler = handler_class()
    handler.add_collider(rider, rider)
    built_in.traverser.add_collider(rider, handler)
    for frame in range(1, 11):
        floor.set_fluid_pos(frame / 10, 0, frame / 10)
        built_in.traverser.traverse(built_in.root)
    assert tuple(rider.get_pos()) == pytest.approx((0, 0, 1), abs=0.01)
