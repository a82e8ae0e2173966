"""What is drawn on a page besides text: lines, filled shapes and pictures."""

import ctypes
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix, PdfPage

from claimlab.documents.pdf.shapes import Box, around

THICKEST_RULE, SHORTEST_RULE, LARGEST_DOT = 3.0, 2.0, 8.0
# Lines this close are one line.
SNAP = 2.0
# A page with more is a map or a chart, and its further shapes are only counted.
MOST_SEGMENTS = 50_000
Point = tuple[float, float]


@dataclass(slots=True, eq=False)
class Shape(Box):
    colour: tuple[int, int, int]
    # Its place in the order of painting.
    depth: int


@dataclass
class Drawing:
    across: list[Shape] = field(default_factory=list)
    down: list[Shape] = field(default_factory=list)
    # Opaque rectangles.
    fills: list[Shape] = field(default_factory=list)
    # Small marks, as which browsers draw a list's bullets.
    dots: list[Box] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)
    # Of each text object, by its address.
    depths: dict[int, int] = field(default_factory=dict)
    segments: int = 0


def upright(bounds: tuple[float, ...], angle: int) -> PdfMatrix:
    """Turns a page so that text at `angle` runs from left to right, and measures from the top left corner."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    left, top, _, _ = PdfMatrix(cos, sin, sin, -cos).on_rect(*bounds)
    return PdfMatrix(cos, sin, sin, -cos, -left, -top)


def colour_of(page_object: Any, is_stroked: bool) -> tuple[tuple[int, int, int], int]:
    """With its opacity, from 0 to 255."""
    red, green, blue, alpha = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(255)
    read = pdfium.FPDFPageObj_GetStrokeColor if is_stroked else pdfium.FPDFPageObj_GetFillColor
    read(page_object, red, green, blue, alpha)
    return (red.value, green.value, blue.value), alpha.value


def read_drawing(page: PdfPage, turn: PdfMatrix) -> Drawing:
    drawing = Drawing()
    objects = (pdfium.FPDFPage_GetObject(page, at) for at in range(pdfium.FPDFPage_CountObjects(page)))
    for depth, (one, kind, outer) in enumerate(_within_forms(objects, turn)):
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            drawing.depths[ctypes.addressof(one.contents)] = depth
        elif kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            drawing.pictures.append(Box(*_matrix(one, outer).on_rect(0, 0, 1, 1)))
        elif kind == pdfium.FPDF_PAGEOBJ_PATH:
            drawing.segments += pdfium.FPDFPath_CountSegments(one)
            if drawing.segments <= MOST_SEGMENTS:
                _add_path(drawing, one, _matrix(one, outer), depth)
    return drawing


def _within_forms(objects: Iterator[Any], outer: PdfMatrix) -> Iterator[tuple[Any, int, PdfMatrix]]:
    for one in objects:
        if (kind := pdfium.FPDFPageObj_GetType(one)) == pdfium.FPDF_PAGEOBJ_FORM:
            inner = (pdfium.FPDFFormObj_GetObject(one, at) for at in range(pdfium.FPDFFormObj_CountObjects(one)))
            yield from _within_forms(inner, _matrix(one, outer))
        else:
            yield one, kind, outer


def _matrix(page_object: Any, outer: PdfMatrix) -> PdfMatrix:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(page_object, matrix)
    return PdfMatrix.from_raw(matrix).multiply(outer)


def _outlines(path: Any, matrix: PdfMatrix) -> Iterator[list[tuple[Point, bool]]]:
    """Each point comes with whether a straight line leads to it."""
    x, y = ctypes.c_float(), ctypes.c_float()
    outline: list[tuple[Point, bool]] = []
    for at in range(pdfium.FPDFPath_CountSegments(path)):
        segment = pdfium.FPDFPath_GetPathSegment(path, at)
        kind = pdfium.FPDFPathSegment_GetType(segment)
        if kind == pdfium.FPDF_SEGMENT_MOVETO and outline:
            yield outline
            outline = []
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        outline.append((matrix.on_point(x.value, y.value), kind == pdfium.FPDF_SEGMENT_LINETO))
    yield from [outline] if outline else []


def _add_path(drawing: Drawing, path: Any, matrix: PdfMatrix, depth: int) -> None:
    is_filled, is_stroked = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, is_filled, is_stroked)
    colour, alpha = colour_of(path, bool(is_stroked))
    if not alpha or not (is_filled or is_stroked):
        return
    for outline in _outlines(path, matrix):
        xs, ys = zip(*(point for point, _ in outline), strict=True)
        whole = Shape(min(xs), min(ys), max(xs), max(ys), colour, depth)
        if 1.5 < whole.width < LARGEST_DOT and abs(whole.width - whole.height) < 0.2 * whole.width:
            drawing.dots.append(whole)
        elif min(whole.width, whole.height) <= THICKEST_RULE:
            _add_rule(drawing, whole)
        else:
            if is_filled and len(outline) <= 5 and not pdfium.FPDFPageObj_HasTransparency(path):
                drawing.fills.append(Shape(*around([whole]), colour_of(path, False)[0], depth))
            for ((x0, y0), _), ((x1, y1), is_straight) in pairwise(outline if is_stroked else []):
                if is_straight:
                    _add_rule(drawing, Shape(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1), colour, depth))


def _add_rule(drawing: Drawing, line: Shape) -> None:
    thickness, length = sorted([line.width, line.height])
    if thickness <= THICKEST_RULE and length >= max(SHORTEST_RULE, 2 * thickness):
        (drawing.across if line.width > line.height else drawing.down).append(line)


def struck_areas(page: PdfPage, turn: PdfMatrix) -> list[Box]:
    """Where an annotation strikes text out."""
    areas, quad, box = [], pdfium.FS_QUADPOINTSF(), pdfium.FS_RECTF()
    for annotation in shown_annotations(page, pdfium.FPDF_ANNOT_STRIKEOUT):
        count = pdfium.FPDFAnnot_CountAttachmentPoints(annotation)
        for at in range(count):
            pdfium.FPDFAnnot_GetAttachmentPoints(annotation, at, quad)
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            areas.append(Box(*turn.on_rect(min(xs), min(ys), max(xs), max(ys))))
        if not count and pdfium.FPDFAnnot_GetRect(annotation, box):
            areas.append(Box(*turn.on_rect(box.left, box.bottom, box.right, box.top)))
    return areas


def shown_annotations(page: PdfPage, *kinds: int) -> Iterator[Any]:
    hidden = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
    for at in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, at)
        try:
            if pdfium.FPDFAnnot_GetSubtype(annotation) in kinds and not pdfium.FPDFAnnot_GetFlags(annotation) & hidden:
                yield annotation
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)
