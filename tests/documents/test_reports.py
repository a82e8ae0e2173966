"""Small files that were once misread."""

import pytest
from document_files import sentences_of
from support import CASES

STOPS = "The Kestrel express {} at these stations: {}."
READ = {
    "excel-dates/shops.xlsx": [
        "Shop: Jessop Bakery; Opened: 4 March 2018.",
        "Shop: Kilner Books; Opened: 23 November 2021.",
    ],
    "excel-percent/election.xlsx": ["Town: Harnby; Turnout: 64%.", "Town: Isket; Turnout: 37%."],
    "html-hidden/theatre.html": ["The Osmer Theatre has 420 seats.", "The Osmer Theatre was built in 1911."],
    "html-struck-style/museum.html": ["The Ravel Museum shows old maps."],
    "list-lead-in/stops.md": [STOPS.format("stops", name) for name in ("Ambry", "Belcourt", "Carrow")]
    + [STOPS.format("no longer stops", name) for name in ("Denholt", "Eskby", "Farrin")],
    "superscript/choir.html": [
        "The number of singers in the Ketter choir is 46.",
        "Ketter choir: 1. Counted in March.",
    ],
    "table-no-header/tunnel.docx": ["Architect: Nora Pike.", "Builder: Oskar Lund.", "Owner: Velden County."],
    "two-header-rows/zoos.html": [
        "Zoo: Marlin Zoo; Animals, Lions: 6; Animals, Penguins: 48.",
        "Zoo: Norwood Zoo; Animals, Lions: 11; Animals, Penguins: 73.",
    ],
    "word-control-in-table/schools.docx": [
        "School: Ashgill School; Teachers: 14; Pupils: 260.",
        "School: Brenmoor School; Teachers: 31; Pupils: 540.",
        "School: Colwick School; Teachers: 9; Pupils: 170.",
    ],
    "word-hidden/grant.docx": ["The Solby grant is open to painters."],
    "word-late-row/farms.docx": [
        "No.: 1; Farm: Elder Farm; Cows: 40; Sheep: 210.",
        "Farm: Harrow Farm; Cows: 65; Sheep: 380.",
    ],
    "word-struck/rules.docx": ["The yearly fee of the Fenwick tennis club is 95 euros."],
    "word-text-box/library.docx": [
        "250 readers visit the Tarnby library each day.",
        "Key figures",
        "Staff: 14",
        "Branches: 3",
        "The Tarnby library is closed on Mondays.",
    ],
}


@pytest.mark.parametrize("name", READ)
def test_it_is_read_as_a_person_sees_it(name):
    assert sentences_of(CASES / "reports" / name) == READ[name]
