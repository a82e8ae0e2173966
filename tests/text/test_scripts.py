import pytest

from claimlab.text.scripts import raised, without_marks


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("It has 46¹ singers.", "It has 46 singers."),
        ("It has 85² beds and 10¹ wards.", "It has 85 beds and 10 wards."),
        ("It opened in 1950.¹²It closed.", "It opened in 1950. It closed."),
        ("Velm³ won,¹˒² as in 2019 ⁴.", "Velm won, as in 2019."),
        ("¹ Counted in March.", "Counted in March."),
        ("It holds 10⁶ cells, or 2³² bytes.", "It holds 10^6 cells, or 2^32 bytes."),
        ("It is 3 × 10⁻⁹ m, and 12² = 144.", "It is 3 × 10^-9 m, and 12^2 = 144."),
        ("It covers 40 km² and holds 5m³ of Ca²⁺ at 2 m s⁻¹.", "It covers 40 km² and holds 5m³ of Ca²⁺ at 2 m s⁻¹."),
        ("E = mc², and ¹⁴C decays.", "E = mc², and ¹⁴C decays."),
        ("It costs $19⁹⁹ for 1¹/2 hours.", "It costs $19.99 for 1 1/2 hours."),
    ],
)
def test_marks_go_and_exponents_stay(text, read):
    assert without_marks(text) == read


def test_a_number_that_has_a_footnote_is_its_mark():
    assert without_marks("It has 10² boats and 3 × 10² oars.", notes={"2"}) == "It has 10 boats and 3 × 10^2 oars."


@pytest.mark.parametrize(
    ("before", "text", "read"),
    [
        ("46", "[1]", "46"),
        ("46", "a", "46"),
        ("46", "1, 2", "46"),
        ("46", "†", "46"),
        ("Velm.", "[citation needed]", "Velm."),
        ("the 4", "th", "the 4th"),
        ("Acme", "TM", "AcmeTM"),
        ("2", "n", "2^n"),
        ("10", "0.5", "10^(0.5)"),
        ("10", "−3", "10^-3"),
    ],
)
def test_raised_text_of_other_kinds(before, text, read):
    assert without_marks(before + raised(before, text)) == read
