import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from serving import eventually, served, stalled_reader, upload
from support import read_jsonl

import claimlab

PORT = "The port of Velm opened in 1950. It has four cranes."
ARTICLE = " ".join(f"The port of Velm opened in {year}." for year in range(1000, 1900))


@pytest.fixture
def url(server):
    return server.url


def predict(url, *texts, **further):
    return requests.post(f"{url}/predict", json={"texts": texts, **further}, timeout=60)


def long_check(url):
    response = requests.post(f"{url}/page/check", json={"text": {"text": ARTICLE}}, stream=True, timeout=60)
    assert response.status_code == 200
    return response


def rounded(rows):
    return json.loads(json.dumps(rows), parse_float=lambda text: pytest.approx(float(text), abs=1e-5))


def test_answers_equal_the_command_lines(url, docs, cli):
    texts = ["The port of Velm opened in 1960.", "Velm's port has four cranes.", "Quarks are small."]
    with ThreadPoolExecutor(3) as pool:
        answers = [one.json()["verdicts"][0] for one in pool.map(lambda text: predict(url, text), texts)]
    for text, answer in zip(texts, answers, strict=True):
        assert answer == rounded(
            json.loads(cli("predict", f"evidence.archive={docs}", f"text={text}", "format=jsonl").out)
        )
    assert [one["label"] for one in answers] == ["REFUTES", "SUPPORTS", "NOT ENOUGH INFO"]
    given = ["The ferry sails daily.", ["Orsk is cold.", "Orsk has no port."]]
    expected = claimlab.load().predict(["The ferry never sails.", "Orsk has no port."], given)
    said = predict(url, *(one.text for one in expected), evidence=given).json()
    assert said == {"verdicts": rounded([one.as_json() for one in expected])}
    Path("a.txt").write_text(text := " ".join(texts))
    cli("check", "input=a.txt", f"evidence.archive={docs}", "output=a.jsonl")
    assert requests.post(f"{url}/check", json={"text": text}).json()["sentences"] == rounded(read_jsonl("a.jsonl"))
    assert "1960" not in (docs.parent / "log").read_text()


def test_the_description_has_every_field_of_an_answer(url):
    described = requests.get(f"{url}/openapi.json").json()
    assert set(described["paths"]) == {"/health", "/archive", "/predict", "/check"}
    [verdict] = predict(url, PORT).json()["verdicts"]
    [sentence] = requests.post(f"{url}/check", json={"text": "Velm has a port."}).json()["sentences"]
    for row, name in ((verdict, "VerdictRow"), (sentence, "SentenceRow")):
        assert set(row) == set(described["components"]["schemas"][name]["required"])


@pytest.mark.parametrize(
    ("route", "body", "status", "field"),
    [
        ("predict", "{", 422, "body"),
        ("predict", "[" * 100_000, 400, "body"),
        ("predict", b"\xff\xfe\xfa", 400, "body"),
        ("predict", "{}", 422, "texts"),
        ("predict", '{"texts": ["a", 5]}', 422, "texts.1"),
        ("predict", '{"texts": ["a", " "]}', 422, "texts.1"),
        ("predict", '{"texts": ["\\ud800"]}', 422, "texts.0"),
        ("predict", '{"texts": ["a"], "evidence": [["\\ud800"]]}', 422, "evidence.0"),
        ("predict", '{"texts": ["a"], "evidence": [5]}', 422, "evidence.0"),
        ("predict", '{"texts": ["a"], "evidence": []}', 422, "evidence"),
        ("predict", '{"texts": ["a"], "ckpt": "other"}', 422, "ckpt"),
        ("predict", json.dumps({"texts": ["a"] * 1001}), 413, "texts"),
        ("predict", json.dumps({"texts": ["a" * 10_001]}), 413, "texts.0"),
        ("predict", " " * 5_000_001, 413, "body"),
        ("check", '{"text": " "}', 422, "text"),
        ("check", json.dumps({"text": "a " * 100_001}), 413, "text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_told_its_field(url, route, body, status, field):
    response = requests.post(f"{url}/{route}", data=body, headers={"Content-Type": "application/json"})
    assert (response.status_code, response.json()["field"]) == (status, field)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_another_site_is_refused(url, headers, status):
    response = requests.post(f"{url}/predict", json={"texts": [PORT]}, headers=headers)
    assert response.status_code == status and "access-control-allow-origin" not in response.headers


def test_articles_do_not_starve_a_claim_and_their_places_are_freed_when_they_leave(url):
    articles = [long_check(url) for _ in range(3)]
    assert predict(url, PORT).status_code == 200
    articles.append(long_check(url))
    busy = predict(url, PORT)
    # All four are still in hand, so the claim did not wait for any of them.
    assert (busy.status_code, busy.headers["Retry-After"]) == (429, "2")
    assert requests.get(f"{url}/health").json() == {"status": "ok"}
    for article in articles:
        article.close()
    eventually(lambda: predict(url, PORT).status_code == 200)


def test_a_key_guards_every_route_but_health_and_sigterm_finishes_claims_but_not_documents(tmp_path):
    with served(tmp_path / "log", "log_claims=true", key="sesame") as (url, process):
        assert requests.get(f"{url}/health").status_code == 200
        for route in ("", "scripts/page.js", "archive", "openapi.json", "predict", "absent"):
            assert requests.get(f"{url}/{route}", headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert requests.get(url, auth=("anyone", "sesame")).status_code == 200
        session = requests.Session()
        session.headers["Authorization"] = "Bearer sesame"
        assert session.post(f"{url}/predict", json={"texts": [PORT]}).json()["field"] == "evidence"
        assert session.post(f"{url}/check", json={"text": PORT}).json()["field"] == "sources"
        assert session.get(f"{url}/archive").status_code == 404
        with ThreadPoolExecutor() as pool:
            document = pool.submit(upload, url, "endless.pdf", b"%PDF-", **session.headers)
            reader = stalled_reader(process)
            answer = pool.submit(session.post, f"{url}/predict", json={"texts": [PORT] * 10, "evidence": [PORT] * 10})
            eventually(lambda: "Claim: The port" in (tmp_path / "log").read_text())
            process.send_signal(signal.SIGTERM)
        assert len(answer.result().json()["verdicts"]) == 10 and process.wait(60) == 0
        assert document.result().json()["error"] == "The server is stopping." and not reader.is_running()
    assert "sesame" not in (tmp_path / "log").read_text()


def test_it_does_not_listen_where_it_should_not_or_cannot(cli, monkeypatch):
    monkeypatch.delenv("CLAIMLAB_API_KEY", raising=False)
    with pytest.raises(SystemExit, match="allow_no_key=true"):
        cli("serve", "host=0.0.0.0")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="Change host= or port="):
        cli("serve", f"port={taken.getsockname()[1]}")
