"""Random paragraphs, lists and tables are written to each kind of file, and the same facts are read back."""

import random
from html import escape

import docx
import pytest
import xlsxwriter
from document_files import sentences_of

NAMES = ["Velm", "Orsk", "Zoë's isle", "Ek & Bo", "Tarnby", "Łódź", "Harrow Farm", "Acme Inc. North"]
COLUMNS = ["Boats", "Depth (m)", "Share", "Fee", "Crew"]
# Each as its value, its format in Excel, and how it is shown.
FIGURES = [
    lambda number: (number, "#,##0", f"{number:,}"),
    lambda number: (number / 100, "0%", f"{number}%"),
    lambda number: (number, "$0.00", f"${number}.00"),
    lambda number: (-number, '0 "km"', f"-{number} km"),
]


def random_parts(draw):
    """Each part, with the sentences that it must give."""
    for at, kind in enumerate(draw.choices(["paragraph", "list", "table"], k=6)):
        names = draw.sample(NAMES, draw.randint(2, 4))
        if kind == "paragraph":
            facts = [(f"The port of {name} has ", str(draw.randrange(11, 999)), " cranes.") for name in names]
            yield (kind, "", facts), ["".join(fact) for fact in facts]
        elif kind == "list":
            lead_in = f"Line {at} {draw.choice(['stops', 'does not stop'])} at:"
            yield (kind, lead_in, names), [f"{lead_in} {name}." for name in names]
        else:
            columns = {name: draw.choice(FIGURES) for name in draw.sample(COLUMNS, draw.randint(1, 4))}
            rows = [[(name, "@", name), *(one(draw.randrange(1, 1400)) for one in columns.values())] for name in names]
            header, lead_in = ["Port", *columns], f"Figures for year {at}:"
            cells = [[f"{name}: {shown}" for name, (*_, shown) in zip(header, row, strict=True)] for row in rows]
            grid = [[(name, "@", name) for name in header], *rows]
            yield (kind, lead_in, grid), [f"{lead_in} {'; '.join(row)}." for row in cells]


def write_html(path, parts, draw):
    html = "<style>.old {text-decoration: line-through}</style>"
    for kind, lead_in, content in parts:
        if kind == "paragraph":
            facts = (f"{escape(a)}<i class=old>7</i>{number}<sup>1</sup>{b}" for a, number, b in content)
            html += f"<p>{' '.join(facts)}"
        elif kind == "list":
            html += f"<p>{lead_in}<ul>{''.join(f'<li>{escape(name)}' for name in content)}</ul>"
        else:
            tags = [draw.choice(["th", "td"])] + ["td"] * len(content)
            rows = ("".join(f"<{tags[at]}>{escape(cell[2])}" for cell in row) for at, row in enumerate(content))
            html += f"<table><caption>{lead_in}</caption><tr>{'<tr>'.join(rows)}</table>"
    path.write_text(html, encoding="utf-8")


def write_md(path, parts, draw):
    lines = []
    for kind, lead_in, content in parts:
        if kind == "paragraph":
            lines += [f"{a}~~7~~{number}¹{b}" for a, number, b in content]
        elif kind == "list":
            bullet = draw.choice(["-", "*", "1."])
            lines += [lead_in, "", *(f"{bullet} {name}" for name in content)]
        else:
            header, *rows = (f"| {' | '.join(cell[2] for cell in row)} |" for row in content)
            lines += [lead_in, "", header, "|--" * len(content[0]) + "|", *rows]
        lines.append("")
    path.write_text("\n".join(lines), encoding="utf-8")


def write_docx(path, parts, draw):
    document = docx.Document()
    for kind, lead_in, content in parts:
        paragraph = document.add_paragraph(lead_in)
        if kind == "paragraph":
            for a, number, b in content:
                runs = [paragraph.add_run(text) for text in (a, "7", number, "1", f"{b} ")]
                setattr(runs[1].font, draw.choice(["strike", "double_strike", "hidden"]), True)
                runs[3].font.superscript = True
        elif kind == "list":
            for name in content:
                document.add_paragraph(name, "List Bullet")
        else:
            table = document.add_table(0, len(content[0]), draw.choice([None, "Light List"]))
            for row in content:
                for cell, (*_, shown) in zip(table.add_row().cells, row, strict=True):
                    cell.text = shown
    document.save(path)


def write_xlsx(path, parts, draw):
    with xlsxwriter.Workbook(path) as book:
        sheet, line, left = book.add_worksheet(), draw.randrange(3), draw.randrange(3)
        struck, high = book.add_format({"font_strikeout": True}), book.add_format({"font_script": 1})
        for kind, lead_in, content in parts:
            sheet.write(line, left, lead_in)
            bold = draw.random() < 0.5
            for at, one in enumerate(content):
                line += 1
                if kind == "paragraph":
                    sheet.write_rich_string(line, left, one[0], struck, "7", one[1], high, "1", one[2])
                elif kind == "list":
                    sheet.write(line, left, f"• {one}")
                for column, (value, code, _) in enumerate(one if kind == "table" else [], left):
                    sheet.write(line, column, value, book.add_format({"num_format": code, "bold": bold and not at}))
            line += draw.randint(2, 3)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("write", [write_html, write_md, write_docx, write_xlsx])
def test_the_same_facts_come_back(tmp_path, write, seed):
    draw = random.Random(seed)
    parts, facts = zip(*random_parts(draw), strict=True)
    path = tmp_path / f"a.{write.__name__.removeprefix('write_')}"
    write(path, parts, draw)
    assert sentences_of(path) == [fact for some in facts for fact in some]
