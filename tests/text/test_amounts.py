import random
import re

import pytest

from claimlab.text.amounts import find_amounts, restated


@pytest.mark.parametrize(
    ("evidence", "claim", "expected"),
    [
        ("after 120 minutes.", "after 2 hours", "after 120 minutes (2 hours)."),
        ("after 120 minutes", "after 12 hours", "after 120 minutes (2 hours)"),
        ("60 minutes", "3 hours", "60 minutes (1 hour)"),
        ("half an hour", "30 minutes", "half an hour (30 minutes)"),
        ("two and a half years", "30 months", "two and a half years (30 months)"),
        ("a $2.5 million refit", "$2,500,000", "a $2.5 million ($2,500,000) refit"),
        ("$2,500,000", "$3m", "$2,500,000 ($2.5m)"),
        ("$ 37 million", "37 million dollars", "$ 37 million (37 million dollars)"),
        ("EUR 48,000", "€48,000", "EUR 48,000 (€48,000)"),
        ("24 months", "Two years", "24 months (two years)"),
        ("a 24-month term", "a two-year term", "a 24-month (two-year) term"),
        ("2 GB", "2 TB", "2 GB (0.002 TB)"),
        ("1,500 m", "1.5 km", "1,500 m (1.5 km)"),
        ("10 km", "6.2 miles", "10 km (about 6.2 miles)"),
        ("3 tonnes", "3,000 kg", "3 tonnes (3,000 kg)"),
        ("12 per cent", "12%", "12 per cent (12%)"),
        ("twenty-five staff", "25 staff", "twenty-five (25) staff"),
        ("two hundred and fifty staff", "250 staff", "two hundred and fifty (250) staff"),
        ("1.2 million people", "1,300,000 people", "1.2 million (1,200,000) people"),
        ("52056 people", "52,056 people", "52056 (52,056) people"),
    ],
)
def test_an_amount_is_also_given_the_claims_way(evidence, claim, expected):
    assert restated(evidence, claim) == expected


@pytest.mark.parametrize(
    ("evidence", "claim"),
    [
        ("$2.5 million", "€2,500,000"),
        ("A$2 million", "$2,000,000"),
        ("£5 million", "5,000,000 pounds"),
        ("30 days", "one month"),
        ("10 km", "7 miles"),
        ("2 hours", "2 hours"),
        ("2 hours", "3 hours"),
        ("3.2 %", "3.2%"),
        ("3.60 million", "3.60 million"),
        ("5.00 kg", "5 kg"),
        ("three cats", "4 dogs"),
        ("one of them", "1 of them"),
        ("60-120 minutes", "2 hours"),
        ("between 60 and 120 minutes", "2 hours"),
        ("2 hours 30 minutes", "150 minutes"),
        ("120 minutes (2 hours)", "2 hours"),
        ("60 km/h", "60,000 m"),
        ("COVID-19", "nineteen"),
        ("two thirds", "2"),
        ("a twenty-second birthday", "20 seconds"),
        ("in 1999", "1,999 people"),
        ("No amounts here.", ""),
    ],
)
def test_evidence_is_unchanged_where_nothing_applies(evidence, claim):
    assert restated(evidence, claim) == evidence


def test_restating_only_adds_brackets_that_hold_an_equal_amount():
    rng = random.Random(0)
    units = ["minutes", "hours", "days", "weeks", "months", "years", "kg", "g", "GB", "TB", "million", "%"]
    added = 0
    for _ in range(2000):
        own, claim = (f"{rng.choice([1, 2, 6, 14, 24, 120, 1500, 2.5, 'six'])} {rng.choice(units)}" for _ in range(2))
        result = restated(f"It is {own}, they say.", claim)
        assert re.sub(r" \(.*\)", "", result) == f"It is {own}, they say."
        assert restated(result, claim) == result
        if "(" in result and "about" not in result:
            one, other = find_amounts(result)
            assert (one.dimension, one.value) == (other.dimension, other.value)
            added += 1
    assert added > 50
