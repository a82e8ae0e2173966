"""Real PDF, Word, HTML and Markdown files, as archives."""

import pytest
import xlsxwriter
from document_files import TABLE, write_docx, write_pdf

from claimlab import ClaimlabError
from claimlab.cache import Cache
from claimlab.evidence.archive import read_pages
from claimlab.evidence.index import Index

PROSE = ["The port opened in 1950.", "It has four cranes & a ferry to Zoë's isle."]
ROWS = ["Port: Velm; Depth: 12 m.", "Port: Orsk; Depth: 9 m."]


def sentences(archive):
    return [text for page in read_pages(archive) for _, text in page.sentences]


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs/old/2020").mkdir(parents=True)
    return tmp_path / "docs"


def test_every_kind_gives_the_same_sentences_and_rows_with_their_headers(docs):
    write_pdf(docs / "a.PDF", [" ".join(PROSE)], TABLE)
    write_docx(docs / "old/b.docx", [" ".join(PROSE)], TABLE)
    cells = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in TABLE)
    page = "<meta charset=windows-1252><nav>Home</nav><script>x = 1</script><p>The <b>port</b> opened\nin 1950. "
    (docs / "old/2020/c.html").write_text(
        f"{page}It has four cranes &amp; a ferry to Zoë's isle.<table>{cells}</table>", encoding="cp1252"
    )
    table = "| Port | Depth |\n|--|--|\n| Velm | 12 m |\n| Orsk | 9 m |"
    (docs / "d.md").write_text(
        f"---\ntags: a\n---\nThe **port** opened in [1950](x.html). {PROSE[1]}\n\n{table}", encoding="utf-8"
    )
    pages = list(read_pages(docs))
    assert [page.file for page in pages] == ["a.PDF", "d.md", "old/2020/c.html", "old/b.docx"]
    assert [[text for _, text in page.sentences] for page in pages] == [PROSE + ROWS] * 4


def test_a_spreadsheet_of_figures_is_read_by_rows(docs):
    (docs / "ports.csv").write_text("sep=;\nOur ports;\n\nPort;Depth\nVelm;12 m\nOrsk;9 m\n")
    with xlsxwriter.Workbook(docs / "ports.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(TABLE):
            sheet.write_row(number + 2, 1, row)
    assert sentences(docs) == [f"Our ports: {row}" for row in ROWS] + ROWS


def test_headings_title_their_sections(docs):
    (docs / "town.md").write_text(
        "Intro here.\n\n# Velm\n\n## Port\n\nOpened in 1950.\n\n## Ferry\n\nRuns daily.\n\n## Closed\n"
    )
    pages = [(page.id, page.title, page.sentences) for page in read_pages(docs)]
    assert pages == [
        ("town", "town", [(0, "Intro here.")]),
        ("town", "Velm, Port", [(1, "Opened in 1950.")]),
        ("town", "Velm, Ferry", [(2, "Runs daily.")]),
        ("town", "Velm, Closed", [(3, "Closed")]),
    ]


def test_unreadable_files_are_named_every_time_and_the_rest_are_indexed(docs, tmp_path, caplog):
    write_pdf(docs / "good.pdf", [PROSE[0], None])
    write_pdf(docs / "scan.pdf", [None])
    write_pdf(docs / "locked.pdf", PROSE, password="secret")
    (docs / "cut.pdf").write_bytes((docs / "good.pdf").read_bytes()[:200])
    (docs / "fake.docx").write_text("not a zip")
    (docs / "legacy.txt").write_text("Zoë", encoding="cp1252")
    (docs / "settings.json").write_text('{"theme": "dark"}')
    for _ in range(2):
        caplog.clear()
        assert Index.of(docs, Cache(tmp_path / "cache")).status.sentences == 1
        for said in (
            "Skipped scan.pdf: it has no text",
            "Skipped locked.pdf: it needs a password",
            "cut.pdf",
            "fake.docx",
            "legacy.txt",
            "settings.json",
            "good.pdf: 1 of its pages",
        ):
            assert said in caplog.text
    with pytest.raises(ClaimlabError, match="scan.pdf cannot be read"):
        list(read_pages(docs / "scan.pdf"))


def test_the_audit_names_skipped_files(docs, cli):
    write_pdf(docs / "good.pdf", PROSE)
    write_pdf(docs / "scan.pdf", [None])
    assert "Skipped scan.pdf" in cli("audit", f"evidence.archive={docs}").out
