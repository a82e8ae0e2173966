"""HTML, Markdown and plain text."""

import gzip
import random

import pytest
from document_files import pages_of, sentences_of

from claimlab.documents.blocks import Unreadable
from claimlab.documents.markup import html_blocks
from claimlab.documents.reading import read_document


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("style", "unseen"),
    [
        ("", "<del>80</del>"),
        ("", "<s><b>80</b></s>"),
        ("", "<span hidden>80</span>"),
        ("", "<span style='VISIBILITY : hidden'>80</span>"),
        ("", "<span style='font-size:0'>80</span>"),
        ("", "<span style='opacity:0'>80</span>"),
        ("", "<span style='color:#fff'>80</span>"),
        ("", "<span style='position:absolute;left:-9999px'>80</span>"),
        ("", "<span style='text-decoration-line: underline line-through'>80</span>"),
        (".old {text-decoration: line-through red}", "<span class='a old'>80</span>"),
        ("p > i, u:hover {display: none}", "<i>80</i>"),
        ("#a {display: none} .b {display: inline}", "<span id=a class=b>80</span>"),
        (".a {display: none !important}", "<span class=a style='display: inline'>80</span>"),
        ("@media screen and (min-width: 600px) {i {display: none}}", "<i>80</i>"),
        (".sr {position: absolute; clip: rect(0, 0, 0, 0)}", "<span class=sr>80</span>"),
    ],
)
def test_struck_and_hidden_text_is_left_out(saved, style, unseen):
    page = saved("a.html", f"<style>{style}</style><p>The fee is {unseen}95 euros.")
    assert sentences_of(page) == ["The fee is 95 euros."]


@pytest.mark.parametrize(
    "page",
    [
        "<style>@media print {p {display: none}} @media (max-width: 600px) {p {display: none}}</style><p>{}",
        "<style>p {display: none} .on {display: block} p::before {display: none}</style><p class=on>{}",
        "<style>body {display: none} p {opacity: 0; transition: 1s}</style><p>{}",
        "<div style='visibility: hidden'>No. <p style='visibility: visible'>{}",
        "<div style='font-size: 0'><p style='font-size: 12px'>{}",
        "<div style='background: navy'><p style='color: white'>{}",
        "<details><p>{}</details>",
        "<button aria-controls=a></button><div id=a hidden>{}</div>",
        "<style>.faq-answer {display: none}</style><div class=faq-answer>{}</div>",
        "<aside>{}</aside><nav>Home</nav>",
        "<div class='page has-sidebar comments-open'>{}</div><div class=sidebar>Buy now.</div>",
        "<nav><main>{}</main>",
        "<p>{}</p><footer>Old.</footer><aside>Ad.</aside><ol class=comment-list><li>Wrong.</ol><div id=comments>No.",
        "<ul><li><a href=#a>Contents</a></ul><p id=a>{}<a class=headerlink href=#a>¶</a><button>Share</button>",
        "<table><tr><td><a href=x></a><td><p>{}</table>",
        "<a href=#a>Skip</a><h2>Contents</h2><dl><dt><span><a href=#a>Dogs</a></span></dl><p id=a>{}",
        "<p>{}<section><h2>3 Comments</h2><p>No.</section><div class=siteFooter>Old.</div><p role=dialog>Cookies.",
        "<font>" * 3000 + "{}",
    ],
)
def test_the_pages_own_text_is_read_and_nothing_else(saved, page):
    assert sentences_of(saved("a.html", page.replace("{}", "Dogs are allowed."))) == ["Dogs are allowed."]


def test_xhtml_may_close_any_tag_at_once(saved):
    assert sentences_of(saved("a.xhtml", '<html><head><script src="a.js"/></head><p>Yes.</p></html>')) == ["Yes."]


