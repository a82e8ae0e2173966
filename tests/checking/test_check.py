"""From a text to its report, and the commands around that. A scorer of shared words makes each verdict foreseeable."""

import json
import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import read_jsonl

import claimlab
from claimlab.checking import logs
from claimlab.checking.check import Check, Checker
from claimlab.checking.scoring import compare_answers
from claimlab.checking.support import answer_support
from claimlab.cli.options import ModelOptions
from claimlab.evaluation.answers import balanced_accuracy, marked_characters_f1
from claimlab.records import VERIFICATION_LABELS, Span, Task

SUPPORTS, REFUTES, NEI = VERIFICATION_LABELS
FEES, TERM = "The fee is $15. Post is free.", "The term is 24 months. Post is free."


class SharedWords(claimlab.Scorer):
    """Supports a claim whose words one sentence has, and refutes it where that sentence lacks only a figure."""

    reads_evidence = True

    def __init__(self):
        self.seen = []

    def fit(self, *_):
        return self

    def save(self, folder): ...

    @classmethod
    def load(cls, *_):
        return cls()

    def score(self, claims):
        self.seen += claims.texts
        rows = []
        for text, found in zip(claims.texts, claims.found, strict=True):
            lacking = [
                set(re.findall(r"\w+", text.lower())) - set(re.findall(r"\w+", one.text.lower())) for one in found
            ]
            label = 0 if set() in lacking else 1 if any(all(map(str.isdigit, one)) for one in lacking) else 2
            rows += [np.eye(3)[label] * 0.85 + 0.05] if found else []
        return claimlab.Scores.of(claims.ids, VERIFICATION_LABELS, np.array(rows), claims.covered)


@pytest.fixture
def model(monkeypatch):
    model = claimlab.Model.assemble(Task(VERIFICATION_LABELS), {"words": SharedWords()})
    monkeypatch.setattr(ModelOptions, "load", lambda *_, **__: model)
    return model


def write_log(name, *answers, **columns):
    rows = [one if isinstance(one, dict) else {"answer": one, "contexts": [FEES, TERM]} for one in answers]
    rows = [row | {key: values[at] for key, values in columns.items()} for at, row in enumerate(rows)]
    Path(name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))


@pytest.mark.parametrize(
    ("answer", "label", "faithfulness", "marked"),
    [
        ("Sure! **The fee** is $15 [1]. Hope this helps!", SUPPORTS, 1, []),
        ("😀 Post is free. Based on the text, pigs fly [2].", NEI, 0.5, ["pigs fly"]),
        ("Pigs fly.\r\n\r\n- The fee is $20\n- Post is free", REFUTES, 1 / 3, ["Pigs fly", "The fee is $20"]),
        ("I don't know.", None, None, []),
        ("", None, None, []),
    ],
)
def test_a_report_sums_up_its_statements(model, answer, label, faithfulness, marked):
    report = claimlab.check(answer, [FEES, TERM], model=model)
    assert (report.label, report.faithfulness) == (label, faithfulness)
    assert [answer[span.start : span.end] for span in report.spans] == [span.text for span in report.spans] == marked
    assert (report.support > 0.5) == (not marked)
    assert list(json.loads(json.dumps(report.as_json()))) == [
        "id",
        "label",
        "support",
        "faithfulness",
        "spans",
        "sentences",
    ]


def test_a_models_marks_land_on_the_answer_as_given(model):
    answer = "According to passage 1,  the *fee*\nis **$20** [1].\n\n| Plan | Fee |\n|---|---|\n| Pro | $20 |"
    check = Check(Checker(model), answer, [FEES])
    for verdict in model.decide(model.consider(check.next_claims())):
        at = verdict.text.index("$20")
        check.take(replace(verdict, spans=(Span(at - 1, at + 3, " $20", REFUTES, 0.7),)))
    places = [found.span() for found in re.finditer(r"\$20", answer)]
    assert check.report().spans == tuple(Span(*place, "$20", REFUTES, 0.7) for place in places)


