"""Documents that are sent to the server, and those that change in its archive."""

import http.client
import re
import threading
from contextlib import closing

import pytest
import requests
from document_files import write_pdf
from serving import eventually, stalled_reader, upload

TOWER = "The tower of Orsk is red."


def ask(server, text=TOWER):
    return requests.post(f"{server.url}/predict", json={"texts": [text]}, timeout=60)


def quoted(server, text=TOWER):
    return [one["text"] for one in ask(server, text).json()["verdicts"][0]["evidence"]]


def archive(server):
    return requests.get(f"{server.url}/archive?names=true").json()


def test_a_slow_document_holds_up_nothing_and_stops_with_its_client(server, docs, tmp_path):
    write_pdf(pdf := tmp_path / "a.pdf", [TOWER])
    with closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as client:
        client.request(
            "POST", "/page/document?name=a.pdf", pdf.read_bytes(), {"Content-Type": "application/octet-stream"}
        )
        reader = stalled_reader(server.process)
        assert [one["text"] for one in upload(server.url, "b.pdf", pdf.read_bytes()).json()["blocks"]] == [TOWER]
        pdf.rename(docs / "orsk.pdf")
        eventually(lambda: TOWER in quoted(server))
        assert reader.is_running()
    eventually(lambda: not reader.is_running())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.docx", b"PK\x03\x04 cut short", "damaged|not a Word"),
        ("../../a.txt", "Café Velm is open.".encode("cp1252"), "UTF-8"),
        ("a.txt", b" \n", "no text"),
        ("a.pages", b"text", "files of this kind are not read"),
    ],
    ids=["damaged", "encoding", "empty", "kind"],
)
def test_a_bad_document_is_told_in_an_editors_words(server, name, content, cause):
    reply = upload(server.url, name, content)
    said = reply.json()["error"]
    assert reply.status_code == 422 and re.search(cause, said)
    assert not re.search(r"=|kind:|[a-z][A-Z]|claimlab-", said)


def test_a_check_waits_for_a_change_so_removed_text_is_never_cited(server, docs):
    (docs / "orsk.txt").write_text(TOWER)
    assert TOWER in quoted(server)
    before = archive(server)
    (docs / "orsk.txt").write_text(blue := "The tower of Orsk is blue.")
    assert {TOWER, blue} & set(quoted(server)) == {blue}
    after = archive(server)
    assert after["names"] == ["orsk.txt", "report.pdf"]
    assert after["changed"] > before["changed"] and after["version"] != before["version"]
    (docs / "orsk.txt").unlink()
    assert blue not in quoted(server)


def test_bad_and_ever_changing_files_are_skipped_by_name_and_the_rest_follow(server, docs):
    (docs / "orsk.txt").write_text(TOWER)
    (docs / "feed.txt").write_text(feed := "The tower of Orsk is tall.")
    assert {TOWER, feed} <= set(quoted(server))
    stop = threading.Event()

    def write_on():
        while not stop.wait(0.005):
            with open(docs / "feed.txt", "a") as file:
                file.write(" ")

    (writer := threading.Thread(target=write_on)).start()
    try:
        (docs / "rows.csv").write_text("id,text\nTarn,The bridge of Tarn is closed.\n,A row with no id.\n")
        (docs / "broken.docx").write_bytes(b"no")
        (docs / "orsk.txt").unlink()
        eventually(lambda: len(archive(server)["skipped"]) == 2)
        assert not {TOWER, feed} & set(quoted(server))
        assert "The bridge of Tarn is closed." in quoted(server, "The bridge of Tarn is closed.")
        assert ask(server).headers["Claimlab-Skipped-Documents"] == "2"
        status = archive(server)
    finally:
        stop.set()
        writer.join()
    reasons = {one["name"]: one["reason"] for one in status["skipped"] + status["remarks"]}
    assert reasons.keys() == {"broken.docx", "feed.txt", "rows.csv"}
    assert "being written" in reasons["feed.txt"] and "line 3" in reasons["rows.csv"]
    eventually(lambda: feed in quoted(server))


def test_an_archive_that_is_gone_is_not_answered_from_memory(server, docs):
    docs.rename(away := docs.with_name("away"))
    try:
        reply = ask(server)
        assert reply.status_code == 503 and "not there" in reply.text
        assert requests.get(f"{server.url}/health").json() == {"status": "unreadable"}
        assert requests.post(f"{server.url}/check", json={"text": TOWER, "sources": [TOWER]}).status_code == 200
    finally:
        away.rename(docs)
    eventually(lambda: ask(server).status_code == 200 and archive(server)["state"] == "ok")
