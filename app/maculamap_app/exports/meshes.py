"""The surface as a 3D file. Both formats state the caveat, the signs and the exaggeration."""

from dataclasses import replace

import numpy as np
import trimesh
from numpy.typing import ArrayLike
from PIL import Image
from PySide6.QtCore import QRectF
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from maculamap.arrays import Array
from maculamap.estimate.estimator import Estimate
from maculamap.signs.signs import NONE_SEEN
from maculamap.thickness.surface import (
    DEFAULT_EXAGGERATION,
    solid_mesh,
    surface_mesh,
    texture_coordinates,
)
from maculamap_app.drawing.canvas import new_picture
from maculamap_app.drawing.figures import SummaryBox, draw_caution, draw_colour_bar
from maculamap_app.drawing.map_picture import with_hatching
from maculamap_app.drawing.marks import marks_of, with_marks
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.summary import sign_fields
from maculamap_app.exports.export_data import ExportData

STL_HEADER_BYTES = 80
BASE_MM = 0.2
GLTF_AXES = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) / 1000
"""glTF is in metres, with y up."""
HEIGHT_NOTE = f"Height ×{DEFAULT_EXAGGERATION}."
PLAQUE_PX = 1024
OVERLAY_OPACITY = 0.35


def printable_stl(data: ExportData) -> bytes:
    """A closed solid in mm, as wide as the crop was in the eye."""
    estimate = data.estimate
    solid = solid_mesh(
        surface_mesh(estimate.thickness_um, estimate.macula.field_mm, DEFAULT_EXAGGERATION), BASE_MM
    )
    mesh = trimesh.Trimesh(solid.points_mm, solid.triangles, process=False)
    body: bytes = trimesh.exchange.stl.export_stl(mesh)[STL_HEADER_BYTES:]
    return _stl_header(estimate) + body


def _stl_header(estimate: Estimate) -> bytes:
    """The 80 bytes of an STL header, with the most important words first."""
    model = estimate.model
    limit = "Lost to the average eye" if model.lost_to_average_eye else "Research use"
    signs, score, exudate_mm = sign_fields(estimate).values()
    seen = f"{signs or NONE_SEEN} {score:.2f}" + ("" if exudate_mm is None else f" {exudate_mm}mm")
    text = f"Estimate. {limit}. Height x{DEFAULT_EXAGGERATION}. {seen}. {model.manifest.name}"
    header = text.encode("ascii", errors="replace")
    return header[:STL_HEADER_BYTES].ljust(STL_HEADER_BYTES)


def textured_glb(data: ExportData) -> bytes:
    """The surface draped with the photo, its signs and its map, with a plaque in front of it."""
    estimate, field_mm = data.estimate, data.estimate.macula.field_mm
    surface = surface_mesh(estimate.thickness_um, field_mm, DEFAULT_EXAGGERATION)
    marked = replace(data.crop, rgb=with_marks(data.crop.rgb, marks_of(data.signs)))
    retina = Image.fromarray(marked.retina).convert("RGB")
    colours = Image.fromarray(data.scale.paint(estimate.thickness_um)).convert("RGB")
    blend = Image.blend(retina, colours.resize(retina.size), OVERLAY_OPACITY)
    texture = Image.fromarray(with_hatching(np.asarray(blend), estimate.hatched))
    uv = texture_coordinates(len(estimate.thickness_um))
    plaque = _plaque(data)
    corners, depth = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]), plaque.height / plaque.width
    plaque_mm = np.column_stack(
        [(corners * [1, depth] - [0.5, 0.55 + depth]) * field_mm, np.full(4, 1.5)]
    )
    scene = trimesh.Scene(
        {
            "macula": _textured(surface.points_mm, surface.triangles, uv, texture),
            "caveat": _textured(plaque_mm, [[0, 1, 2], [0, 2, 3]], corners, plaque),
        },
        metadata={
            "caveat": f"{HEIGHT_NOTE} {data.statement}",
            "eye": data.eye_label,
            **sign_fields(estimate),
        },
    )
    content: bytes = trimesh.exchange.gltf.export_glb(scene, include_normals=True)
    return content


def _plaque(data: ExportData) -> Image.Image:
    summary = SummaryBox(data.summary, PLAQUE_PX, 28)
    top = round(summary.height)
    with new_picture(PLAQUE_PX, top + 200, SCREEN) as canvas:
        summary.draw(canvas, 0, 0)
        draw_colour_bar(canvas, QRectF(20, top + 14, PLAQUE_PX - 40, 56), data.scale)
        draw_caution(
            canvas, QRectF(0, top + 84, PLAQUE_PX, 116), f"{HEIGHT_NOTE} {data.caveat}", 28
        )
        return Image.fromarray(canvas.pixels())


def _textured(
    points_mm: Array, triangles: ArrayLike, uv: Array, texture: Image.Image
) -> trimesh.Trimesh:
    material = PBRMaterial(
        baseColorTexture=texture, metallicFactor=0.0, roughnessFactor=0.7, doubleSided=True
    )
    visual = TextureVisuals(uv=uv, material=material)
    return trimesh.Trimesh(points_mm @ GLTF_AXES.T, triangles, visual=visual, process=False)
