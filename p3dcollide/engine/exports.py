"""What the rest of the package takes from the engine. The extension has the same names."""

from .api.arguments import count_numbers, read_array, read_number, read_path, read_triple
from .api.block_base import BlockBase
from .api.body_bases import BodyBase, CharacterBase, PushableBase
from .api.debug_draw import DebugDraw, Outline
from .api.layers import layers_meet, plain_layers, read_layers
from .api.pairwise import axes_around, center_of, contact_between, gap_between, nearest_point, sphere_pairs
from .api.results import Blocked, Contact, Hit, Hits
from .api.world_base import WorldBase
from .collision.settings import DEFAULT_ARC, ColliderSettings
from .dropin.pusher import least_move, net_push
from .dropin.solid_registry import SolidShape
from .dropin.volume_tests import SolidTester
from .scene.coordinate_system import default_axes
from .scene.graph_sync import COLLIDER_TAG, keep_in_worlds, tidy_graphs
from .scene.limits import check_graph
from .scene.links import ColliderLink, ColliderRecord, link_of
from .shapes.heightfield import Heightfield
from .shapes.hull import convex_hull
from .shapes.mesh import Mesh
from .shapes.primitives import (
    box_shape,
    capsule_shape,
    circle_shape,
    cylinder_shape,
    hull_shape,
    plane_shape,
    rect_shape,
    sphere_shape,
)
from .shapes.shape import Shape
from .shapes.tile_map import TileMap
from .shapes.triangulation import triangulate

__all__ = [
    "COLLIDER_TAG",
    "DEFAULT_ARC",
    "BlockBase",
    "Blocked",
    "BodyBase",
    "CharacterBase",
    "ColliderLink",
    "ColliderRecord",
    "ColliderSettings",
    "Contact",
    "DebugDraw",
    "Heightfield",
    "Hit",
    "Hits",
    "Mesh",
    "Outline",
    "PushableBase",
    "Shape",
    "SolidShape",
    "SolidTester",
    "TileMap",
    "WorldBase",
    "axes_around",
    "box_shape",
    "capsule_shape",
    "center_of",
    "check_graph",
    "circle_shape",
    "contact_between",
    "convex_hull",
    "count_numbers",
    "cylinder_shape",
    "default_axes",
    "gap_between",
    "hull_shape",
    "keep_in_worlds",
    "layers_meet",
    "least_move",
    "link_of",
    "nearest_point",
    "net_push",
    "plain_layers",
    "plane_shape",
    "read_array",
    "read_layers",
    "read_number",
    "read_path",
    "read_triple",
    "rect_shape",
    "sphere_pairs",
    "sphere_shape",
    "tidy_graphs",
    "triangulate",
]