def test_a_style_sheet_beside_the_page_is_obeyed(saved):
    saved("site.css", ".gone {display: none}")
    assert sentences_of(saved("a.html", "<link rel=stylesheet href='site.css?v=2'><p class=gone>No.<p>Yes.")) == [
        "Yes."
    ]
    assert sentences_of(saved("b.html", "<link rel=stylesheet href=lost.css><p class=d-none>No.<p>Yes.")) == ["Yes."]


@pytest.mark.parametrize(
    ("page", "read"),
    [
        ("It has 46<a href=#n><sup>2</sup></a> oars, 9<a href=#m>[3]</a> men.", ["It has 46 oars, 9 men."]),
        ("It has 10<sup><a href=n.html>2</a></sup> oars. See <a href=#s>3</a>.", ["It has 10 oars.", "See 3."]),
        ("<style>i {vertical-align: super}</style>It has 46<i>1</i> oars.", ["It has 46 oars."]),
        ("10<sup>6</sup> l of H<sub>2</sub>O on 4 m<sup>2</sup>.", ["10^6 l of H2O on 4 m²."]),
        ("<math><msup><mn>10</mn><mn>6</mn></msup><annotation>x</annotation></math> cells.", ["10^6 cells."]),
        ("It is false that Mayor<br>Ann Lee resigned.", ["It is false that Mayor Ann Lee resigned."]),
        ("<b>Hours</b><br>Pools open at nine.<p>Ann Lee<br>Velm", ["Hours", "Pools open at nine.", "Ann Lee", "Velm"]),
        (
            "<p>It is false that<p>Ann Lee resigned.<p>It is 8\u03360\u033695.",
            ["It is false that Ann Lee resigned.", "It is 95."],
        ),
        ("<p>It skips the stops below.<ol><li><p>Ambry</ol>", ["It skips the stops below. Ambry."]),
        ("Not sold:<br>• Tea<br>• Milk", ["Not sold: Tea.", "Not sold: Milk."]),
        ("<details><summary>Are dogs allowed?</summary>No.</details>", ["Are dogs allowed? No."]),
        ("<p>This is false:<blockquote>Ek resigned.</blockquote>", ["This is false: Ek resigned."]),
        (
            "<p>It is small. It lacks:<ul><li>Fruit<ul><li>figs,</ul><li>Drinks:<ol><li>tea</ol></ul>",
            ["It is small.", "It lacks: Fruit.", "It lacks: Fruit: figs.", "It lacks: Drinks: tea."],
        ),
        (
            "<dl><dt>Mayor<dd>Ek<dt>Closed on<dd>Monday<dd>Friday</dl>",
            ["Mayor: Ek.", "Closed on.", "Closed on: Monday.", "Closed on: Friday."],
        ),
        (
            "<table><tr><th>Plan<th>Was<th>Fee<tr><td>Pro<td style='text-decoration: line-through'>8<td>9</table>",
            ["Plan: Pro; Fee: 9."],
        ),
        (
            "<table><tr><th>Land<th>Port<tfoot><tr><td>All<td>2<tbody><tr><th rowspan=9>Oz<td>A<tr><td>B</table>",
            ["Land: Oz; Port: A.", "Land: Oz; Port: B.", "Land: All; Port: 2."],
        ),
        ("<p>It has 7<sup>3</sup> wards and 28<sup>1</sup> beds.", ["It has 7 wards and 28 beds."]),
        ("<p style='font-family:Symbol'>The fee is 5.", ["The fee is 5."]),
        ("<div role=grid><div role=columnheader>Fees</div><div role=gridcell>None</div></div>", ["Fees", "None"]),
        ("<p>It has 7<sup>3</sup> states on 4 m<sup>2</sup>.", ["It has 7^3 states on 4 m²."]),
        (
            "<p>It is 50 <span style='font-family:Symbol'>m</span>g or <font face=symbol>-2</font>.",
            ["It is 50 μg or −2."],
        ),
        (
            "<style>i {padding: 0 4px} u {display: inline-block} b {margin-right: 2px}</style>"
            "<p>Rated <i>4</i>120 times.<p>Size<u>12</u>.<p><b>T</b>he 2<span style='padding: 1px 0'>0</span> men.",
            ["Rated 4 120 times.", "Size 12.", "The 20 men."],
        ),
        (
            "<p>Do not keep:<p style='mso-list:l0 level1 lfo1'><span style='mso-list:Ignore'>§ </span>Hens"
            "<p style='mso-list:l0 level2 lfo1'><span style='mso-list:Ignore'>o </span>cocks",
            ["Do not keep: Hens.", "Do not keep: Hens: cocks."],
        ),
        (
            "<p>It is 35.<div class=msocomtxt>It is 50.</div><div><p><a href=#cmnt_ref1>[a]</a>It is 60.</div>",
            ["It is 35."],
        ),
        (
            "<table><tr><th>Has<th>A<th>B<th>C<tr><td>Timer<td><i class='fa fa-times'></i>"
            "<td><p><svg aria-label=Yes></svg><td><img alt=No></table>",
            ["Has: Timer; A: ✗; B: Yes; C: No."],
        ),
        (
            "<div role=table><div role=row><span role=columnheader>Day</span><span role=columnheader>Km</span></div>"
            "<div role=row><span role=cell>Monday</span><span role=cell>40</span></div></div>",
            ["Day: Monday; Km: 40."],
        ),
        ("<table><caption>Velm</caption><tr><th>Mayor<td>Ek</table>", ["Velm: Mayor: Ek."]),
        ("<figure><table><tr><th>Mayor<td>Ek</table><figcaption>Velm</figcaption></figure>", ["Velm: Mayor: Ek."]),
        ("<p>No longer sold:<table><tr><th>Tea<td>$2</table>", ["No longer sold: Tea: $2."]),
        (
            "<table><tr><th>Fee<td>$2</table><p>Table 1. Tea<table><tr><th>Fee<td>$3</table><p>Table 2. Milk",
            ["Table 1. Tea: Fee: $2.", "Table 1. Tea", "Table 2. Milk: Fee: $3.", "Table 2. Milk"],
        ),
    ],
)
def test_html(saved, page, read):
    assert sentences_of(saved("a.html", f"<!doctype html>{page}")) == read


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("It has 46[^1] oars.[^1]\n\n[^1]: Estimated", ["It has 46 oars.", "Estimated"]),
        (
            "Set the <title> tag.\n\nUse <script> or `</script>`.",
            ["Set the <title> tag.", "Use <script> or </script>."],
        ),
        ("It costs ~~80~~95.<!-- 70 -->\n\n<div hidden>No.</div>", ["It costs 95."]),
        ("Run it.\n\n```\n# a <b> ~~c~~\n- d\n```", ["Run it.", "# a <b> ~~c~~", "- d"]),
        (
            "The choir numbers\n46 singers.\n\nRome is old\nLima is big",
            ["The choir numbers 46 singers.", "Rome is old", "Lima is big"],
        ),
        ("| | |\n|-|-|\n| Mayor | Ek |\n| Land | Oz |", ["Mayor: Ek.", "Land: Oz."]),
        ("# Notes\n## 4.1\n### Added\n- Dark mode\n## 4.2\n- Sync", ["4.1: Added: Dark mode.", "4.2: Sync."]),
        ("**4.1**\n\nNew:\n- Sync\n\n**4.2**\n- Fax", ["4.1", "4.1: New: Sync.", "4.2", "4.2: Fax."]),
        ("> [!NOTE]\n> It is hot.", ["Note: It is hot."]),
        ("---\r\ntags: a\r\n---\r\nIt has 46¹ oars.", ["It has 46 oars."]),
    ],
)
def test_markdown(saved, text, read):
    assert sentences_of(saved("a.md", text)) == read


