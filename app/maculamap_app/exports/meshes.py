"""The surface as a 3D file. Both formats state their height exaggeration and the caveat."""

import numpy as np
import trimesh
from numpy.typing import ArrayLike
from PIL import Image
from PySide6.QtCore import QRectF
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from maculamap.arrays import Array
from maculamap.estimate.model import Model
from maculamap.thickness.surface import solid_mesh, surface_mesh, texture_coordinates
from maculamap_app.drawing.canvas import new_picture
from maculamap_app.drawing.figures import draw_caution, draw_colour_bar
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.relief import DEFAULT_EXAGGERATION
from maculamap_app.exports import panels
from maculamap_app.exports.export_data import ExportData

STL_HEADER_BYTES = 80
BASE_MM = 0.2
GLTF_AXES = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) / 1000
"""glTF is in metres, with y up."""
PLAQUE_PX = 1024, 256


def printable_stl(data: ExportData) -> bytes:
    """A closed solid in mm, as wide as the crop was in the eye."""
    estimate = data.estimate
    solid = solid_mesh(
        surface_mesh(estimate.thickness_um, estimate.macula.field_mm, DEFAULT_EXAGGERATION), BASE_MM
    )
    mesh = trimesh.Trimesh(solid.points_mm, solid.triangles, process=False)
    body: bytes = trimesh.exchange.stl.export_stl(mesh)[STL_HEADER_BYTES:]
    return _stl_header(estimate.model) + body


def _stl_header(model: Model) -> bytes:
    """The 80 bytes of an STL header, with the most important words first."""
    limit = "Lost to the average eye" if model.lost_to_average_eye else "Research use"
    text = f"Estimate, not a measurement. {limit}. mm, height x{DEFAULT_EXAGGERATION}. "
    header = (text + model.manifest.name).encode("ascii", errors="replace")
    return header[:STL_HEADER_BYTES].ljust(STL_HEADER_BYTES)


def textured_glb(data: ExportData) -> bytes:
    """The surface draped with the photo and its map, with the caveat on a plaque in front of it."""
    estimate, field_mm = data.estimate, data.estimate.macula.field_mm
    surface = surface_mesh(estimate.thickness_um, field_mm, DEFAULT_EXAGGERATION)
    retina = Image.fromarray(data.retina).convert("RGB")
    colours = Image.fromarray(data.scale.paint(estimate.thickness_um)).convert("RGB")
    texture = Image.blend(retina, colours.resize(retina.size), panels.OVERLAY_OPACITY)
    uv = texture_coordinates(len(estimate.thickness_um))
    statement = f"Height ×{DEFAULT_EXAGGERATION}. {data.statement}"
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    plaque_mm = np.column_stack([(corners * [1, 0.25] - [0.5, 0.8]) * field_mm, np.full(4, 1.5)])
    scene = trimesh.Scene(
        {
            "macula": _textured(surface.points_mm, surface.triangles, uv, texture),
            "caveat": _textured(
                plaque_mm, [[0, 1, 2], [0, 2, 3]], corners, _plaque(data, statement)
            ),
        },
        metadata={"caveat": statement, "eye": data.eye_label},
    )
    content: bytes = trimesh.exchange.gltf.export_glb(scene, include_normals=True)
    return content


def _plaque(data: ExportData, statement: str) -> Image.Image:
    width, height = PLAQUE_PX
    with new_picture(width, height, SCREEN) as canvas:
        draw_colour_bar(canvas, QRectF(20, 14, width - 40, 56), data.scale)
        draw_caution(canvas, QRectF(0, 84, width, height - 84), statement, 32)
        return Image.fromarray(canvas.pixels())


def _textured(
    points_mm: Array, triangles: ArrayLike, uv: Array, texture: Image.Image
) -> trimesh.Trimesh:
    material = PBRMaterial(
        baseColorTexture=texture, metallicFactor=0.0, roughnessFactor=0.7, doubleSided=True
    )
    visual = TextureVisuals(uv=uv, material=material)
    return trimesh.Trimesh(points_mm @ GLTF_AXES.T, triangles, visual=visual, process=False)
