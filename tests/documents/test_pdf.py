"""The text that is read from PDF files."""

import random
import re
import textwrap
import unicodedata
from pathlib import Path

import pytest
from fpdf import FPDF
from pdf_files import PICTURE, SCAN, lines, rule, table, text, write_streams

from claimlab.documents.blocks import Unreadable
from claimlab.documents.reading import read_document
from claimlab.text.sentences import split_sentences

CASES = Path(__file__).parents[1] / "cases"
SHIPS = [["Ship", "Built", "Crew"], ["Alda", "1961", "14"], ["Berit", "1975", "22"], ["Cosima", "1988", "31"]]
SHIP_ROWS = [f"Ship: {ship}; Built: {built}; Crew: {crew}." for ship, built, crew in SHIPS[1:]]
RULES = ["all", "inner", "across", "three", "none"]
SEEN = text(60, 760, "The pool has six lanes.")


def sentences(path):
    blocks = read_document(path).blocks
    return [one for block in blocks for one in (split_sentences(block.text) if block.kind == "prose" else [block.text])]


@pytest.fixture
def pdf(tmp_path):
    return lambda *pages, entries="": write_streams(tmp_path / "a.pdf", *pages, entries=entries)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pdf-struck/pool", ["The Halden pool has six lanes."]),
        (
            "pdf-running-heads/dam",
            [
                "The Durran dam supplies three towns with drinking water.",
                "After many delays and two changes of contractor, the Durran dam was completed in 1987 and has not "
                "needed major repairs since.",
                "The reservoir is stocked with trout.",
                "Visitors may walk along the crest in summer.",
            ],
        ),
        (
            "pdf-columns/valley",
            [
                "After a long search for a suitable site, the Averne observatory was finally opened in 1931 by the "
                "astronomer Lio Brandt.",
                "The main telescope of the observatory was made in Switzerland and is still used by students.",
                "On the other side of the same valley stands the Corbin brewery, which was founded in 1868 by the "
                "merchant Hanne Voss.",
                "The copper kettles of the brewery were imported from Belgium and are polished every spring.",
            ],
        ),
        (
            "pdf-table-continued/fleet",
            [
                "Ships of the Norrby line",
                *(f"Ships of the Norrby line: {row}" for row in SHIP_ROWS),
                "Ships of the Norrby line: Ship: Dagny; Built: 1994; Crew: 18.",
                "Ships of the Norrby line: Ship: Elke; Built: 2003; Crew: 9.",
            ],
        ),
    ],
)
def test_reported_files(name, expected):
    assert sentences(CASES / f"reports/{name}.pdf") == expected


def test_the_reported_footnote_mark_goes():
    first, note = sentences(CASES / "reports/superscript/hospital.pdf")
    assert first == "The number of beds at Imber Hospital is 85 and the hospital serves four villages."
    assert note.endswith("Counted in March.")


@pytest.mark.parametrize(("size", "rise"), [(7, 4), (8, 5.5), (6.5, 3), (11, 4)])
@pytest.mark.parametrize(
    ("before", "up", "after", "expected"),
    [
        ("It has 46", "1", " singers.", "It has 46 singers."),
        ("It has 46 singers.", "12", " All are paid.", "It has 46 singers. All are paid."),
        ("It has 46", "a", " singers.", "It has 46 singers."),
        ("It has 46", "1,2", " singers.", "It has 46 singers."),
        ("It holds 10", "6", " litres.", "It holds 10^6 litres."),
        ("It weighs 10", "-3", " grams.", "It weighs 10^-3 grams."),
        ("It covers 40 m", "2", ".", "It covers 40 m²."),
        ("It is the 4", "th", " pool.", "It is the 4th pool."),
    ],
)
def test_marks_go_and_exponents_stay(pdf, size, rise, before, up, after, expected):
    drawn = f"BT /R 11 Tf 60 700 Td ({before}) Tj /R {size} Tf {rise} Ts ({up}) Tj /R 11 Tf 0 Ts ({after}) Tj ET"
    assert " ".join(sentences(pdf(drawn))) == expected


