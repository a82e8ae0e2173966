"""How verdicts are drawn, on the file that `claimlab check` writes. They are given here, so that no model decides."""

import random
import re
from dataclasses import replace
from html import unescape

import pytest
from playwright.sync_api import expect
from serving import counts, is_in_view, open_card, sentence

from claimlab import Model, Scorer, Span, Task, Verdict
from claimlab.checking.check import Check, Checker
from claimlab.documents.blocks import Block
from claimlab.documents.tables import table_blocks
from claimlab.evidence.sources import ReadSource
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, VERIFICATION_LABELS
from claimlab.reports.article import results_html, write_article
from claimlab.reports.source_words import source_words

MARKUP = 'The sign says <img src=x onerror="document.title=1"> in red.'
SOURCE = f"Ships came early. The port of Velm opened in 1950. Velm has a ferry. {MARKUP}"
FILLER = "\n\n".join(f"The harbour log has entry number {number}." for number in range(120))
TEXT = f"""# Notes

The port of Velm opened in 1960. A painter lives in Velm. Velm may have a ferry. Who knew? Порт открылся давно.

{MARKUP}

3. The fleet has two tugs.
   - One tug is green.

| Port | Depth |
|---|---|
| Velm | 15 m |
| Orsk | 9 m |

{FILLER}

The last crane was sold in 2001."""
# By a claim's first words: its label, its confidence, and the words that are marked.
GIVEN = {
    "The port": (REFUTES, 0.97, "1960"),
    "A painter": (NOT_ENOUGH_INFO, 0.9, "painter"),
    "Velm may": (SUPPORTS, 0.55, ""),
    "Port: Velm": (REFUTES, 0.97, "15 m"),
    "The last": (REFUTES, 0.97, "2001"),
}


class Unused(Scorer):
    reads_evidence = True

    def score(self, claims):
        raise AssertionError


def verdict(text, found):
    if not text.isascii():
        return Verdict("", text, NOT_ENOUGH_INFO, 1, {}, "nothing", reason="the model cannot read Cyrillic")
    label, confidence, words = next((one for start, one in GIVEN.items() if text.startswith(start)), (SUPPORTS, 1, ""))
    spans = (Span(at := text.find(words), at + len(words), words, label, confidence),) if words else ()
    evidence = (replace(found[1], decisive=label != NOT_ENOUGH_INFO), found[3])
    return Verdict("", text, label, confidence, {label: confidence}, "evidence", evidence, spans=spans)


def report_of(content, judge=verdict):
    checker = Checker(Model.assemble(Task(VERIFICATION_LABELS), {"unused": Unused()}))
    check = Check(checker, content, [ReadSource("port.txt", [Block(SOURCE)])])
    claims = check.next_claims()
    for text, found in zip(claims.texts, claims.found, strict=True):
        check.take(judge(text, found))
    return check.report()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    write_article(path := tmp_path_factory.mktemp("drawn") / "a.html", "a.md", report_of(TEXT), [])
    return path.as_uri()


def test_the_text_keeps_its_shape_and_only_what_decided_is_shown_as_deciding(visit, address):
    page = visit(address)
    assert page.locator(".text mark").all_inner_texts() == ["1960", "painter", "15 m", "2001"]
    expect(page.locator(".text h3")).to_contain_text("Notes")
    expect(page.locator('.text ol > li[value="3"] > ul > li')).to_contain_text("One tug is green.")
    assert page.locator(".text th").all_inner_texts() == ["Port", "Depth"]
    assert page.locator(".text tr.sentence .words").all_inner_texts() == ["Velm", "15 m", "Orsk", "9 m"]
    card = open_card(page, "opened in 1960")
    expect(card.locator("blockquote")).to_have_text(SOURCE.removesuffix(MARKUP))
    assert card.locator("blockquote mark").all_inner_texts() == ["1950"]
    assert card.locator("blockquote b").all_inner_texts() == ["port of Velm opened"]
    expect(card.locator("li")).to_be_hidden()
    card = open_card(page, "A painter")
    expect(card.locator("li").last).to_contain_text(MARKUP)
    assert not card.locator("blockquote, mark, b").count() and "Decided" not in card.inner_text()
    expect(sentence(page, "The sign says")).to_contain_text(MARKUP)
    assert not page.locator("img").count()


def test_doubt_and_reasons_show_in_one_set_of_words(visit, address):
    page = visit(address)
    said = {"Refuted": 3, "Not enough info": 1, "Supported": 125, "Unverified": 1, "Not checked": 2, "Doubtful": 1}
    assert counts(page) == said
    assert set(page.locator(".card h3").all_text_contents()) == said.keys() - {"Doubtful"}
    assert not any(label in page.locator("main").text_content() for label in VERIFICATION_LABELS)
    for text, line in (("may have a ferry", "dashed"), ("two tugs", "solid")):
        expect(sentence(page, text).locator(".sign")).to_have_css("border-top-style", line)
    expect(open_card(page, "may have a ferry")).to_contain_text("Doubtful.")
    expect(open_card(page, "Who knew")).to_contain_text("A question.")
    card = open_card(page, "Порт")
    expect(card).to_contain_text("The model cannot read Cyrillic.")
    assert "was found" not in card.inner_text()


