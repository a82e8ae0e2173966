"""The page in a real browser, against the real server."""

import signal

import pytest
from document_files import write_docx
from playwright.sync_api import expect
from serving import check, counts, is_in_view, open_card, sentence, served

PORT = "The port of Velm opened in 1960."
LONG = " ".join(f"The port of Velm opened in {year}." for year in range(1000, 1400))


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """`claimlab serve` with no arguments."""
    with served(tmp_path_factory.mktemp("bare") / "log") as running:
        yield running


def drop(page, target, *paths):
    """Through the browser's own drag events, as from a file manager."""
    box, session = page.locator(target).bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        place = {"x": box["x"] + 9, "y": max(box["y"], 0) + 9}
        session.send("Input.dispatchDragEvent", {"type": kind, "data": data, **place})


def tab_to(page, locator):
    for _ in range(30):
        page.keyboard.press("Tab")
        if locator.evaluate("element => element === document.activeElement"):
            return
    pytest.fail("The keyboard does not reach it.")


def test_by_keyboard_from_a_text_to_its_source_and_a_correction(visit, server):
    page = visit(server.url)
    tab_to(page, page.locator("#text"))
    page.keyboard.insert_text(f"The port of Velm has four cranes. {PORT}")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_have_text("Checked 2 of 2 statements.")
    assert counts(page).items() >= {"Refuted": 1, "Supported": 1}.items()
    tab_to(page, page.get_by_role("button", name="Refuted"))
    page.keyboard.press("Enter")
    card = page.locator(".card.open")
    expect(card.locator(".deciding").first).to_contain_text("report.pdf, page 2")
    expect(card.locator("blockquote mark").first).to_have_text("1950")
    page.keyboard.press("3")
    expect(card.locator("h3")).to_have_text("Not enough info")
    tab_to(page, card.get_by_role("button", name="Supported"))
    page.keyboard.press("Space")
    assert counts(page)["Supported"] == 2


def test_on_a_phone_each_line_is_checked_or_says_why_not_and_a_finger_can_correct(visit, server):
    page = visit(server.url, phone=True)
    check(page, "<h1>Flood killed twelve</h1><p>By Nora Pike</p><p>Velm is a town</p><p>Порт открылся в 1950 году.</p>")
    expect(page.locator(".sentence")).to_have_count(4)
    expect(sentence(page, "Порт")).to_have_attribute("data-kind", "unverified")
    expect(page.locator("#card-4")).to_contain_text("script")
    expect(open_card(page, "Nora Pike")).to_contain_text("A byline or a date.")
    page.get_by_role("button", name="Close").tap()
    sentence(page, "Flood").tap()
    for target in page.locator(":is(.card.open button, .filters label, nav button):visible").all():
        assert target.bounding_box()["height"] >= 44
    page.locator(".card.open").get_by_role("button", name="Refuted").tap()
    expect(sentence(page, "Flood")).to_have_attribute("data-kind", "refuted")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_dropped_document_replaces_what_was_shown_and_a_fault_names_its_file_in_view(visit, server, tmp_path):
    page = visit(server.url)
    check(page, "Velm is a town.")
    write_docx(article := tmp_path / "<b>My Article.DOCX", [PORT, *["Who knew?"] * 60])
    drop(page, "h1", article)
    expect(page.locator(".results h2")).to_have_text(article.name)
    expect(sentence(page, PORT)).to_have_attribute("data-kind", "refuted")
    expect(page.locator("#text")).to_be_hidden()
    assert not sentence(page, "Velm is a town").count()

    page.evaluate("scrollTo(0, 1500)")
    fault = page.get_by_role("alert")
    drop(page, ".text", tmp_path)
    expect(fault).to_contain_text(f"{tmp_path.name} is a folder.")
    assert is_in_view(fault) and page.evaluate("scrollY") == 1500
    drop(page, ".text", article, article)
    expect(fault).to_contain_text("One document is checked at a time.")
    (tmp_path / "broken.pdf").write_bytes(b"no")
    drop(page, ".text", tmp_path / "broken.pdf")
    expect(fault).to_contain_text("broken.pdf was not checked. It ")
    assert is_in_view(fault) and not page.locator(".sentence").count()
    expect(page.locator("#text")).to_have_value("Velm is a town.")


