"""Writes PDF files from raw content streams, so that a test says exactly what is drawn."""

from pathlib import Path

PICTURE = "BI /W 2 /H 2 /BPC 8 /CS /G /F /AHx ID F0 C0 C0 F0> EI"
SCAN = f"q 595 0 0 842 0 0 cm {PICTURE} Q "
FONTS = (
    "/R << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> "
    "/B << /Type /Font /Subtype /Type1 /BaseFont /Helvetica-Bold /Encoding /WinAnsiEncoding >> "
    "/M << /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >> "
)


def text(x, y, words, size=11, font="R"):
    escaped = words.replace("(", r"\(").replace(")", r"\)")
    return f"BT /{font} {size} Tf {x} {y} Td ({escaped}) Tj ET "


def lines(x, y, *texts, size=11, font="R"):
    return "".join(text(x, y - 1.3 * size * at, one, size, font) for at, one in enumerate(texts))


def rule(x0, y0, x1, y1):
    return f"{x0} {y0} m {x1} {y1} l S "


def table(y, rows, rules="all", xs=(60, 200, 340, 480), step=20):
    """`rules` is "all", "inner", "across", "three" or "none". `y` is its top."""
    xs, bottom = xs[: len(rows[0]) + 1], y - step * len(rows)
    count = len(rows)
    across = {"none": [], "three": [0, 1, count], "inner": range(1, count)}.get(rules, range(count + 1))
    down = {"all": xs, "inner": xs[1:-1]}.get(rules, [])
    return "".join(
        [
            *(rule(xs[0], y - step * at, xs[-1], y - step * at) for at in across),
            *(rule(x, y, x, bottom) for x in down),
            *(
                text(x + 4, y - step * at - 14, cell)
                for at, row in enumerate(rows)
                for x, cell in zip(xs, row, strict=False)
                if cell
            ),
        ]
    )


def write_streams(path: Path, *pages: str, entries: str = "") -> Path:
    """`entries` go into each page's dictionary."""
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"]
    for at, content in enumerate(pages):
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents {4 + 2 * at} 0 R {entries} "
            f"/Resources << /Font << {FONTS} >> /ExtGState << /Clear << /ca 0 >> /Marker << /BM /Multiply >> >> >> >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    body, offsets = "%PDF-1.7\n", []
    for number, one in enumerate(objects, 1):
        offsets.append(len(body))
        body += f"{number} 0 obj\n{one}\nendobj\n"
    index = "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    path.write_bytes(f"{body}xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{index}{trailer}".encode("cp1252"))
    return path
