"""Excel and OpenDocument workbooks, and CSV."""

import zipfile
from datetime import datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter
from document_files import pages_of, sentences_of
from support import CASES

from claimlab.documents.blocks import Unreadable
from claimlab.documents.reading import read_document

DAY = datetime(2018, 3, 4)
DISPLAYED = [
    (0.645, "0.0%", "64.5%"),
    (0.1 + 0.2, "General", "0.3"),
    (123456789012345, "General", "123456789012345"),
    (1234.5, "[$€-407]#,##0.00", "€1,234.50"),
    (12, '0 "km"', "12 km"),
    (-12, '0 "km";(0 "km")', "-12 km"),
    (2_500_000, '0.0,,"m"', "2.5m"),
    (-1234, "#,##0;(#,##0)", "-1,234"),
    (-12, '_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)', "-$12.00"),
    (-5, "0;[Red]0", "-5"),
    (-5, '0 "gain";0 "loss"', "5 loss"),
    (501, "00000", "00501"),
    (True, "General", "TRUE"),
    (DAY, "dd/mm/yy", "4 March 2018"),
    (DAY, 14, "4 March 2018"),
    (DAY, "mmm-yy", "March 2018"),
    (DAY, "d-mmm", "4 March"),
    (DAY, "yyyy", "2018"),
    (DAY, "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "Sunday, 4 March 2018"),
    (DAY.replace(hour=14, minute=5), "m/d/yy h:mm AM/PM", "4 March 2018 2:05 PM"),
    (time(9, 30), "hh:mm", "09:30"),
    (timedelta(hours=36), "[h]:mm", "36:00"),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ports.xlsx"


@pytest.mark.parametrize("date_1904", [False, True])
def test_cells_are_read_as_displayed(path, date_1904):
    with xlsxwriter.Workbook(path, {"date_1904": date_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Name", "Value"], book.add_format({"bold": True}))
        for number, (value, code, _) in enumerate(DISPLAYED, 1):
            sheet.write_row(number, 0, ["x", value], book.add_format({"num_format": code}))
    assert [row.cells[1][1] for row in read_document(path).blocks] == [shown for _, _, shown in DISPLAYED]


def test_what_is_struck_or_hidden_is_left_out(path):
    with xlsxwriter.Workbook(path) as book:
        struck, high = book.add_format({"font_strikeout": True}), book.add_format({"font_script": 1})
        sheet = book.add_worksheet()
        for number, row in enumerate([["Port", "Key", "Fee"], ["Velm", 1], ["Gone", 2, 3], ["Orsk", 4], ["Eke", 5]]):
            sheet.write_row(number, 0, row)
        sheet.set_column(1, 1, None, None, {"hidden": True})
        sheet.set_row(2, None, None, {"hidden": True})
        sheet.write_rich_string(1, 2, struck, "80", "95")
        sheet.write_rich_string(3, 2, "46", high, "1")
        sheet.write(4, 2, 70, struck)
        sheet.write_row(5, 0, ["Old", 6, 7], struck)
        sheet.write_row(6, 0, ["Blank", 6, 7], book.add_format({"num_format": ";;;"}))
        sheet.write_row(7, 0, ["Pale", 6, 7], book.add_format({"font_color": "white"}))
        draft = book.add_worksheet("Draft")
        draft.write(0, 0, "It is secret.")
        draft.hide()
    assert sentences_of(path) == ["Port: Velm; Fee: 95.", "Port: Orsk; Fee: 46.", "Port: Eke."]


def test_merged_cells_and_sheets(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("2019")
        for area, text in [
            ("B1:E1", "Fleet"),
            ("B3:B4", "Land"),
            ("C3:C4", "Port"),
            ("D3:E3", "Boats"),
            ("B5:B6", "Oz"),
        ]:
            sheet.merge_range(area, text)
        for start, row in [("D4", ["Old", "New"]), ("C5", ["Velm", 1, 2]), ("C6", ["Orsk", 3, 4])]:
            sheet.write_row(start, row)
        book.add_worksheet("Notes").write("XFD1048576", "It rained.")
    rows = [
        f"Fleet: Land: Oz; Port: {port}; Boats, Old: {old}; Boats, New: {old + 1}."
        for port, old in [("Velm", 1), ("Orsk", 3)]
    ]
    assert [(page.title, [text for _, text in page.sentences]) for page in pages_of(path)] == [
        ("ports, 2019", rows),
        ("ports, Notes", ["It rained."]),
    ]
    assert sentences_of(path, without_sheets=["2019"]) == ["It rained."]


VELM, ELDER = "Port: Velm; Boats: 5.", "Farm: Elder; Cows: 6."


@pytest.mark.parametrize(
    ("lines", "read"),
    [
        ("Port,Boats//Velm,5//Orsk,7/Eke,8", [VELM, "Port: Orsk; Boats: 7.", "Port: Eke; Boats: 8."]),
        ("Port,Boats/Velm,5//Farm,Cows/Elder,6", [VELM, ELDER]),
        ("Port,Boats,,Farm,Cows/Velm,5,,Elder,6", [VELM, ELDER]),
        ("Port,,Boats,,Cranes/Velm,,5,,2", ["Port: Velm; Boats: 5; Cranes: 2."]),
        (
            "2023//Port,Boats/Velm,5//2024/Port,Boats/Velm,5//It rained.",
            [f"2023: {VELM}", f"2024: {VELM}", "It rained."],
        ),
        ("Made by,Ek//Port,Boats/Velm,5", ["Made by: Ek.", VELM]),
        ("Made by,Ek/For,Bo/Port,Boats,Oars/Velm,5,2", ["Made by: Ek.", "For: Bo.", "Port: Velm; Boats: 5; Oars: 2."]),
        ("Port,Boats,Note/,,none yet/Velm,5,old", ["Note: none yet.", "Port: Velm; Boats: 5; Note: old."]),
        ("Name,Lines,Opened/Velm,3,1950", ["Name: Velm; Lines: 3; Opened: 1950."]),
        (
            "Ship,Skipper/Berit,Nora Pike/Dagny,Bo Ek",
            ["Ship: Berit; Skipper: Nora Pike.", "Ship: Dagny; Skipper: Bo Ek."],
        ),
        ("It rained./It stopped.", ["It rained.", "It stopped."]),
    ],
)
def test_the_tables_on_a_sheet_are_told_apart(tmp_path, lines, read):
    (tmp_path / "a.csv").write_text(lines.replace("/", "\n"))
    assert sentences_of(tmp_path / "a.csv") == read


def test_formulas_without_a_result_and_charts_are_named(path):
    def write(*result):
        with xlsxwriter.Workbook(path) as book:
            sheet, chart = book.add_worksheet(), book.add_chart({"type": "pie"})
            sheet.write_row(0, 0, ["Port", "Boats", "Oars"])
            sheet.write_row(1, 0, ["Velm", 5])
            sheet.write_formula("C2", "=B2*2", None, *result)
            chart.add_series({"values": "=Sheet1!B2:B2"})
            sheet.insert_chart("E1", chart)

    write(10)
    assert (sentences_of(path), read_document(path).remarks) == (
        ["Port: Velm; Boats: 5; Oars: 10."],
        ["Not read: 1 chart."],
    )
    write()
    assert sentences_of(path) == [VELM] and "on the sheet Sheet1 (C2)" in read_document(path).remarks[1]
    openpyxl.load_workbook(path).save(path)
    assert sentences_of(path) == [VELM] and "on the sheet Sheet1 (C2)" in read_document(path).remarks[-1]


def test_a_link_to_a_missing_drawing_does_no_harm(path, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "whole.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "It rained.")
        sheet.insert_textbox("C3", "")
    with zipfile.ZipFile(tmp_path / "whole.xlsx") as whole, zipfile.ZipFile(path, "w") as cut:
        for name in (name for name in whole.namelist() if "drawings/" not in name):
            cut.writestr(name, whole.read(name))
    assert sentences_of(path) == ["It rained."]


def test_a_vast_merged_area_is_refused(path):
    book = openpyxl.Workbook()
    book.active.merged_cells.add("A1:XFD1048576")
    book.save(path)
    with pytest.raises(Unreadable, match="past the limit of 5,000,000 cells"):
        read_document(path)


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_workbook_gives_the_same_rows_in_each_format(kind):
    """It has a hidden row, column and sheet, and a struck 80 before a 95 with a footnote mark."""
    shown = "Share: 64%; Opened: 4 March 2018; Gain: -1,234 kr; Trip: 36:00"
    rows = [f"Fleet: Port: Velm; {shown}; Fee: 95.", f"Fleet: Port: Orsk; {shown}."]
    assert sentences_of(CASES / f"workbooks/ports.{kind}") == rows