# In Courier at 10 points each character is 6 wide, so "80" stands from 126 to 138.
FEE = text(60, 700, "The fee is 8095 euros.", 10, "M")


@pytest.mark.parametrize(
    ("drawn", "entries"),
    [
        (FEE + rule(126, 703, 138, 703), ""),
        (rule(126, 702.5, 138, 703.5) + FEE, ""),
        (FEE + "126 702.5 12 0.6 re f", ""),
        (FEE + "q 2 0 0 2 100 700 cm 1 0 0 RG 0.3 w 13 1.5 m 19 1.5 l S Q", ""),
        (
            FEE,
            "/Annots [<< /Subtype /StrikeOut /Rect [126 697 138 709] /QuadPoints [126 709 138 709 126 697 138 697] >>]",
        ),
        (FEE, "/Annots [<< /Subtype /StrikeOut /Rect [126 697 138 709] >>]"),
    ],
)
def test_struck_text_is_left_out(pdf, drawn, entries):
    assert sentences(pdf(drawn, entries=entries)) == ["The fee is 95 euros."]


@pytest.mark.parametrize(
    "drawn",
    [
        FEE + rule(60, 698.5, 192, 698.5),
        FEE + rule(60, 709, 192, 709),
        FEE + "50 690 200 24 re S",
        "1 1 0 rg 58 697 140 12 re f 0 g " + FEE,
        FEE + "/Marker gs 1 1 0 rg 58 697 140 12 re f",
        rule(50, 703, 500, 703) + rule(50, 650, 50, 750) + FEE,
        "50 690 200 24 re f 1 g " + FEE,
        "0.6 g " + FEE,
        "1 Tr " + FEE,
    ],
)
def test_underlines_rules_and_shading_hide_nothing(pdf, drawn):
    assert sentences(pdf(drawn)) == ["The fee is 8095 euros."]


@pytest.mark.parametrize(
    "hidden",
    [
        "1 g " + FEE,
        "0 0 0 0 k " + FEE,
        "3 Tr " + FEE,
        "/Clear gs " + FEE,
        "0 0 1 rg 50 690 200 24 re f " + FEE,
        FEE + "50 690 200 24 re f",
        FEE + "1 g 50 690 200 24 re f",
        "0 0 10 10 re W n " + FEE,
        text(700, 700, "It is closed."),
        text(60, -40, "It is closed."),
        text(60, 700, "It is closed.", 0.5),
        f"q 200 0 0 60 50 680 cm {PICTURE} Q 3 Tr " + FEE,
    ],
)
def test_invisible_text_is_left_out(pdf, hidden):
    assert sentences(pdf(SEEN + hidden)) == ["The pool has six lanes."]


@pytest.mark.parametrize("rules", ["all", "none"])
def test_a_line_through_a_row_strikes_it(pdf, rules):
    assert sentences(pdf(table(700, SHIPS, rules) + rule(60, 649.5, 480, 649.5))) == SHIP_ROWS[::2]


def test_text_under_other_text_is_left_out(pdf):
    old = text(60, 760, "This pool was closed.")
    assert sentences(pdf(f"{old} 1 g 50 750 200 24 re f 0 g {SEEN}")) == ["The pool has six lanes."]
    assert sentences(pdf(f"1 g {old} 0 g {SEEN}")) == ["The pool has six lanes."]


def test_text_outside_the_crop_box_is_left_out(pdf):
    assert sentences(pdf(SEEN + FEE, entries="/CropBox [30 740 400 800]")) == ["The pool has six lanes."]


def test_a_scan_is_read_by_its_ocr_layer(pdf):
    document = read_document(pdf(SCAN + "3 Tr " + lines(60, 700, *["The pool has six lanes."] * 2)))
    assert [block.text for block in document.blocks] == ["The pool has six lanes. The pool has six lanes."]
    assert not document.remarks


def test_scans_are_named_with_or_without_a_stamp(pdf):
    document = read_document(pdf(SEEN, SCAN, SCAN + text(400, 20, "Received 4 March 2020", 8), ""))
    assert document.remarks == ["2 of its pages are pictures whose text, if any, cannot be read (2, 3)."]
    with pytest.raises(Unreadable, match="no text, as in a scan"):
        read_document(pdf(SCAN))


