"""Faults that a real model and a real limit cannot be made to give in a moment."""

import json
from contextlib import closing

import psutil
import pytest
from fastapi.testclient import TestClient

from claimlab import Model, Scorer, Task
from claimlab.model.loading import Changes
from claimlab.records import VERIFICATION_LABELS
from claimlab.server import limits
from claimlab.server.app import make_app
from claimlab.server.service import Service
from claimlab.server.watching import Watcher

SECRET = "The merger is signed on Monday."


class Failing(Scorer):
    def score(self, claims):
        raise ValueError(claims.texts[0])


@pytest.fixture
def client(tmp_path):
    (tmp_path / "a.txt").write_text(SECRET)
    model = Model.assemble(Task(VERIFICATION_LABELS), {"failing": Failing()}, archive=tmp_path)
    with closing(Service(Watcher(model, Changes(tmp_path)))) as service, TestClient(make_app(service)) as client:
        yield client


def test_a_failure_is_told_alike_on_every_route_and_its_claim_is_not_logged(client, caplog):
    replies = [client.post("/predict", json={"texts": [SECRET]}), client.post("/check", json={"text": SECRET})]
    last_line = client.post("/page/check", json={"text": {"text": SECRET}}).text.splitlines()[-1]
    assert [(one.status_code, one.json()) for one in replies] == [(500, json.loads(last_line))] * 2
    assert caplog.text.count("failed with ValueError") == 3 and SECRET not in caplog.text + last_line


def test_parsing_stops_at_the_limit(client, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS_TO_READ", 0.01)
    before = set(psutil.Process().children())
    reply = client.post("/page/document?name=a.txt", content=SECRET)
    assert reply.status_code == 413 and "not read within" in reply.text
    assert set(psutil.Process().children()) <= before


def test_after_a_failed_update_nothing_is_cited_until_one_succeeds(client, tmp_path, monkeypatch):
    def disk_is_full(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("claimlab.evidence.retrieval.Retriever.with_archive", disk_is_full)
        (tmp_path / "a.txt").write_text("The merger is off.")
        assert client.post("/predict", json={"texts": [SECRET]}).status_code == 503
        assert client.get("/archive").json()["fault"]
    assert client.post("/page/check", json={"text": {"text": SECRET}}).status_code == 200
    assert client.get("/health").json() == {"status": "ok"}