def test_a_wrong_citation_is_reported_apart(model):
    answer = "The fee is $15 [2]. The term is 24 months [2]. Post is free [2]. Post is free [1]. Post is free [7]."
    report = claimlab.check(answer, [FEES, TERM], model=model)
    assert [one.miscited for one in report.sentences] == [True, False, False, False, True]
    assert (report.label, report.spans) == (SUPPORTS, ())


def test_no_sources_support_nothing(model):
    report = claimlab.check("Post is free.", [], model=model)
    assert (report.label, report.faithfulness) == (NEI, 0) and report.support < 0.1
    with pytest.raises(claimlab.ClaimlabError, match="nothing to check"):
        claimlab.check("Post is free.", model=model)


def test_a_named_model_is_loaded_once_and_follows_its_archive(reader_run, tmp_path, monkeypatch):
    loads, load = [], claimlab.load
    monkeypatch.setattr("claimlab.api.load", lambda *given, **named: loads.append(1) or load(*given, **named))
    for text in ("Lima is the capital of Peru.", "Lima is the old capital of Peru."):
        (tmp_path / "lima.txt").write_text(text)
        for _ in range(2):
            [sentence] = claimlab.check("Lima is the capital of Peru.", model=reader_run, archive=tmp_path).sentences
            assert sentence.evidence[0].sentence.text == text
    assert len(loads) == 2


def test_length_does_not_condemn_an_answer():
    assert answer_support([0.9] * 10) > 0.5 > answer_support([0.99] * 9 + [0.05])
    draw = random.Random(0)
    for _ in range(200):
        shares = [draw.random() for _ in range(draw.randint(1, 20))]
        assert 0 <= answer_support([*shares[1:], shares[0] / 2]) <= answer_support(shares) <= 1


def test_a_log_gets_a_line_for_each_row_and_a_page_with_the_worst_first(cli, model):
    hostile = "Pigs <script>alert(1)</script> fly."
    write_log("log.jsonl", "Post is free.", {"answer": None}, "I don't know.", hostile, {"answer": "Post is free."})
    said = cli("check", "input=log.jsonl")
    lines = list(map(json.loads, said.out.splitlines()))
    assert [(line["id"], line["label"], "error" in line) for line in lines] == [
        *(("1", SUPPORTS, False), ("2", None, True), ("3", None, False), ("4", NEI, False), ("5", None, True))
    ]
    assert lines[0] == claimlab.check("Post is free.", [FEES, TERM], model=model).as_json() | {"id": "1"}
    assert "log.jsonl, line 2" in said.err and "Mean faithfulness: 0.500" in said.err
    cli("check", "input=log.jsonl", "output=log.html")
    page = Path("log.html").read_text()
    assert "<script" not in page and "log.jsonl, line 5" in page
    assert page.index('<mark class="other">Pigs &lt;script') < page.index("Post is free.</p>") < page.index("know.</p>")


@pytest.mark.parametrize(
    ("answers", "passes"),
    [
        (["Post is free.", "I don't know."], True),
        (["Post is free. " * 9 + "Pigs fly."], True),
        (["Post is free.", "Pigs fly."], False),
        (["Post is free.", {"answer": ""}], False),
        (["I don't know."], False),
    ],
)
def test_the_gate(cli, model, answers, passes):
    write_log("log.jsonl", *answers)
    try:
        cli("check", "input=log.jsonl", "output=out.jsonl", "min_faithfulness=0.9")
    except SystemExit as stop:
        assert (stop.code, passes) == (3, False)
    else:
        assert passes
    assert len(read_jsonl("out.jsonl")) == len(answers)


