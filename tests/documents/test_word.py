"""Word and OpenDocument text."""

import zipfile

import docx
import pytest
from document_files import pages_of, sentences_of, write_opendocument
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from claimlab.documents.reading import read_document


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, properties=""):
    content = "".join(one if one.startswith("<") else run(one) for one in runs)
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{text if text.startswith('<') else paragraph(text)}</w:tc>"


def row(*cells, properties=""):
    content = "".join(one if one.startswith("<") else cell(one) for one in cells)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{content}</w:tr>"


def table(*rows, properties=""):
    return f"<w:tbl><w:tblPr>{properties}</w:tblPr>{''.join(rows)}</w:tbl>"


@pytest.fixture
def word(tmp_path):
    def write(*parts, note=""):
        document = docx.Document()
        document.styles.add_style("Gone", WD_STYLE_TYPE.CHARACTER).font.strike = True
        document.styles.add_style("Heir", WD_STYLE_TYPE.CHARACTER).base_style = document.styles["Gone"]
        document.styles.add_style("Secret", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
        document.element.body[:0] = parse_xml(f"<w:body {nsdecls('w', 'm')}>{''.join(parts)}</w:body>")[:]
        notes = f'<w:footnotes {nsdecls("w")}><w:footnote w:id="2">{paragraph(note)}</w:footnote></w:footnotes>'
        part = Part(PackURI("/word/footnotes.xml"), "application/xml", notes.encode(), document.part.package)
        document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
        document.save(tmp_path / "a.docx")
        return tmp_path / "a.docx"

    return write


def test_struck_hidden_and_deleted_text_is_left_out(word):
    unseen = [run("80", one) for one in ("<w:dstrike/>", '<w:rStyle w:val="Heir"/>', '<w:color w:val="FFFFFF"/>')]
    unseen += [f"<w:{tag}>{run('80')}</w:{tag}>" for tag in ("del", "moveFrom")]
    unseen += [f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Click')}</w:sdtContent></w:sdt>"]
    unseen += ["<w:r><w:instrText>PAGE</w:instrText></w:r>"]
    shown = run("95.", '<w:rStyle w:val="Gone"/><w:strike w:val="0"/>')
    path = word(
        *(paragraph("It is ", one, f"<w:ins>{shown}</w:ins>") for one in unseen),
        paragraph("It is 80.", properties='<w:pStyle w:val="Secret"/>'),
        paragraph("It is ", properties="<w:rPr><w:del/></w:rPr>"),
        paragraph("95."),
    )
    assert sentences_of(path) == ["It is 95."] * 8


def test_marks_symbols_equations_and_footnotes(word):
    high = '<w:vertAlign w:val="superscript"/>'
    minus, micro = (f'<w:r><w:sym w:font="Symbol" w:char="{code}"/></w:r>' for code in ("F02D", "F06D"))
    power = "<m:sSup><m:e><m:r><m:t>c</m:t></m:r></m:e><m:sup><m:r><m:t>2</m:t></m:r></m:sup></m:sSup>"
    half = f"<m:f><m:num>{power}</m:num><m:den><m:r><m:t>4</m:t></m:r></m:den></m:f>"
    path = word(
        paragraph("It has 46", run("1", high), " oars and 10", run("1", high), run("2", high), " cells."),
        paragraph("At ", minus, "5 it is 3 ", micro, "m or 3 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g."),
        paragraph("It has 85", '<w:r><w:footnoteReference w:id="2"/></w:r>', " beds."),
        paragraph("It is", f"<m:oMath>{half}</m:oMath>", " for COVID", "<w:r><w:noBreakHyphen/></w:r>", "19."),
        paragraph("It was opened by Queen", '<w:r><w:br w:type="page"/></w:r>', "Anne."),
        note="Counted in March.",
    )
    assert sentences_of(path) == [
        "It has 46 oars and 10^12 cells.",
        "At −5 it is 3 μm or 3 μg.",
        "It has 85 beds.",
        "It is (c^2)/4 for COVID-19.",
        "It was opened by Queen Anne.",
        "Counted in March.",
    ]


def test_a_drop_down_field_shows_its_choice(word):
    choices = '<w:result w:val="1"/><w:listEntry w:val="A"/><w:listEntry w:val="B"/>'
    field = f"<w:r><w:fldChar><w:ffData><w:ddList>{choices}</w:ddList></w:ffData></w:fldChar></w:r>"
    assert sentences_of(word(paragraph("Blood group: ", field))) == ["Blood group: B"]


def test_tables(word):
    top, merged, wide = "<w:tblHeader/>", '<w:vMerge w:val="restart"/>', '<w:gridSpan w:val="2"/>'
    dark = '<w:shd w:fill="003366"/>'
    path = word(
        paragraph("Table 1: Cats", properties='<w:pStyle w:val="Caption"/>'),
        table(
            row(cell("Zoo", merged), cell("Lions", wide), properties=top),
            row(cell("", "<w:vMerge/>"), "Old", "Young", properties=top),
            row(cell("Velm", merged), "1", "2"),
            row(cell("", "<w:vMerge/>"), "3", "4"),
            row("Gone", "5", "6", properties="<w:del/>"),
        ),
        paragraph("It rained."),
        table(row(cell("Boat", dark), cell("Skipper", dark)), row("Berit", "Ek")),
        paragraph(""),
        table(
            row("Dog", "Keeper"),
            row("Rex", "Bo"),
            properties='<w:tblStyle w:val="LightList"/><w:tblLook w:val="04A0"/>',
        ),
        table(row(cell(paragraph("It is boxed. It is long.")))),
    )
    assert sentences_of(path) == [
        "Table 1: Cats",
        "Table 1: Cats: Zoo: Velm; Lions, Old: 1; Lions, Young: 2.",
        "Table 1: Cats: Zoo: Velm; Lions, Old: 3; Lions, Young: 4.",
        "It rained.",
        "Boat: Berit; Skipper: Ek.",
        "Dog: Rex; Keeper: Bo.",
        "It is boxed.",
        "It is long.",
    ]


def test_headings_lists_and_pictures(tmp_path):
    document = docx.Document()
    document.styles.add_style("Own", WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Heading 1"]
    for text, style in [("Notes", "Title"), ("4.1", "Own"), ("Gone:", None), ("Fax", "List Bullet")]:
        document.add_paragraph(text, style)
    document.add_paragraph("on Linux", "List Bullet 2")
    Image.new("L", (9, 9)).save(tmp_path / "a.png")
    document.add_picture(str(tmp_path / "a.png"))
    document.save(path := tmp_path / "a.docx")
    [page] = pages_of(path)
    assert (page.title, page.sentences) == ("Notes, 4.1", [(0, "4.1: Gone: Fax."), (1, "4.1: Gone: Fax: on Linux.")])
    assert read_document(path).remarks == ["Not read: 1 picture."]


def test_an_entity_cannot_pull_in_another_file(word, tmp_path):
    (tmp_path / "secret").write_text("hush")
    with zipfile.ZipFile(word(paragraph("It is X."))) as old, zipfile.ZipFile(tmp_path / "b.docx", "w") as new:
        entity = f'?><!DOCTYPE d [<!ENTITY x SYSTEM "{tmp_path}/secret">]>'.encode()
        for name in old.namelist():
            content = old.read(name)
            is_main = name == "word/document.xml"
            new.writestr(name, content.replace(b"?>", entity, 1).replace(b" X.", b" &x;") if is_main else content)
    assert sentences_of(tmp_path / "b.docx") == ["It is"]


def test_opendocument_text(tmp_path):
    styles = '<s:style s:name="x"><s:text-properties s:text-line-through-style="solid"/></s:style>'
    styles += '<s:style s:name="up"><s:text-properties s:text-position="super 58%"/></s:style>'
    cells = "".join(f"<b:table-cell><t:p>{text}</t:p></b:table-cell>" for text in ("Depth", "12 m"))
    body = f"""<o:text><t:h t:outline-level="1">Velm</t:h>
        <t:p>It has <t:span t:style-name="x">80</t:span>10<t:span t:style-name="up">6</t:span><t:note>
        <t:note-citation>1</t:note-citation><t:note-body><t:p>Or so.</t:p></t:note-body></t:note><t:s/>fish.</t:p>
        <t:p>It lacks:</t:p><t:list><t:list-item><t:p>cranes</t:p></t:list-item></t:list>
        <b:table><b:table-row>{cells}</b:table-row></b:table></o:text>"""
    write_opendocument(tmp_path / "a.odt", styles, body)
    assert sentences_of(tmp_path / "a.odt") == ["It has 10^6 fish.", "It lacks: cranes.", "Depth: 12 m.", "Or so."]