def test_a_typed_list_in_plain_text(saved):
    text = "It rained.\r\n\r\nTrains do not stop at:\r\n- Ambry\n  * north\n    side\n- Eskby\nThey are 46¹ m long."
    stops = [f"Trains do not stop at: {name}." for name in ("Ambry", "Ambry: north side", "Eskby")]
    assert sentences_of(saved("a.txt", text)) == ["It rained.", *stops, "They are 46 m long."]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("COVID-\n19 is well-\nknown infor-\n  mation.", ["COVID-19 is well-known information."]),
        ("Town\tMayor\tVotes\r\nAsh\tMoss, Ida\t400\r\n", ["Town: Ash; Mayor: Moss, Ida; Votes: 400."]),
        ("\t\tIt rained.\n\t\tIt snowed.", ["It rained.", "It snowed."]),
    ],
)
def test_plain_text(saved, text, read):
    assert sentences_of(saved("a.txt", text)) == read


def test_an_item_keeps_its_own_words_and_names_its_lead_in(saved):
    blocks = read_document(saved("a.md", "It rained. Closed on:\n- Monday\n  - early")).blocks
    assert [(one.text, one.kind, one.level, one.lead_in) for one in blocks[1:]] == [
        ("Monday", "item", 1, "Closed on:"),
        ("early", "item", 2, "Closed on:"),
    ]


