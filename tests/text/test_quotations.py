import random

import pytest

from claimlab.text.quotations import unfound_quotations

SOURCE = (
    "Ms Ito said the plan was “costly and unfair to tenants”. "
    '"We don\'t intend," she added, "to close the café this year." The rate is 1.5 points too high.'
)


def unfound(claim, sources=(SOURCE,)):
    return [claim[start:end] for start, end in unfound_quotations(claim, sources)]


@pytest.mark.parametrize("marks", ['""', "“”", "''", "‘’", "«»", "„“", ("``", "''")])
def test_the_changed_word_is_found_in_any_marks(marks):
    assert unfound(f"Ito called it {marks[0]}costly and cruel to tenants{marks[1]}.") == ["cruel"]
    assert unfound(f"Ito called it {marks[0]}costly and unfair to tenants{marks[1]}.") == []


@pytest.mark.parametrize(
    "claim",
    [
        'She said "COSTLY, and unfair to tenants!"',
        'She said "the plan was ... unfair to tenants".',
        'She said "[t]he plan [for rents] was costly".',
        'She said "We don’t intend to close the cafe this year".',
        'She said she had read "The Wind in the Willows".',
        'She said the so-called "fair rent for all" scheme failed.',
        'The "quick and easy" fix failed.',
        'She said "utter rubbish".',
        "She said the tenants' rents and the owners' costs aren't what they're thought to be.",
        'She said the 5" pipe and the other 7" pipe leak.',
    ],
)
def test_faithful_quotations_titles_and_scare_quotes_pass(claim):
    assert unfound(claim) == []


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ('She said "the mayor must resign today".', ["the mayor must resign today"]),
        ('She said "fair to tenants".', ["fair"]),
        ('She said "the rate is 15 points too high".', ["15"]),
        ('She said "we intend to close the café".', ["we intend"]),
        ('She said "unfair to tenants ... the plan was costly".', ["unfair to tenants ... the plan was costly"]),
        ('She said "the plan was costly" and "very unfair to tenants".', ["very"]),
    ],
)
def test_words_that_were_not_said(claim, expected):
    assert unfound(claim) == expected


def test_two_sources_do_not_make_one_speech():
    assert unfound('He said "we will win and we will stay".', ["We will win.", "And we will stay."])
    assert unfound('He said "we will win".', []) == ["we will win"]


def test_any_run_of_a_source_is_found_and_one_changed_word_is_singled_out():
    rng = random.Random(0)
    for _ in range(200):
        words = ["".join(rng.choices("abcdefgh", k=5)) for _ in range(60)]
        start = rng.randrange(45)
        quoted = words[start : start + rng.randint(4, 15)]
        assert unfound(f'He said "{" ".join(quoted)}".', ["other", " ".join(words)]) == []
        quoted[rng.randrange(len(quoted))] = "wrong"
        assert unfound(f'He said "{" ".join(quoted)}".', ["other", " ".join(words)]) == ["wrong"]
