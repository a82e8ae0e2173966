"""The page in a real browser, against the real server."""

import os
import shutil
from dataclasses import replace

import pytest
import requests
from document_files import write_docx, write_pdf
from playwright.sync_api import expect, sync_playwright
from serving import served
from support import metrics, read_csv

import claimlab
from claimlab.decision.trust import Trust
from claimlab.records import VERIFICATION_LABELS, Task

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium is on PATH, or named by CHROMIUM")
MARKUP = '=1+1 <img src=x onerror="document.title=1"> is "bold" text.'
ARTICLE = f"The port of Velm has four cranes. It opened in 1960. Quarks are very small.\n\n{MARKUP}"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Documents, and `general` with a newsroom's own labels, trusting only what it supports."""
    (docs := tmp_path_factory.mktemp("page") / "docs").mkdir()
    pages = ["Velm is a town.", "Ships came early. The port of Velm opened in 1950. It has four cranes."]
    write_pdf(docs / "report.pdf", pages)
    model, task = claimlab.load(archive=docs), Task(("True", "False", "Unproven"), stances=VERIFICATION_LABELS)
    model.scorers["reading"]["all"].task = task
    replace(model, decision=replace(model.decision, task=task, trust=Trust(0.1, 0.5, ["True"]))).save(docs.parent / "m")
    return docs.parent


@pytest.fixture(scope="module")
def server(folder):
    with served(folder / "log", f"ckpt={folder / 'm'}", "max_requests=2") as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


@pytest.fixture
def page(browser, server):
    page, asked, faults = browser.new_page(viewport={"width": 360, "height": 740}), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", faults.append)
    page.goto(server[0])
    yield page
    page.close()
    assert not faults and all(url.startswith((server[0], "blob:", "file:")) for url in asked)


def tab_to(page, locator):
    for _ in range(40):
        page.keyboard.press("Tab")
        if locator.evaluate("element => element === document.activeElement"):
            return
    pytest.fail("The keyboard does not reach it.")


def assert_shows_the_verdicts(page):
    headings = page.locator(".claim summary > b")
    expect(headings).to_have_text(["✗ 2. False", "? 3. Unproven", "? 4. Unproven", "✓ 1. True"])
    assert page.locator("[data-count]").all_inner_texts() == ["1", "2", "0", "1"]
    assert len({one.evaluate("element => getComputedStyle(element).color") for one in headings.all()}) == 3
    refuted, supported = page.locator("#claim-2"), page.locator("#claim-1")
    expect(refuted.locator("mark")).to_have_text("The port of Velm opened in 1950.")
    for said in ("Ships came early. The port of Velm opened in 1950. It has four", "report.pdf, page 2", "not trusted"):
        expect(refuted).to_contain_text(said)
    expect(refuted).to_have_css("border-left-style", "dashed")
    expect(supported).to_have_css("border-left-style", "solid")
    expect(page.locator("#claim-4")).to_contain_text(MARKUP)
    assert not page.locator("img").count() and page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_label("Refuted").check()
    expect(page.locator(".claim:visible")).to_have_count(1)
    page.get_by_label("All", exact=True).check()


def test_from_a_pasted_article_by_keyboard_to_corrections_that_train(page, folder, cli):
    page.keyboard.press("Tab")
    page.keyboard.insert_text(ARTICLE)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Checked 4 of 4 claims.")
    assert_shows_the_verdicts(page)
    tab_to(page, page.locator("#claim-2 select"))
    page.keyboard.press("ArrowDown")
    tab_to(page, page.locator("#claim-4 summary").first)
    page.keyboard.press("Enter")
    tab_to(page, page.locator("#claim-4 select"))
    page.keyboard.type("F")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download corrections (2)").press("Enter")
    download.value.save_as("corrections.csv")
    assert read_csv("corrections.csv")[1]['\ufeff"claim"'] == f"'{MARKUP}"
    cli(
        "train",
        "experiment=adapt",
        "data.train=corrections.csv",
        f"evidence.archive={folder}/docs",
        "logger=none",
        "out=run",
    )
    assert metrics("run")["rows"] == 2
    learnt = [(row["text"].removeprefix("'"), row["truth"]) for row in read_csv("run/held_out.csv")]
    assert learnt == [("The port of Velm opened in 1960.", "True"), (MARKUP, "False")]


def test_the_file_that_check_writes_looks_the_same(page, folder, cli, tmp_path):
    (tmp_path / "a.txt").write_text(ARTICLE)
    cli("check", "input=a.txt", f"verifier={folder / 'm'}", "output=a.html")
    page.goto((tmp_path / "a.html").as_uri())
    assert_shows_the_verdicts(page)


def test_a_dropped_document_is_checked_and_a_broken_one_is_told(page, tmp_path):
    write_docx(tmp_path / "a.docx", ARTICLE.split("\n\n"))
    drop = """(bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "My Article.DOCX"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }"""
    page.evaluate(drop, list((tmp_path / "a.docx").read_bytes()))
    assert_shows_the_verdicts(page)
    page.set_input_files("#file", {"name": "a.pdf", "mimeType": "application/pdf", "buffer": b"broken"})
    expect(page.get_by_role("alert")).to_contain_text("it cannot be read")


def test_verdicts_arrive_singly_and_a_busy_or_gone_server_is_told(page, server):
    (url, process), long = server, " ".join(f"The port of Velm opened in {year}." for year in range(1000, 1900))
    others = [requests.post(f"{url}/page/text", json={"text": long}, stream=True) for _ in range(2)]
    page.fill("#text", long)
    page.get_by_role("button", name="Check").click()
    expect(page.get_by_role("alert")).to_contain_text("The server is busy")
    for other in others:
        other.close()
    page.get_by_role("button", name="Check").click()
    expect(page.locator("#claim-1")).to_be_visible()
    expect(page.locator("#mark-900")).to_have_class("waiting")
    process.kill()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    expect(page.get_by_role("status")).to_contain_text("Stopped after")