def test_the_archive_is_in_view_and_results_say_when_they_are_out_of_date(visit, server, docs):
    (docs / "broken.docx").write_bytes(b"no")
    page = visit(server.url)
    check(page, PORT)
    expect(page.locator(".remarks")).to_contain_text("broken.docx was not searched: it ")
    page.get_by_role("button", name="Archive: 1 document, 1 skipped").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Last changed")
    expect(dialog.locator("li")).to_contain_text(["broken.docx: it ", "report.pdf"])
    expect(page.locator("#notices")).to_be_empty()
    (docs / "orsk.txt").write_text("Orsk is cold.")
    expect(dialog).to_contain_text("orsk.txt")
    page.keyboard.press("Escape")
    expect(page.locator("#notices")).to_contain_text("The archive has changed since this check.")
    page.get_by_role("button", name="Check again").click()
    expect(sentence(page, PORT)).to_have_attribute("data-kind", "refuted")
    expect(page.locator("#notices")).to_be_empty()
    page.fill("#text", "Another text.")
    expect(page.locator("#notices")).to_contain_text("The text or its sources have changed")


def test_with_no_archive_sources_are_pasted_or_dropped(visit, bare, tmp_path):
    page = visit(bare[0])
    page.fill("#text", f"{PORT} The ferry to Orvik sails twice a day.")
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("There is nothing to check it against. Add its sources.")
    write_docx(tmp_path / "port.docx", ["The port of Velm opened in 1950."])
    (tmp_path / "photo.png").write_bytes(b"no")
    drop(page, "#source", tmp_path / "port.docx", tmp_path / "photo.png")
    page.fill("#source", "The ferry to Orvik sails twice a day.")
    check(page)
    expect(page.get_by_role("alert")).to_contain_text("photo.png was not added to the sources. Files of this kind")
    expect(page.locator(".results-name")).to_contain_text("against 2 sources")
    for text, name, source in ((PORT, "Refuted", "port.docx"), ("ferry", "Supported", "source 1")):
        expect(open_card(page, text).locator("h3")).to_have_text(name)
        expect(page.locator(".card.open figcaption").first).to_contain_text(source)
    page.get_by_role("button", name="Remove port.docx").click()
    check(page)
    assert "port.docx" not in page.locator("main").text_content()


def test_a_check_can_be_cancelled_and_a_hung_or_gone_server_is_told(visit, bare):
    url, process = bare
    page = visit(url)
    cancel = page.get_by_role("button", name="Cancel")
    status, start = page.get_by_role("status"), page.get_by_role("button", name="Check", exact=True)
    page.fill("#text", LONG)
    page.fill("#source", PORT)
    process.send_signal(signal.SIGSTOP)
    try:
        page.clock.install()
        start.click()
        page.clock.fast_forward(20_000)
        expect(status).to_contain_text("The server has been silent")
        cancel.click()
        expect(status).to_have_text("Cancelled.")
    finally:
        process.send_signal(signal.SIGCONT)

    first, last = page.locator("#sentence-1"), page.locator("#sentence-400")
    start.click()
    expect(first).to_have_attribute("data-kind", "refuted")
    expect(last).to_have_attribute("data-kind", "waiting")
    last.click()
    assert is_in_view(cancel)
    cancel.click()
    expect(status).to_contain_text("Stopped after")
    expect(open_card(page, "1399")).to_contain_text("The check stopped before its turn.")
    assert sum(number for name, number in counts(page).items() if name != "Doubtful") == 400
    expect(last.locator(".sign")).to_have_accessible_name("Not checked")

    start.click()
    expect(last).to_have_attribute("data-kind", "waiting")
    process.kill()
    expect(page.get_by_role("alert")).to_contain_text("Pasted text was not checked to its end. The server does not")
