"""Statements that somebody merely claimed, denied or confirmed."""

from random import Random

from claimlab.generation.facts import draw_several
from claimlab.generation.rows import Row, marked, phrase, sentence
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS


def framed(true: str, wrong: str | None, random: Random) -> tuple[str, list[Row]]:
    """A frame for the evidence, with `{what}` for a clause, and claims made of that clause and a changed one."""
    who, other = draw_several("speaker", 2, random)

    def said(frame: str, what: str = true, speaker: str = who) -> str:
        return phrase(frame, random).format(who=speaker, what=what)

    kind = random.choice(["claimed", "claimed", "claimed", "denied", "false", "established"])
    if kind == "claimed":
        options = [(said(random.choice(["said", "claimed"])), SUPPORTS), (true, NOT_ENOUGH_INFO)]
        options.append((said("claimed", speaker=marked(other)), NOT_ENOUGH_INFO))
    elif kind == "denied":
        options = [(said("denied"), SUPPORTS), (true, NOT_ENOUGH_INFO)]
        options.append((f"{who} {marked(random.choice(['confirmed', 'said', 'agreed']))} that {true}", REFUTES))
    elif kind == "false":
        options = [(said("false"), SUPPORTS), (true, REFUTES)]
        options += [(wrong, NOT_ENOUGH_INFO)] if wrong else []
    else:
        options = [(true, SUPPORTS), (said("false"), REFUTES)]
        options += [(said("false", wrong), SUPPORTS), (wrong, REFUTES)] if wrong else []
    frame = said("doubted" if kind == "claimed" and random.random() < 0.4 else kind, "{what}")
    name = {"claimed": "merely claimed", "established": "confirmed"}.get(kind, "denial")
    return frame, [Row(sentence(claim), label, name) for claim, label in options]
