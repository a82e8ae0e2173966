"""Which sentences a verdict rests on."""

from collections.abc import Sequence
from dataclasses import replace

from claimlab.records import REFUTES, SUPPORTS, Evidence

CITED_SENTENCES = 5
# A sentence that is this sure by itself decides.
SURE = 0.5
# Failing that, several decide together where they are surer than any one by this much.
JOINT_MARGIN = 0.2


def _deciding(found: Sequence[Evidence], stance: str | None, read: int) -> list[int]:
    together = [at for at, one in enumerate(found) if one.joint_stance]
    if not together:
        return list(range(min(read, len(found))))
    if stance not in (SUPPORTS, REFUTES):
        return []
    column = (SUPPORTS, REFUTES).index(stance)
    alone = {at: one.stance[column] for at, one in enumerate(found) if one.stance}
    sure = [at for at in alone if alone[at] >= SURE]
    # One that was read with a deciding sentence as its context may only repeat that one's reading.
    sure = [
        at
        for at in sure
        if found[at].context not in {found[other].text for other in sure if alone[other] >= alone[at] - 0.05}
    ]
    if sure:
        contexts = {found[at].context for at in sure}
        return sure + [at for at, one in enumerate(found) if one.text in contexts and at not in sure]
    joint = (found[together[0]].joint_stance or ())[column]
    if not alone or joint > max(alone.values()) + JOINT_MARGIN:
        return together
    return [max(alone, key=alone.__getitem__)]


def cited(found: Sequence[Evidence], stance: str | None, read: int) -> tuple[Evidence, ...]:
    """The deciding sentences first, and marked. Where their readings are not known, those are the `read` first."""
    deciding = _deciding(found, stance, read) if read else []
    found = [replace(one, joint_vector=None) if one.joint_stance else one for one in found]
    rest = (one for at, one in enumerate(found) if at not in deciding)
    return (*(replace(found[at], decisive=True) for at in deciding), *rest)[:CITED_SENTENCES]
