"""How an English sentence is built, whatever it is about. Saved weights depend on these features and their order."""

import math
import re

_CUES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # An amount.
        r"\d|\b(two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty|forty|fifty|hundreds?|thousands?"
        r"|[mb]illions?|trillions?|percent|half|third|quarter|doubled?|tripled?|twice)\b",
        # The past.
        r"\b(\w{3,}ed|was|were|had|did|didn't|said|went|took|cut|made|gave|lost|got|been|came|has|spent|paid)\b",
        # A plan, a wish or a duty.
        r"'ll\b|\b(will|would|should|must|ought|going to|gonna|want|need|have to|got to|let's|let me|can)\b",
        # An opinion.
        r"\b(think|believe|hope|feel|know)\b",
        r"\?",
        # A comparison.
        r"\b(than|most|highest|lowest|largest|biggest|worst|fewer|record|ever|only)\b",
    )
)
USUAL_WORDS = 12
# Beside an embedding of length 1, and under one penalty with it.
SCALE = 0.3
FORM_FEATURES = len(_CUES) + 1


def form_features(text: str) -> list[float]:
    text = text.replace("\u2019", "'")
    length = math.log(max(len(text.split()), 1) / USUAL_WORDS)
    return [SCALE * value for value in (*(bool(cue.search(text)) for cue in _CUES), length)]
