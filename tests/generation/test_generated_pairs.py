import re
from collections import Counter
from itertools import groupby
from random import Random

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline

from claimlab.evidence.page import Page
from claimlab.generation import edits
from claimlab.generation.facts import Fact
from claimlab.generation.numbers import bounds, other_number, other_unit, respelled, whole_amount
from claimlab.generation.pairs import SHARES, generate_pairs
from claimlab.generation.rewording import plain
from claimlab.generation.rows import Row, marked, word_lists
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, ClaimlabError

NAMES = ["Ada Brill", "Nora Voss", "Ida Marsh", "Eva Stroud", "Una Platt", "Zoe Kemp"]
PAGES = [
    Page(
        name,
        name,
        [
            (0, f"{name} ( born 1950 ) is a Welsh painter and printmaker ."),
            (2, f"She founded a gallery in {1980 + at} , where she later taught evening classes ."),
            (3, f"In 2010 , the gallery had revenue of $ {at + 2} million ."),
            (5, f"The longest tour of the gallery was {60 * (at + 2)} minutes ."),
        ],
    )
    for at, name in enumerate(NAMES)
]


@pytest.fixture(scope="module")
def made_up():
    return generate_pairs([], 2400, made_up=1)


def matched_groups(claims):
    return [list(rows) for _, rows in groupby(range(len(claims)), lambda row: id(claims.evidence[row]))]


def test_a_seed_decides_the_pairs():
    first, again, other = (generate_pairs(PAGES, 60, seed) for seed in (1, 1, 2))
    assert (first.texts, first.labels, first.spans) == (again.texts, again.labels, again.spans)
    assert first.texts != other.texts


def test_labels_keep_their_shares_in_adjacent_groups(made_up):
    assert len(made_up) in (2399, 2400)
    for label, count in Counter(made_up.labels).items():
        assert count / len(made_up) == pytest.approx(SHARES[label], abs=0.02)
    groups = matched_groups(made_up)
    assert len(groups) == len(set(made_up.groups))
    for rows in groups:
        assert 2 <= len(rows) <= 4
        assert len({made_up.labels[row] for row in rows}) > 1
        assert len({made_up.in_context[row] for row in rows}) == len(rows)
        assert 1 <= len(made_up.evidence[rows[0]]) <= 5


def test_no_template_shows_through(made_up):
    for claim, evidence in zip(made_up.in_context, made_up.evidence, strict=True):
        for text in (claim, *(f"{one.title}{one.text}" for one in evidence)):
            assert not re.search(r"[{}\[\]<>|#\ue000\ue001]|  ", text), text


def test_what_lies_outside_a_refuted_claims_spans_is_in_its_supported_twin(made_up):
    compared = 0
    for rows in matched_groups(made_up):
        by_label = {made_up.labels[row]: row for row in rows}
        assert all((made_up.spans[row] == ()) == (made_up.labels[row] == SUPPORTS) for row in rows)
        if {SUPPORTS, REFUTES} <= by_label.keys() and made_up.parts[by_label[REFUTES]] == "unequal amount":
            true, false = (made_up.texts[by_label[label]] for label in (SUPPORTS, REFUTES))
            ((start, end),) = made_up.spans[by_label[REFUTES]]
            assert true.endswith(false[end:]) and whole_amount(false[start:end])
            compared += 1
    assert compared > 10


def test_a_claims_wording_alone_tells_little(made_up):
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2), LogisticRegression(class_weight="balanced"))
    model.fit(made_up.in_context[:1600], made_up.labels[:1600])
    assert balanced_accuracy_score(made_up.labels[1600:], model.predict(made_up.in_context[1600:])) < 0.43


def test_every_wording_of_a_fact_has_the_same_slots():
    for domain in word_lists("facts").values():
        for entry in domain["facts"]:
            wordings = [Fact.of(wording, Random(0)) for wording in Fact.of(entry, Random(0)).wordings]
            assert len({(frozenset(one.scopes), frozenset(one.values)) for one in wordings}) == 1, entry