def test_glyphs_without_a_meaning_are_named(pdf):
    def unnamed(*pages):
        path = pdf(*pages)
        # As long as what it replaces, so that the file's offsets hold.
        old = b"/BaseFont /Courier /Encoding /WinAnsiEncoding"
        new = b"/Encoding << /Differences [65 /g1 /g2 /g3] >>".ljust(len(old))
        path.write_bytes(path.read_bytes().replace(old, new))
        return path

    document = read_document(unnamed(SEEN, text(60, 700, "ABC CBA", font="M")))
    assert [block.text for block in document.blocks] == ["The pool has six lanes."]
    assert document.remarks == ["1 of its pages have characters whose font does not say what they are (2)."]
    with pytest.raises(Unreadable, match="fonts do not say"):
        read_document(unnamed(text(60, 700, "ABC CBA", font="M")))


@pytest.mark.parametrize(
    "margins",
    [
        lambda page: text(60, 810, "Annual Report 2019") + text(290, 30, str(page)),
        lambda page: text(60, 810, "Water Board", 8) + text(500, 810, f"Page {page} of 2", 8),
        lambda page: text(290, 30, f"- {page + 40} -"),
        lambda page: text(290, 30, str(page + 116)),
        lambda page: lines(60, 820, "Water Board", "Annual Report", font="B") + text(60, 30, f"Sheet {page}"),
        lambda page: text(60, 810, ["Dams", "Rivers"][page - 1]) + text(520, 810, str(page + 10)),
    ],
)
@pytest.mark.parametrize("rest", ["1950", "Nora Pike's time", "spring"])
def test_a_sentence_crosses_a_page_past_heads_and_feet(pdf, margins, rest):
    first = lines(60, 770, "The dam is tall.") + lines(60, 80, "It is false that the dam was finished before")
    path = pdf(first + margins(1), margins(2) + lines(60, 770, rest, "or soon after. It holds trout."))
    assert [(block.text, block.page_number) for block in read_document(path).blocks] == [
        ("The dam is tall.", 1),
        (f"It is false that the dam was finished before {rest} or soon after.", 1),
        ("It holds trout.", 2),
    ]


@pytest.mark.parametrize("size", [8, 11])
def test_a_head_on_one_page_only_stays_out_of_the_sentence(pdf, size):
    second = text(60, 810, "Annual Report", size) + text(60, 770, "Pike in 1950.")
    read = sentences(pdf(lines(60, 770, "The dam is tall.") + text(60, 80, "It was built by Nora"), second))
    assert read == ["The dam is tall.", "It was built by Nora Pike in 1950.", "Annual Report"]


def test_a_head_that_is_a_sentence_stays_out_of_another(pdf):
    second = text(60, 790, "This copy is for members only.") + text(60, 760, "is leaking.")
    read = sentences(pdf(lines(60, 770, "The dam is tall.") + text(60, 80, "There is no sign that the dam"), second))
    assert read == ["The dam is tall.", "There is no sign that the dam is leaking.", "This copy is for members only."]


@pytest.mark.parametrize(("font", "read"), [("ABCDEF+OpenSymbol", "μ"), ("SegoeUISymbol", "m")])
def test_a_symbol_font_is_read_as_it_is_drawn(pdf, font, read):
    path = pdf("BT /R 11 Tf 60 700 Td (The dose is 5 ) Tj /M 11 Tf (m) Tj /R 11 Tf (g.) Tj ET")
    old = b"/Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding"
    new = f"/BaseFont/{font}/Encoding/WinAnsiEncoding".encode().ljust(len(old))
    path.write_bytes(path.read_bytes().replace(old, new))
    assert sentences(path) == [f"The dose is 5 {read}g."]


