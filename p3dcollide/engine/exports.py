"""What the rest of the package takes from the engine. The extension has the same names."""

from .geometry.hull import convex_hull
from .geometry.polygon import triangulate
from .scene.arguments import count_numbers, read_array, read_number, read_path, read_triple
from .scene.block_core import BlockCore
from .scene.body_cores import BodyCore, CharacterCore, PushableCore
from .scene.layers import layers_meet, plain_layers, read_layers
from .scene.limits import check_graph
from .scene.links import Link, Record, link_of
from .scene.mirror import COLLIDER_TAG, keep_in_worlds, tidy_mirrors
from .scene.pairwise import (
    center_of,
    contact_between,
    default_frame,
    frame_around,
    gap_between,
    nearest_point,
    sphere_pairs,
)
from .scene.queries import WorldQueries
from .scene.results import Blocked, Contact, Hit, Hits
from .scene.shadow import Part
from .scene.shoves import least_move, net_shove
from .scene.sketch import Outline, Painter
from .scene.volume_probes import Prober
from .spatial.settings import DEFAULT_ARC, Settings
from .spatial.shapes import (
    Shape,
    box_shape,
    capsule_shape,
    circle_shape,
    cylinder_shape,
    hull_shape,
    plane_shape,
    rect_shape,
    sphere_shape,
)
from .spatial.sources import Heightfield, Mesh, TileMap

__all__ = [
    "COLLIDER_TAG",
    "DEFAULT_ARC",
    "BlockCore",
    "Blocked",
    "BodyCore",
    "CharacterCore",
    "Contact",
    "Heightfield",
    "Hit",
    "Hits",
    "Link",
    "Mesh",
    "Outline",
    "Painter",
    "Part",
    "Prober",
    "PushableCore",
    "Record",
    "Settings",
    "Shape",
    "TileMap",
    "WorldQueries",
    "box_shape",
    "capsule_shape",
    "center_of",
    "check_graph",
    "circle_shape",
    "contact_between",
    "convex_hull",
    "count_numbers",
    "cylinder_shape",
    "default_frame",
    "frame_around",
    "gap_between",
    "hull_shape",
    "keep_in_worlds",
    "layers_meet",
    "least_move",
    "link_of",
    "nearest_point",
    "net_shove",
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
    "tidy_mirrors",
    "triangulate",
]
