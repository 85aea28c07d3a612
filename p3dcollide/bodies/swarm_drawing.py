"""Draws a model at many places in one draw call."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d.core import (
    ColorAttrib,
    Geom,
    GeomEnums,
    GeomNode,
    GeomPoints,
    GeomVertexData,
    GeomVertexFormat,
    GeomVertexReader,
    GraphicsEngine,
    LPoint3f,
    NodePath,
    OmniBoundingVolume,
    Shader,
    Texture,
)

from ..engine.hints import Path

VERTEX_SHADER = """#version 140
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform mat4 p3d_ModelViewMatrix;
uniform mat3 p3d_NormalMatrix;
uniform vec4 p3d_ColorScale;
uniform struct { vec4 ambient; } p3d_LightModel;
uniform struct { vec4 color; vec4 position; } p3d_LightSource[4];
uniform samplerBuffer places;
in vec4 p3d_Vertex;
in vec3 p3d_Normal;
in vec4 p3d_Color;
in vec2 p3d_MultiTexCoord0;
out vec4 color;
out vec2 uv;

void main() {
    vec4 vertex = vec4(p3d_Vertex.xyz + texelFetch(places, gl_InstanceID).xyz, 1);
    vec3 seen = (p3d_ModelViewMatrix * vertex).xyz;
    vec3 normal = p3d_NormalMatrix * p3d_Normal;
    vec3 light = p3d_LightModel.ambient.rgb;
    for (int i = 0; i < 4; ++i) {
        vec3 way = p3d_LightSource[i].position.xyz - seen * p3d_LightSource[i].position.w;
        float facing = max(dot(normal, way), 0.0) / max(length(normal) * length(way), 1e-20);
        light += p3d_LightSource[i].color.rgb * facing;
    }
    gl_Position = p3d_ModelViewProjectionMatrix * vertex;
    color = p3d_Color * p3d_ColorScale * vec4(min(light, 1.0), 1);
    uv = p3d_MultiTexCoord0;
}
"""
FRAGMENT_SHADER = """#version 140
uniform sampler2D p3d_Texture0;
in vec4 color;
in vec2 uv;
out vec4 p3d_FragColor;

void main() {
    p3d_FragColor = color * texture(p3d_Texture0, uv);
}
"""


def can_instance() -> bool | None:
    """Whether every window has what the shader needs; None while there is no window to ask."""
    guardians = [window.get_gsg() for window in GraphicsEngine.get_global_ptr().get_windows()]
    guardians = [guardian for guardian in guardians if guardian is not None]
    if not guardians:
        return None
    return all(
        guardian.get_supports_glsl()
        and guardian.get_supports_geometry_instancing()
        and guardian.get_supports_buffer_texture()
        and (guardian.get_driver_shader_version_major(), guardian.get_driver_shader_version_minor())
        >= (1, 40)
        for guardian in guardians
    )


def merged(model: Path) -> Path:
    """A model's visible geometry with its own scale and turn, in as few Geoms as its states allow."""
    holder = NodePath("model")
    copy = model.copy_to(holder)
    copy.set_pos(0, 0, 0)
    copy.show()
    result = NodePath("instances")
    found: Any
    for found in holder.find_all_matches("**/+GeomNode;-h"):
        node = GeomNode("part")
        node.add_geoms_from(found.node())
        node.set_state(found.get_net_state())
        node.set_transform(found.get_net_transform())
        result.attach_new_node(node)
    if result.get_num_children() == 0:
        raise ValueError(f"model {model.name!r} has no visible geometry")
    result.flatten_strong()
    return result


def color_of(model: Path) -> Any:
    """The flat or first vertex colour of a merged model."""
    node: Any = model.find("**/+GeomNode").node()
    attrib = node.get_state().compose(node.get_geom_state(0)).get_attrib(ColorAttrib)
    if attrib is not None and attrib.color_type == ColorAttrib.T_flat:
        return attrib.color
    data = node.get_geom(0).get_vertex_data()
    return (
        GeomVertexReader(data, "color").get_data4()
        if data.has_column("color") and data.get_num_rows()
        else (1, 1, 1, 1)
    )


class SwarmDrawing:
    """Instances of a model, or points of its size and colour where there are no shaders."""

    def __init__(self, model: Path) -> None:
        self.model = merged(model)
        self.path: Path = NodePath("swarm")
        self.path.node().set_bounds(OmniBoundingVolume())
        self.path.node().set_final(True)
        self.is_instanced: bool | None = None
        self.places = Texture("places")
        self.points = GeomNode("points")
        self.count = -1

    def choose(self) -> None:
        self.is_instanced = can_instance()
        if self.is_instanced:
            self.model.set_shader(Shader.make(Shader.SL_GLSL, VERTEX_SHADER, FRAGMENT_SHADER))
            self.model.set_shader_input("places", self.places)
            self.model.reparent_to(self.path)
        elif self.is_instanced is not None:
            points = self.path.attach_new_node(self.points)
            low, high = self.model.get_tight_bounds() or (LPoint3f(), LPoint3f())
            points.set_color(color_of(self.model))
            points.set_light_off()
            points.set_render_mode_thickness(max(high - low) / 2)  # in perspective, that is a radius
            points.set_render_mode_perspective(True)

    def update(self, positions: NDArray[np.float64]) -> None:
        """Hands Panda3D fresh data, since another thread may be drawing the last."""
        if self.is_instanced is None:
            self.choose()
        if self.is_instanced:
            self.update_instances(positions)
        elif self.is_instanced is not None:
            self.update_points(positions)

    def update_instances(self, positions: NDArray[np.float64]) -> None:
        count = len(positions)
        room = 1 << max(count - 1, 255).bit_length()
        if room != self.places.get_x_size():
            self.places.setup_buffer_texture(room, Texture.T_float, Texture.F_rgba32, GeomEnums.UH_dynamic)
        rows = np.zeros((room, 4), np.float32)
        for axis in range(3):
            rows[:count, axis] = positions[:, axis]
        self.places.set_ram_image(rows.data.cast("B"))
        if count != self.count:
            self.count = count
            self.model.set_instance_count(count)
            # To Panda3D, a count of 0 means one copy.
            (self.model.show if count else self.model.hide)()

    def update_points(self, positions: NDArray[np.float64]) -> None:
        self.points.remove_all_geoms()
        if len(positions):
            data = GeomVertexData("points", GeomVertexFormat.get_v3(), Geom.UH_stream)
            data.modify_array_handle(0).copy_data_from(positions.astype(np.float32).data.cast("B"))
            points = GeomPoints(Geom.UH_stream)
            points.add_next_vertices(len(positions))
            geom = Geom(data)
            geom.add_primitive(points)
            geom.set_bounds(OmniBoundingVolume())
            self.points.add_geom(geom)
