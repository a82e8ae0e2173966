"""An editor's corrections: what the page shows, what the browser keeps, and what the file holds."""

import json

from playwright.sync_api import expect
from serving import check, counts, open_card, sentence
from support import metrics, read_csv

PORT = "The port of Velm opened in 1960."
FORMULA = '=1+1 is what the "port" of Velm, opened in 1950, has on its <b sign.'


def correct(page, text, verdict):
    page.keyboard.press("Escape")
    open_card(page, text).get_by_role("button", name=verdict, exact=True).click()


def expect_corrections(page, number):
    expect(page.locator("#corrections-button")).to_have_text(f"Corrections ({number})")


def download(page):
    page.click("#corrections-button")
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    page.keyboard.press("Escape")
    return started.value


def test_what_the_editor_decided_is_shown_and_the_file_trains_as_it_is(visit, server, cli, tiny_models):
    page = visit(server.url)
    check(page, f"{PORT} It has four cranes.\n\n{FORMULA}\n\n{PORT}")
    before, repeated = counts(page), sentence(page, PORT)
    colour = open_card(page, PORT).locator("h3").evaluate("element => getComputedStyle(element).color")
    correct(page, PORT, "Not enough info")
    repeated.last.click()
    (card := page.locator(".card.open")).get_by_role("button", name="Supported").click()
    expect(card.locator("h3")).to_have_text("Supported")
    expect(card.locator("h3")).not_to_have_css("color", colour)
    expect(card).to_contain_text("The model said: Refuted.")
    expect(repeated.first.locator(".sign")).to_have_accessible_name("Supported, your verdict")
    assert counts(page)["Supported"] == before.get("Supported", 0) + 2
    expect_corrections(page, 1)
    correct(page, "four cranes", "Supported")
    correct(page, "=1+1", "Not enough info")

    download(page).save_as("corrections.csv")
    port, cranes, formula = read_csv("corrections.csv")
    assert formula['\ufeff"claim"'] == f"'{FORMULA}" and cranes["preceding"] == PORT
    assert port["evidence"].count("The port of Velm opened in 1950.") == 1
    cli("train", "experiment=adapt", "data.train=corrections.csv", "logger=none", "out=run")
    assert metrics("run")["rows"] == 3
    learnt = [(row["text"].removeprefix("'"), row["truth"], row["basis"]) for row in read_csv("run/held_out.csv")]
    assert learnt[0] == (PORT, "SUPPORTS", "evidence") and learnt[2][:2] == (FORMULA, "NOT ENOUGH INFO")
    tiny = {"verifier.model": "nli", "evidence.embedder": "encoder", "evidence.reranker": "reranker"}
    networks = [f"{key}={tiny_models[name]}" for key, name in tiny.items()]
    cli(
        "train",
        "experiment=tune",
        "data.train=corrections.csv",
        *networks,
        "verifier.max_tokens=64",
        "logger=none",
        "out=tuned",
    )
    assert {row["basis"] for row in read_csv("tuned/held_out.csv")} == {"evidence"}


def test_they_outlast_a_refused_download_and_are_shared_by_tabs_until_removed(visit, server):
    one = visit(server.url, accept_downloads=False)
    (other := one.context.new_page()).goto(server.url)
    check(one, PORT)
    check(other, f"{PORT} Velm is a town.")
    correct(one, PORT, "Supported")
    correct(other, "a town", "Refuted")
    expect(sentence(other, PORT)).to_have_attribute("data-kind", "supported")
    assert download(one).failure()
    one.reload()
    expect_corrections(one, 2)
    one.click("#corrections-button")
    expect(one.locator("#correction-list li")).to_contain_text(["Velm is a town.", PORT])
    one.get_by_role("button", name=f"Remove: {PORT}").click()
    expect(sentence(other, PORT)).to_have_attribute("data-kind", "refuted")
    one.once("dialog", lambda question: question.accept())
    one.get_by_role("button", name="Remove all").click()
    expect_corrections(other, 0)


def test_they_outlast_the_browser(chromium, server, tmp_path):
    with chromium(tmp_path) as context:
        (page := context.new_page()).goto(server.url)
        check(page, PORT)
        correct(page, PORT, "Supported")
    with chromium(tmp_path) as context:
        (page := context.new_page()).goto(server.url)
        check(page, PORT)
        expect(sentence(page, PORT)).to_have_attribute("data-kind", "supported")


def test_one_whose_evidence_has_changed_is_not_put_back_unseen(visit, server, docs):
    (docs / "orsk.txt").write_text("The tower of Orsk is red.")
    page = visit(server.url)
    check(page, tower := "The tower of Orsk is red.")
    correct(page, tower, "Not enough info")
    (docs / "orsk.txt").write_text("The tower of Orsk is not red.")
    check(page)
    expect(sentence(page, tower)).to_have_attribute("data-kind", "refuted")
    page.locator("#notice-earlier").get_by_role("button", name="Review").click()
    card = page.locator(".card.open")
    expect(card.locator(".earlier")).to_contain_text("You marked this Not enough info")
    expect(card.locator(".earlier details")).to_contain_text(tower)
    card.get_by_role("button", name="It still holds").click()
    expect(card.locator("h3")).to_have_text("Not enough info")
    [row] = read_csv(download(page).path())
    assert "is not red" in row["evidence"] and not page.locator("#notice-earlier").count()


def test_a_full_storage_is_told_and_loses_nothing(visit, server):
    page = visit(server.url)
    page.evaluate("""() => {
        for (let size = 2 ** 22, key = 0; size >= 1; ) {
            try { localStorage.setItem(key++, "x".repeat(size)) } catch { size /= 2 }
        }
    }""")
    check(page, PORT)
    correct(page, PORT, "Supported")
    expect(page.get_by_role("alert")).to_contain_text("storage for this page is full")
    assert [row["label"] for row in read_csv(download(page).path())] == ["SUPPORTS"]
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.accept()


def test_a_refused_storage_is_told(chromium, server, tmp_path):
    (tmp_path / "Default").mkdir()
    blocks_site_data = {"profile": {"default_content_setting_values": {"cookies": 2}}}
    (tmp_path / "Default/Preferences").write_text(json.dumps(blocks_site_data))
    with chromium(tmp_path) as context:
        (page := context.new_page()).goto(server.url)
        check(page, PORT)
        correct(page, PORT, "Supported")
        expect(page.get_by_role("alert")).to_contain_text("let this page store nothing")
        expect_corrections(page, 1)
