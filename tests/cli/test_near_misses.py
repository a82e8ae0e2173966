"""The shipped weights, on claims that come close to what their documents say."""

import json
from dataclasses import replace

import pytest
from support import CASES, read_jsonl

import claimlab

SURE = 0.9


@pytest.fixture(scope="module")
def general():
    return claimlab.load("general")


def over(model, archive):
    return replace(model, retriever=model.retriever.with_archive(archive))


@pytest.fixture(scope="module")
def near_misses(general):
    rows = read_jsonl(CASES / "near-misses/claims.jsonl")
    verdicts = over(general, CASES / "near-misses/docs").predict([row["claim"] for row in rows])
    return list(zip(rows, verdicts, strict=True))


def test_few_near_misses_are_wrong_and_at_most_one_with_confidence(near_misses):
    wrong = {verdict.text: verdict.confidence for row, verdict in near_misses if verdict.label not in row["allowed"]}
    assert len(wrong) <= 3 and sum(confidence >= SURE for confidence in wrong.values()) <= 1, wrong


@pytest.mark.parametrize(
    "kind", ["neighbour", "speaker", "quotation", "amount", "compound", "heading", "plain", "conflict"]
)
def test_most_near_misses_of_each_kind_are_right(near_misses, kind):
    right = [verdict.label in row["allowed"] for row, verdict in near_misses if row["kind"] == kind]
    assert right and 2 * sum(right) > len(right)


def test_the_star_and_the_marks_are_on_what_decided(near_misses):
    verdicts = {row["id"]: verdict for row, verdict in near_misses}
    starred = {number: [one.text for one in verdicts[number].evidence if one.decisive] for number in (26, 29)}
    assert starred == {26: ["Property tax will rise by 3% in January 2025."], 29: [verdicts[29].text]}
    assert [span.text for span in verdicts[26].spans] == ["1%"]


def test_every_claim_on_a_file_that_was_once_misread_gets_a_right_verdict(general):
    cases = [one for one in json.loads((CASES / "reports/cases.json").read_text()) if one["kind"] != "refusal"]
    wrong = {}
    for kind in dict.fromkeys(one["kind"] for one in cases):
        some = [one for one in cases if one["kind"] == kind]
        verdicts = over(general, CASES / "reports" / kind).predict([one["claim"] for one in some])
        wrong |= {v.text: v.label for one, v in zip(some, verdicts, strict=True) if v.label not in one["allowed"]}
    assert wrong == {}


def test_a_pronoun_is_read_with_what_came_before_it(general):
    text = "The mayor praised St. Anne's Hospital. It has 420 beds."
    report = claimlab.check(text, sources=["St. Anne's Hospital has 420 beds."], model=general)
    assert [one.label for one in report.sentences] == ["NOT ENOUGH INFO", "SUPPORTS"]