def test_a_file_is_read_as_what_it_is_or_refused(cli, model):
    write_log("log.txt", "Post is free.", "Pigs fly.")
    write_log("bare.jsonl", {"answer": "Post is free."})
    Path("x.html").write_bytes(random.Random(0).randbytes(3000))
    for name, message in (("log.txt", "holds JSON"), ("bare.jsonl", "data.columns.sources="), ("x.html", "not text")):
        with pytest.raises(SystemExit, match=message):
            cli("check", f"input={name}")


def test_a_stopped_run_goes_on_where_it_was(cli, model, monkeypatch):
    write_log("log.jsonl", *(f"The fee is ${number}." for number in range(20)))
    arguments, planned = ("check", "input=log.jsonl", "output=out.jsonl", "cache=cache"), logs._planned

    def stopping(checker, answer):
        if answer.id == "18":
            raise KeyboardInterrupt
        return planned(checker, answer)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="130"):
        patch.setattr(logs, "_planned", stopping)
        cli(*arguments)
    [journal] = [path for path in Path("cache/unfinished").iterdir() if not path.suffix]
    journal.write_bytes(journal.read_bytes()[:-30])
    assert not Path("out.jsonl").exists()
    seen = model.scorers["words"]["all"].seen
    seen.clear()
    cli(*arguments)
    resumed = read_jsonl("out.jsonl")
    assert len(seen) == 5 and not journal.exists()
    cli(*arguments)
    assert resumed == read_jsonl("out.jsonl") and len(resumed) == 20


def test_labelled_answers_are_scored(cli, model):
    answers = ["Post is free.", "I don't know.", "Pigs fly.", "Post is free. The fee is $20.", "The fee is $15."]
    write_log("log.jsonl", *answers, wrong=[[], [], ["Pigs fly"], ["$20"], ["$15"]], part="aabbb")
    assert "F1 of marked characters" in cli("evaluate", "input=log.jsonl", "output=scores.json").out
    scores = json.loads(Path("scores.json").read_text())
    assert scores["balanced_accuracy"]["value"] == pytest.approx((1 + 2 / 3) / 2)
    assert scores["span_f1"]["value"] == pytest.approx(2 * 11 / (14 + 22))
    assert scores["parts"]["a"]["balanced_accuracy"] is None


def test_copies_within_a_group_do_not_narrow_an_interval():
    random_ = np.random.default_rng(0)
    truth, said, groups = list(random_.random(40) < 0.5), list(random_.random(40) < 0.5), list(map(str, range(40)))
    assert balanced_accuracy(truth * 5, said * 5, groups * 5) == balanced_accuracy(truth, said, groups)
    marks = [[{1, 2} if one else set() for one in some] for some in (truth, said)]
    assert marked_characters_f1(marks[0] * 5, marks[1] * 5, groups * 5) == marked_characters_f1(*marks, groups)


def test_two_versions_are_compared_by_id(cli, model):
    ids = list("abcdefghij")
    write_log("a.jsonl", *["Pigs fly."] * 8, "Post is free.", "Post is free.", id=ids)
    write_log("b.jsonl", "I don't know.", *["Post is free."] * 9, id=ids[::-1])
    for name in "ab":
        cli("check", f"input={name}.jsonl", f"output={name}-checked.jsonl")
    said = cli("compare", "a-checked.jsonl", "b-checked.jsonl").out
    assert "b-checked.jsonl is more faithful" in said and "+0.889" in said and "stating nothing" in said
    with pytest.raises(SystemExit, match="not a checked answer"):
        cli("compare", "a-checked.jsonl", "b.jsonl")


@pytest.mark.parametrize("count", [5, 40])
def test_equal_versions_are_seldom_told_apart(tmp_path, count):
    draw, paths, alarms = random.Random(0), [tmp_path / "a.jsonl", tmp_path / "b.jsonl"], 0
    for _ in range(300):
        for path in paths:
            write_log(
                path, *({"id": at, "label": NEI, "faithfulness": draw.choice([0, 0.5, 1, 1])} for at in range(count))
            )
        alarms += compare_answers(*paths)["second_is"] is not None
    assert alarms <= 0.08 * 300