def test_two_header_rows_as_excel_prints_them(pdf):
    drawn = text(120, 700, "Plan", font="B") + text(240, 700, "Actual", font="B")
    drawn += "".join(text(60 + 60 * at, 686, name, font="B") for at, name in enumerate(["Dept", *["H1", "H2"] * 2]))
    for y, name in [(672, "Parks"), (658, "Roads")]:
        drawn += text(60, y, name) + "".join(text(160 + 60 * at, y, f"1{at}") for at in range(4))
    figures = "Plan, H1: 10; Plan, H2: 11; Actual, H1: 12; Actual, H2: 13."
    assert sentences(pdf(drawn)) == [f"Dept: Parks; {figures}", f"Dept: Roads; {figures}"]


def test_a_version_number_is_a_heading(pdf):
    drawn = text(60, 740, "4.2", 16) + text(60, 715, "• Sync") + text(60, 680, "4.1", 16) + text(60, 655, "• Dark mode")
    kinds = [
        block.kind for block in read_document(pdf(drawn + text(60, 600, "Older versions are no longer sold."))).blocks
    ]
    assert kinds == ["heading", "item", "heading", "item", "prose"]


def test_a_number_at_the_edge_stays_in_its_sentence(pdf):
    assert sentences(pdf(lines(60, 50, "The port opened in", "1950"))) == ["The port opened in 1950"]
    assert sentences(pdf(text(60, 40, "The port opened in"), text(60, 810, "1950"))) == ["The port opened in 1950"]
    assert sentences(pdf(lines(60, 50, "The number of cranes is", "1"), text(60, 810, "and no more."))) == [
        "The number of cranes is 1 and no more."
    ]


def test_a_page_break_parts_no_words_from_their_denial(pdf):
    path = pdf(text(60, 60, "It is false that Acme Inc."), text(60, 780, "CEO Ann Lee resigned."))
    assert sentences(path) == ["It is false that Acme Inc. CEO Ann Lee resigned."]


def test_lines_that_differ_in_a_figure_are_no_heads(pdf):
    said = [f"Hall {number} has {number + 10} seats." for number in (1, 2, 3)]
    assert sentences(pdf(*(text(60, 810, one) for one in said))) == said


def test_a_sentence_crosses_a_page_past_footnotes(pdf):
    first = lines(60, 120, "The dam is tall and very old.", "It was built by Nora") + text(60, 60, "A note on it.", 8)
    assert sentences(pdf(first, text(60, 770, "Pike in 1950."))) == [
        "The dam is tall and very old.",
        "It was built by Nora Pike in 1950.",
        "A note on it.",
    ]


@pytest.mark.parametrize(
    ("end", "start", "expected"),
    [
        ("COVID-", "19", "COVID-19"),
        ("well-", "known", "well-known"),
        ("family-", "owned", "family-owned"),
        ("twenty-", "five", "twenty-five"),
        ("state-of-", "the-art", "state-of-the-art"),
        ("Anglo-", "Saxon", "Anglo-Saxon"),
        ("EU-", "funded", "EU-funded"),
        ("12-", "year", "12-year"),
        ("pre-", "and post-war", "pre- and post-war"),
        ("infor-", "mation", "information"),
        ("there-", "fore", "therefore"),
        ("har-", "bour", "harbour"),
        ("Kran-", "kenhaus", "Krankenhaus"),
        ("INFOR-", "MATION", "INFORMATION"),
    ],
)
def test_hyphens_at_the_end_of_a_line_or_a_page(pdf, end, start, expected):
    first, second = f"They spoke of {end}", f"{start} at length."
    assert sentences(pdf(lines(60, 700, first, second))) == [f"They spoke of {expected} at length."]
    assert sentences(pdf(text(60, 60, first), text(60, 780, second))) == [f"They spoke of {expected} at length."]


def test_a_document_shows_how_it_spells_a_word(pdf):
    path = pdf(lines(60, 700, "We co-operate on the dataset, and co-", "operate on each data-", "set."))
    assert sentences(path) == ["We co-operate on the dataset, and co-operate on each dataset."]


def random_sentences(draw, count):
    words = [
        "Nora",
        "Pike",
        "Velm",
        "harbour",
        "opened",
        "cranes",
        "river",
        "old",
        "ships",
        "near",
        "the",
        "1950",
        "46",
    ]
    return [f"The {' '.join(draw.choices(words, k=draw.randint(5, 16)))} stands." for _ in range(count)]


