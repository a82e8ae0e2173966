import random
import subprocess
import sys

import pytest
from support import CASES

from claimlab.text.sentences import LONGEST_SENTENCE, joined_lines, sentence_spans, split_sentences

PIECES = ["It rains", ". ", "? ", "\n", "\n\n", "Mr. Ek", '"No."', "<b>", "3.5", "∯", "  ", "(a)", "1. ", "[1, 2]"]
PIECES += ["😀", "\x1c", "\0", "\r\n", "北京。", "؟", "\u2028", "'s", "\ud800", "U.S.", "\x85", "e\u0301", "- "]
PIECES += ["\f", "not that Xy. ", "am 9. ", "Inc. "]


@pytest.mark.parametrize("seed", range(200))
def test_every_character_is_in_exactly_one_sentence(seed):
    draw = random.Random(seed)
    text = "".join(draw.choices(PIECES, k=draw.randrange(80)))
    spans = sentence_spans(text, draw.choice(["en", "nl", "zh", "ar"]))
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())
    assert all(0 < end - start <= LONGEST_SENTENCE and text[start:end].strip() for start, end in spans)


def test_no_repetition_hangs_it():
    """Work that grew with the square of these texts would take hours."""
    units = [*PIECES, "a", ".", "a.", ".[1", "101, ", " ", "'", '"', "(", "a\n", ". a", ".)", "A. "]
    script = "from claimlab.text.sentences import sentence_spans\n"
    script += f"for unit in {ascii(units)}: sentence_spans('Prices rose.[' + unit * (100_000 // len(unit)) + 'x')"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=200)


@pytest.mark.parametrize(
    ("name", "count"),
    [("three-claims-in-a-quote", 3), ("apostrophes", 4), ("one-claim-a-line", 3), ("citation-numbers", 1)],
)
def test_texts_that_mislead_a_splitter(name, count):
    assert len(split_sentences((CASES / f"articles/{name}.txt").read_text(encoding="utf-8"))) == count


@pytest.mark.parametrize(
    "sentences",
    [
        ["Rome lies on the\nTiber and is old.\n", "HOST: Thank you\n", "GUEST: Hello."],
        ["北京是中国的首都。", "北京有两千多万居民。"],
        ["هل هذا صحيح؟ ", "نعم، هذا صحيح."],
        ["Dr. Ek lives in the U.S. now. ", "She paints.[3] ", "It sells."],
    ],
)
def test_wrapped_lines_abbreviations_and_other_scripts(sentences):
    assert split_sentences("".join(sentences)) == [sentence.strip() for sentence in sentences]


@pytest.mark.parametrize(
    "sentence",
    [
        "It is false that Acme Inc. CEO Ann Lee resigned.",
        "It is false that Acme Inc.\nCEO Ann Lee resigned.",
        "Nobody said that Sam Ek Jr. Day was cancelled.",
        "The council denied that Cllr. Ann Lee took a bribe.",
        "Police say Det. Supt. Ek was not there.",
        "It is not true that Preb. Ann Lee resigned.",
        "There is no evidence that the former Yahoo! CEO resigned.",
        "Shares of Ek & Bros. Holdings fell at 4 p.m. Tuesday.",
        "Es ist falsch, dass die Mauer am 9. November 1989 fiel.",
        "Berlin, 9. November 1989: nichts geschah.",
        "Er spielt nicht beim 1. FC Köln, sondern z. B. Schach.",
        "Неправда, что в г. Москве на ул. Ленина закрыт парк.",
        "See https://example.org/find?port=velm if a != b.",
        '"Is it open?" she asked.',
        "It is false that\nAnn Lee resigned.",
        "The police denied\nAnn Lee had resigned.",
        "This claim is false:\nThe mayor resigned.",
        "The port was opened by Queen\n\n\fAnne in 1950.",
    ],
)
def test_a_sentence_stays_whole(sentence):
    assert split_sentences(f"It rained. {sentence} Then it stopped.") == ["It rained.", sentence, "Then it stopped."]


@pytest.mark.parametrize(
    "sentences",
    [
        ["She works at Acme Inc. ", "The firm is small."],
        ["Paris is not in Spain. ", "Rome is in Italy."],
        ["It is false that she visited Rome. ", "Ann stayed home."],
        ["The score was 9. ", "Velm won."],
        ["The reply took 5 ms. ", "It was quick."],
        ["4.2. The tenant pays. ", "Rent is due."],
        ["Flood report\n", "Twelve people died."],
        ["Paris is not in Spain\n", "Rome is in Italy"],
        ["It ended.¹ ", "Velm won."],
        ["Chapter one\n\f", "The port opened."],
    ],
)
def test_sentences_stay_apart(sentences):
    assert split_sentences("".join(sentences)) == [sentence.strip() for sentence in sentences]


@pytest.mark.parametrize(
    ("text", "joined"),
    [
        ("The choir numbers\n46 singers.", "The choir numbers 46 singers."),
        ("Ann Lee\n4 Mill Street\nVelm", "Ann Lee\n4 Mill Street\nVelm"),
        ("Opening hours\nThe pool opens at nine.", "Opening hours\nThe pool opens at nine."),
        ("Staff: 14\nBranches: 3.", "Staff: 14\nBranches: 3."),
    ],
)
def test_a_break_set_by_hand_goes_only_within_a_sentence(text, joined):
    assert joined_lines(text) == joined


@pytest.mark.parametrize("name", ["iPhone", "eBay", "mRNA", "p53"])
def test_a_name_with_a_small_first_letter_can_open_a_sentence(name):
    sentences = ["It was not found.", f"{name} was found, and others too, e.g. {name} copies."]
    assert split_sentences(" ".join(sentences)) == sentences