@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_a_verdict_opens_beside_its_sentence_with_no_jump(visit, address, phone):
    page = visit(address, phone)
    for text in ("number 60.", "The last crane", "15 m"):
        (chosen := sentence(page, text)).scroll_into_view_if_needed()
        line = chosen.bounding_box()
        chosen.tap() if phone else chosen.click()
        box = (card := page.locator(".card.open")).bounding_box()
        assert chosen.bounding_box() == line and is_in_view(card)
        gap = max(box["y"] - line["y"] - line["height"], line["y"] - box["y"] - box["height"])
        assert 0 < gap < 20 if phone else gap < 20 and box["x"] > line["x"] + line["width"]
        page.keyboard.press("Escape")
        expect(chosen.locator(".sign")).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_filters_filter_and_keys_step_through_what_is_left(visit, address):
    page = visit(address)
    open_card(page, "two tugs")
    page.get_by_role("radio", name="Refuted").check()
    expect(page.locator(".card:visible")).to_have_count(0)
    expect(page.locator(".text .sign:visible")).to_have_count(3)
    expect(sentence(page, "two tugs")).to_be_hidden()
    for key, text in (("j", "15 m"), ("j", "The last crane"), ("k", "15 m"), ("k", "opened in 1960")):
        page.keyboard.press(key)
        expect(page.locator(".sentence.open")).to_contain_text(text)
    page.get_by_role("radio", name="All").check()
    expect(sentence(page, "two tugs")).to_be_visible()


def test_on_paper_the_verdicts_follow_the_text(visit, address):
    page = visit(address)
    page.emulate_media(media="print")
    expect(page.locator(".card:visible").first).to_contain_text("The port of Velm opened in 1960.")


def test_a_documents_table_has_its_caption_once():
    rows = table_blocks([["Port", "Depth"], ["Velm", "12 m"], ["Orsk", ""]], "Table 1: Ports", header_rows=1)
    for blocks in (rows, [Block("Table 1: Ports"), *rows]):
        text = results_html(report_of(blocks), "", []).partition("<article")[2].partition("</article>")[0]
        assert (text.count("Table 1: Ports"), text.count("<table>"), text.count('<tr class="sentence')) == (1, 1, 2)


def test_an_untrusted_verdict_is_doubtful_however_sure():
    def untrusted(text, found):
        return replace(verdict(text, found), trusted=False)

    assert "Doubtful." in results_html(report_of("The port of Velm opened in 1960.", untrusted), "", [])


def test_every_word_is_drawn_once_whatever_is_marked():
    chance = random.Random(0)

    def marked_anywhere(text, found):
        starts = [chance.randrange(len(text)) for _ in range(3)]
        spans = tuple(Span(at, chance.randint(at, len(text)), "", REFUTES, 1) for at in starts)
        return Verdict("", text, REFUTES, 1, {}, "evidence", spans=spans)

    parts = [
        "Velm has **four** cranes.",
        "It is 🚢 big & deep.",
        "A [link](x) is here.",
        "Is it?",
        "\n\n",
        "\n\n- ",
        "\n\n# ",
    ]
    for _ in range(40):
        report = report_of(" ".join(["Start.", *chance.choices(parts, k=8)]), marked_anywhere)
        drawn = re.search('<article[^>]*>(.*)<p class="note nothing', results_html(report, "", []), re.DOTALL)[1]
        words = unescape(re.sub("<[^>]*>|&#8288;", "", drawn)).split()
        assert words == " ".join(one.block.text for one in report.blocks).split()


@pytest.mark.parametrize(
    ("claim", "wrong", "source", "differing"),
    [
        (
            "Unemployment in Velm rose in 2023.",
            "rose",
            "Mayor Lund said that unemployment in Velm fell in 2023.",
            ["fell"],
        ),
        ("North School has 350 pupils.", "350", "School: North School; Pupils: 310.", ["310"]),
        ("It cost 1,200 euros in 2020.", "1,200", "In 2020, after 3 bids, it cost 1500 euros.", ["1500"]),
        ("The ferry sails on Sundays.", "sails", "The old ferry doesn't sail on Sundays.", ["doesn't"]),
        ("Ann Lee founded the firm.", "Ann Lee", "Oskar Lund founded the firm with a loan.", ["Oskar Lund"]),
        ("港口于1960年开放。", "1960", "港口于1950年开放。", ["1950"]),
        ("The port opened in 1950.", None, "The old port opened in 1950.", []),
    ],
)
def test_the_words_that_differ_are_found_in_the_source(claim, wrong, source, differing):
    pieces = source_words(claim, source, wrong)
    assert [text for text, role in pieces if role == "differs"] == differing
    assert "".join(text for text, _ in pieces) == source and any(role == "same" for _, role in pieces)