@pytest.mark.parametrize("seed", range(30))
def test_prose_comes_back_from_any_columns_drawn_in_any_order(pdf, seed):
    draw = random.Random(seed)
    said, columns, height = random_sentences(draw, 30), draw.choice([1, 2, 3]), draw.randint(5, 14)
    width = 480 // columns
    wrapped = textwrap.wrap(" ".join(said), (width - 14) // 6)
    pages = []
    for number, start in enumerate(range(0, len(wrapped), columns * height), 1):
        places = [
            (at % height, text(60 + width * (at // height), 760 - 13 * (at % height), line, 10, "M"))
            for at, line in enumerate(wrapped[start : start + columns * height])
        ]
        drawn = "".join(one for _, one in (sorted(places) if seed % 2 else places))
        pages.append(drawn + text(290, 30, str(number)))
    assert sentences(pdf(*pages)) == said


def test_columns_whose_lines_all_start_with_capitals(pdf):
    left = ["The old observatory was founded by", "Lio Brandt of the Royal Academy in", "March 1931."]
    right = ["The brewery in the valley belongs to", "Hanne Voss and her brother since", "May 1868."]
    drawn = "".join(text(x, 700 - 14 * at, side[at]) for at in range(3) for x, side in ((60, left), (310, right)))
    assert sentences(pdf(drawn)) == [" ".join(left), " ".join(right)]


def test_a_short_line_ends_a_label_but_not_a_sentence(pdf):
    long = "The Velden tunnel, which is the longest in the whole of the northern county, is open."
    path = pdf(lines(60, 700, "Tunnels of the north", long, "It was designed by Nora", "Pike in 1950."))
    assert sentences(path) == ["Tunnels of the north", long, "It was designed by Nora Pike in 1950."]


def test_text_above_and_below_columns(pdf):
    left = ["The old observatory on the hill was", "opened by the well known astronomer"]
    right = ["Lio Brandt in 1931. The brewery in the", "valley was founded long before that."]
    drawn = text(200, 780, "News of the valley", 18) + "".join(
        text(60, 740 - 14 * at, one) + text(310, 740 - 14 * at, other)
        for at, (one, other) in enumerate(zip(left, right, strict=True))
    )
    assert sentences(pdf(drawn + text(60, 680, "Entry is free."))) == [
        "News of the valley",
        "The old observatory on the hill was opened by the well known astronomer Lio Brandt in 1931.",
        "The brewery in the valley was founded long before that.",
        "Entry is free.",
    ]


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("matrix", ["1 0 0 1 0 0", "0 1 -1 0 595 0", "-1 0 0 -1 595 842", "0 -1 1 0 0 842"])
def test_turned_pages(pdf, rotate, matrix):
    struck = text(60, 540, "It is closed.") + rule(60, 543, 120, 543) + f"1 g {text(60, 520, 'It is free.')} 0 g "
    drawn = f"{matrix} cm {text(60, 560, 'The line has ships.')} {struck} {table(480, SHIPS)}"
    assert sentences(pdf(drawn, entries=f"/Rotate {rotate}")) == ["The line has ships.", *SHIP_ROWS]


def test_a_watermark_stays_out_of_sentences(pdf):
    mark = f"q 0.8 g 0.707 0.707 -0.707 0.707 100 600 cm {text(0, 0, 'DRAFT', 60)} Q "
    path = pdf(mark + lines(60, 700, "The dam was built by", "Nora Pike in 1950."))
    assert sentences(path) == ["The dam was built by Nora Pike in 1950.", "DRAFT"]


@pytest.mark.parametrize("rules", RULES)
def test_a_table_between_paragraphs(pdf, rules):
    path = pdf(text(60, 720, "The line is old.") + table(700, SHIPS, rules) + text(60, 595, "All still sail."))
    blocks = read_document(path).blocks
    assert [block.text for block in blocks] == ["The line is old.", *SHIP_ROWS, "All still sail."]
    assert (blocks[1].kind, blocks[1].cells) == ("row", (("Ship", "Alda"), ("Built", "1961"), ("Crew", "14")))


@pytest.mark.parametrize("rules", ["all", "across", "none"])
@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("cut", [1, 2, 3])
def test_a_continued_table_keeps_its_names_and_caption(pdf, rules, repeats, cut):
    head = text(60, 815, "Annual Report", 8)
    first = head + text(60, 150, "Ships of the line") + table(140, SHIPS[:cut], rules) + text(290, 30, "1")
    second = head + table(790, SHIPS[:1] * repeats + SHIPS[cut:], rules) + text(290, 30, "2")
    assert [(block.text, block.page_number) for block in read_document(pdf(first, second)).blocks] == [
        ("Ships of the line", 1),
        *((f"Ships of the line: {row}", 1 + (at >= cut)) for at, row in enumerate(SHIP_ROWS, 1)),
    ]


@pytest.mark.parametrize("rules", ["all", "none"])
def test_a_header_at_the_top_of_every_page_is_no_running_head(pdf, rules):
    pages = [table(810, [SHIPS[0], *rows], rules) for rows in (SHIPS[1:3], SHIPS[3:])]
    assert sentences(pdf(*pages)) == SHIP_ROWS


def test_a_new_table_on_the_next_page_has_its_own_names(pdf):
    ports = [["Port", "Depth", "Cranes"], ["Velm", "12 m", "4"]]
    path = pdf(text(60, 150, "Ships") + table(140, SHIPS), table(790, ports))
    assert sentences(path)[-1] == "Port: Velm; Depth: 12 m; Cranes: 4."


@pytest.mark.parametrize("rules", RULES)
def test_an_empty_cell_shifts_nothing(pdf, rules):
    rows = [SHIPS[0], ["Alda", "", "14"], SHIPS[2], ["Cosima", "1988", ""]]
    assert sentences(pdf(table(700, rows, rules))) == [
        "Ship: Alda; Crew: 14.",
        SHIP_ROWS[1],
        "Ship: Cosima; Built: 1988.",
    ]


@pytest.mark.parametrize("borders", ["ALL", "INTERNAL", "MINIMAL", "HORIZONTAL_LINES", "SINGLE_TOP_LINE", "NONE"])
def test_wrapped_cells(tmp_path, borders):
    remark = "Sold to a museum in the north after a long life at sea"
    file = FPDF()
    file.set_font("helvetica", size=11)
    file.add_page()
    rows = [["Ship", "Fate", "Crew"], ["Alda", remark, "14"], ["Berit", "Sunk", "22"], ["Cosima", "Sails", "31"]]
    with file.table(rows, borders_layout=borders, text_align="LEFT", padding=1, line_height=5):
        pass
    file.output(tmp_path / "a.pdf")
    assert sentences(tmp_path / "a.pdf") == [f"Ship: {a}; Fate: {b}; Crew: {c}." for a, b, c in rows[1:]]


def test_centred_names_over_cells_that_are_flush_left(tmp_path):
    file = FPDF()
    file.set_font("helvetica", size=11)
    file.add_page()
    file.write_html("<table><tr><th>Ship</th><th>Crew</th></tr><tr><td>Alda</td><td>14</td></tr></table>")
    file.output(tmp_path / "a.pdf")
    assert sentences(tmp_path / "a.pdf") == ["Ship: Alda; Crew: 14."]


def test_merged_cells(tmp_path):
    file = FPDF()
    file.set_font("helvetica", size=11)
    file.add_page()
    with file.table(num_heading_rows=2) as grid:
        top = grid.row()
        top.cell("Zoo", rowspan=2)
        top.cell("Animals", colspan=2)
        grid.row(["Lions", "Penguins"])
        grid.row(["Marlin", "6", "48"])
    file.output(tmp_path / "a.pdf")
    assert sentences(tmp_path / "a.pdf") == ["Zoo: Marlin; Animals, Lions: 6; Animals, Penguins: 48."]


def test_headings_and_lists(pdf):
    drawn = (
        text(60, 780, "The Kestrel express", 20)
        + text(60, 740, "Stops", 14)
        + lines(60, 715, "The train no longer stops at:", "• Ambry, which lost its station in the great flood of")
        + text(67, 686.4, "1950")
        + text(80, 672, "– Ambry North")
        + text(60, 657.7, "• Eskby")
        + text(60, 620, "Fares", font="B")
        + lines(60, 600, "1. Children ride free.", "2. Dogs pay half.")
    )
    blocks = read_document(pdf(drawn)).blocks
    assert [(block.text, block.kind, block.level) for block in blocks] == [
        ("The Kestrel express", "heading", 1),
        ("Stops", "heading", 2),
        ("The train no longer stops at:", "prose", 0),
        ("Ambry, which lost its station in the great flood of 1950", "item", 1),
        ("Ambry North", "item", 2),
        ("Eskby", "item", 1),
        ("Fares", "heading", 3),
        ("Children ride free.", "item", 1),
        ("Dogs pay half.", "item", 1),
    ]
    assert blocks[5].lead_in == "The train no longer stops at:"


def test_what_is_typed_into_a_form_is_read(pdf):
    field = "/Subtype /Widget /FT /Tx /T (a) /V (Nora Pike.) /DA (/Helv 11 Tf 0 g) /F 4 /Rect [139 695 250 713]"
    path = pdf(text(60, 700, "The architect is"), entries=f"/Annots [<< {field} >>]")
    path.write_bytes(path.read_bytes().replace(b"/Type /Catalog", b"/AcroForm <<>>"))
    assert sentences(path) == ["The architect is Nora Pike."]


@pytest.mark.parametrize("seed", range(15))
def test_no_word_is_lost_wherever_it_stands(pdf, seed):
    draw = random.Random(seed)
    places = draw.sample([(x, y) for x in range(40, 540, 50) for y in range(300, 600, 14)], draw.randint(1, 120))
    words = [f"{draw.choice('wW')}{number}x" for number in range(len(places))]
    drawn = "".join(text(x, y, word, draw.choice([11, 11, 9])) for (x, y), word in zip(places, words, strict=True))
    blocks = read_document(pdf(drawn)).blocks
    # The name of a column that has no values is in `cells` only.
    assert set(re.findall(r"[wW]\d+x", " ".join(f"{block.text} {block.cells}" for block in blocks))) == set(words)


def test_a_report_that_chromium_printed():
    """Made from the page beside it by `chromium --headless --no-pdf-header-footer --print-to-pdf`."""
    read = sentences(CASES / "printed/report.pdf")
    assert read[:5] == [
        "The port of Velm",
        "The choir has 46 singers, holds 10^6 litres of H2O and covers 40 m².",
        "The fee is 95 euros.",
        "Cats are welcome.",
        "The office is efficient.",
    ]
    assert {
        "Ambry, which lost its station in the great flood that came in the year 1950",
        "After a long search for a suitable site, the Averne observatory was finally opened in 1931 by the astronomer "
        "Lio Brandt.",
        "The main telescope of the observatory was made in Switzerland and is still used by students of the University "
        "of Velm.",
        "Table 1: Zoos: Zoo: Norwood; Animals, Lions: 11; Animals, Penguins: 73.",
        "Ship: Berit; Fate: Sunk; Crew: 22.",
        "Role: Builder; Holder: Oskar Lund; Town: Orsk.",
        "Zoo: Marlin; Mammals, Lions: 6; Mammals, Bears: 48; Birds, Owls: 1; Birds, Emus: 2.",
        "Bridge facts: Architect: Nora Pike.",
        "Ships of the line: Ship: I1; Built: 1969.",
    } - set(read) == set()


def test_right_to_left_text_is_in_the_order_of_reading_beside_a_table():
    paragraphs = re.findall(r"<p[^>]*>([^<\n]+)", (CASES / "printed/arabic.html").read_text(encoding="utf-8"))
    read = " ".join(sentences(CASES / "printed/arabic.pdf"))
    rows = "الميناء: فيلم; العمق: 12 متر. الميناء: أورسك; العمق: 9 متر."
    assert read == unicodedata.normalize("NFC", " ".join([paragraphs[0], rows, *paragraphs[1:]]))