def test_an_archive_alone_gives_pairs_of_its_own_pages_until_it_runs_out():
    labels = set()
    for seed in range(20):
        claims = generate_pairs(PAGES, 1000, seed, made_up=0)
        assert 0 < len(claims) <= 4 * 4 * len(PAGES)
        assert all(one.page in NAMES and one.line in (0, 2, 3, 5) for found in claims.evidence for one in found)
        for text, label, found in zip(claims.texts, claims.labels, claims.evidence, strict=True):
            if dated := re.fullmatch(r"In (\d+), the gallery had revenue of \$(\d) million\.", text):
                is_right = int(dated[2]) == NAMES.index(found[0].page) + 2
                is_settled = dated[1] == "2010" and any(one.text.startswith("In 2010") for one in found)
                assert label == (NOT_ENOUGH_INFO if not is_settled else SUPPORTS if is_right else REFUTES)
                labels.add(label)
    assert len(labels) == 3


def test_pages_with_nothing_to_edit_give_no_pairs():
    pages = [Page("a", "", []), Page("b", "(", [(0, ""), (1, "。"), (2, "x " * 5000), (3, "该桥于1932年建成。")])]
    assert len(generate_pairs(pages, 10, made_up=0)) == 0
    with pytest.raises(ClaimlabError, match="from 0 to 1"):
        generate_pairs(pages, 10, made_up=50)


def edited(found, clause):
    return {Row(edits.applied(clause, edit), REFUTES, "").text for edit in found}


def test_the_year_of_a_one_off_event_refutes_and_that_of_a_measurement_does_not():
    founded, measured = "the firm was founded in 1990", "in 1990, the firm had revenue of $4 million"
    assert [edit.kind for edit in edits.other_values(founded, [], Random(0))] == ["other date"]
    assert edits.other_scopes(founded, Random(0)) == []
    assert all("1990" in claim for claim in edited(edits.other_values(measured, [], Random(0)), measured))
    assert "other year" in [edit.kind for edit in edits.other_scopes(measured, Random(0))]


@pytest.mark.parametrize(
    "clause",
    [
        "the hall holds more than 400 people",
        "the hall holds about 400 people",
        "the hall does not hold 400 people",
        "the trip may take 3 hours",
        "the trip takes 3 to 5 hours",
        "it is one of the largest halls",
        "at 3 months, the wound had healed",
    ],
)
def test_a_sentence_that_another_value_might_not_contradict_is_left_alone(clause):
    assert edits.other_values(clause, [], Random(0)) == []


def test_amounts_keep_or_lose_their_value_as_labelled():
    random = Random(0)
    for _ in range(1500):
        form = random.choice(["{} minutes", "{} months", "${} million", "{} kg", "{}%", "{} GB", "{}"])
        text = form.format(random.choice([random.randint(2, 99), random.randint(1, 9) * 60, 2.5]))
        amount = whole_amount(text)
        spelt = whole_amount(respelled(text, random))
        assert (spelt.dimension, spelt.value) == (amount.dimension, amount.value)
        assert whole_amount(other_number(amount, random)).value != amount.value
        if unit := other_unit(text, random):
            assert whole_amount(unit).size != amount.size
        for bound, is_true in zip(bounds(text, random) or (), (True, False), strict=False):
            word, rest = re.fullmatch(r"(\w+)(?: than)? (.*)", bound).groups()
            ratio = amount.value / whole_amount(rest).value
            holds = ratio > 1 if word in ("more", "over") else ratio < 1 if word in ("less", "under") else None
            assert (0.95 < ratio < 1.05 if holds is None else holds) == is_true


def test_spans_count_the_characters_of_the_plain_claim():
    row = Row(f"{marked('Ann')} paid {marked('$5')}.", NOT_ENOUGH_INFO, "")
    assert (row.text, row.spans) == ("Ann paid $5.", ((0, 3), (9, 11)))


def test_a_tokenised_sentence_is_written_out():
    assert plain("However , Rome -LRB- Roma -RRB- 's budget rose 3 % to $ 5 million .") == (
        "Rome's budget rose 3% to $5 million"
    )
