import random
import subprocess
import sys

import pytest
from support import CASES

from claimlab.text.sentences import LONGEST_SENTENCE, sentence_spans, split_sentences

PIECES = ["It rains", ". ", "? ", "\n", "\n\n", "Mr. Ek", '"No."', "<b>", "3.5", "∯", "  ", "(a)", "1. ", "[1, 2]"]
PIECES += ["😀", "\x1c", "\0", "\r\n", "北京。", "؟", "\u2028", "'s", "\ud800", "U.S.", "\x85", "e\u0301", "- "]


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
    script += f"for unit in {ascii(units)}: sentence_spans('Prices rose.[' + unit * (200_000 // len(unit)) + 'x')"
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