def test_a_title_keeps_the_headings_between(saved):
    assert pages_of(saved("a.md", "# Notes\n## 4.1\n### Fixes\nIt works."))[0].title == "Notes, 4.1, Fixes"


@pytest.mark.parametrize(
    ("head", "text", "written", "given"),
    [
        ("<meta charset=iso-8859-1>", "It costs €5.", "cp1252", None),
        ("<meta charset=gb2312>", "朱镕基来了。", "gbk", None),
        ("", "Zoë paid €5.", "utf-8", None),
        ("", "Zoë paid €5.", "utf-16", None),
        ("<meta charset=utf-8>", "Порт открыт.", "cp866", "cp866"),
    ],
)
def test_charsets_are_read_as_browsers_read_them(saved, head, text, written, given):
    content = f"{head}<p>{text}".encode(written)
    for page in (saved("a.html", content), saved("a.html.gz", gzip.compress(content))):
        assert sentences_of(page, encoding=given) == [text]


def test_what_is_not_text_is_named(saved):
    page = saved("a.html", "<p>Hi.<img src=a><svg></svg><img src=b width=16><iframe src=c></iframe>")
    assert read_document(page).remarks == ["Not read: 2 pictures, 1 embedded object."]


@pytest.mark.parametrize("kind", ["html", "md", "txt", "csv", "docx", "xlsx", "xls", "ods", "odt"])
def test_random_bytes_are_refused(saved, kind):
    with pytest.raises(Unreadable, match="data that is not text|though it is named like one"):
        read_document(saved(f"a.{kind}", random.Random(0).randbytes(400)))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.docx", b"PK\x03\x04cut", "it is damaged. Open it and save it again.$"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "it needs a password"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "it needs a password"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "before 2007"),
        ("a.docx", b"", "it is empty"),
        ("a.html", b"<table><tr><td>" * 201, "nested past the limit"),
        ("a.html", b"%PDF-1.4", "it is a PDF"),
        ("a.txt", b"One.\nZo\xeb", "line 2 is not UTF-8"),
    ],
)
def test_a_refusal_gives_the_true_cause(saved, name, content, cause):
    with pytest.raises(Unreadable, match=cause):
        read_document(saved(name, content))


@pytest.mark.parametrize("seed", range(30))
def test_no_visible_word_of_a_page_is_lost(seed):
    draw, words = random.Random(seed), [f"w{number}x" for number in range(60)]
    tags = "p div li ul b br h2 blockquote span table tr td th caption dl dt dd figure figcaption pre".split()  # noqa: SIM905
    page = "".join(f"<{draw.choice(['', '', '/'])}{draw.choice(tags)}>{word} " for word in words)
    text = str([(block.text, block.cells) for block in html_blocks(page)])
    assert [word for word in words if word not in text] == []
