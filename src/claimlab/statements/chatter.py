"""English clauses that state nothing about the world: greetings, offers of help and refusals."""

import re

from claimlab.statements.citations import KINDS_OF_DOCUMENT, SOURCES
from claimlab.statements.traced import Traced

COURTESY, REFUSAL = "a greeting or an offer of help", "a refusal, or says that the sources do not tell"

_IM = r"I(?:['’]m| am)"
_LINK = r"(?:(?:however|but|and|so|also|therefore|thus|unfortunately|otherwise|additionally|overall|that said),? )*"
_NOTE = r"(?:(?:please )?note(?: that|:) |it(?:['’]s| is| should be) (?:important to note|worth noting|noted) that )?"
# These open a sentence that may go on to state something.
_OPENER = re.compile(
    rf"(?:(?:sure(?: thing)?|certainly|absolutely|definitely|of course|okay|ok|alright|no problem|unfortunately"
    rf"|sorry|(?:my )?apologies"
    rf"|{_IM} (?:so |very |really )?(?:sorry|afraid)|I apologi[sz]e(?: for (?:the|any) \w+)?|hi|hello|hey|hi there"
    r"|hello there|thanks|thank you|(?:thanks|thank you) for (?:asking|your \w+|reaching out)|good (?:morning|afternoon"
    r"|evening)|(?:that['’]s an? |that is an? |what an? )?(?:great|good|excellent) question|as an AI(?: [\w ]{1,20})?)"
    r"(?:[,!.:]+|(?: ?[—–]| -))(?: but)? ?|(?:(?:final |short )?answer|summary|tl;dr): (?=\S))+",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    _LINK
    + "(?:"
    + "|".join(
        [
            r"(?:thank you|thanks)\b(?! to\b)|you(?:['’]re| are) welcome|(?:hi|hello|hey|dear)(?: \w+){0,2}\W*$",
            r"sorry (?:about|for)\b|(?:you(?:['’]re| are) right|my mistake|that(?:['’]s| is) (?:it|all))[^\w]*"
            r"(?:my \w+\W*)?$",
            rf"{_IM} (?:always )?here (?:if|for|to)\b|(?:our|the) [\w ]{{0,20}}team (?:will|would) be "
            rf"(?:happy|glad) to\b",
            r"(?:please )?(?:see|refer to) [^\d.,]{1,60} for (?:more |further |full )?(?:details|information)\W*$",
            r"(?:I |we )?hope (?:this|that|it|you|the above)\b|good luck|enjoy(?: your [\w -]{1,40})?\W*$",
            r"have an? (?:great|nice|good|wonderful) \w+\W*$|(?:best|kind) (?:regards|wishes)|happy \w+ing\W*$",
            r"(?:please |just )?(?:let (?:me|us) know|feel free to (?:ask|reach|let|contact)|"
            r"(?:do not|don['’]t) hesitate)",
            r"(?:if|should) (?:you|there)\b[^.]{0,150}\b(?:let (?:me|us) know|feel free|just ask|hesitate|I"
            r"(?:['’]d|['’]ll| can| will| would)\b)",
            rf"(?:{_IM} |I(?:['’]d|['’]ll| would| will) be )?(?:happy|glad|here) to (?:help|assist|answer|explain)",
            r"I can (?:certainly |definitely |also )?(?:help|assist)\b|let me "
            r"(?:help|explain|check|summari[sz]e|break|look)",
            rf"{_IM} (?:sorry|glad) (?:to hear|for|about|you)\b|I understand (?:your|how|that you)\b",
            r"(?:please )?(?:provide|share|give me) (?:me with )?(?:more|additional|further)\b",
            # Advice to ask elsewhere. With a number or an address it is a statement.
            r"(?:(?:for|if you)\b[^,.]{1,80}, )?(?:please |(?:I|we)(?:['’]d| would)? (?:recommend|suggest) "
            r"(?:that )?(?:you )?"
            r"|you (?:may|might) (?:want|wish|need) to )(?:contact|reach(?:ing)? out|consult|check(?:ing)? "
            r"(?:with|the)|refer)"
            r"(?:ring|ing)?\b[^\d@/]*$",
            r"for (?:more|further) \w+, (?:contact|consult|see)\b[^\d@/]*$",
        ]
    )
    + ")",
    re.IGNORECASE,
)
_NOT = r"(?: not|n['’]t)"
_TELL = (
    r"(?:say|mention|specify|provide|contain|include|state|give|cover|address|discuss|offer|indicate|list|explain"
    r"|describe|answer|detail|tell|clarify|have|make|seem|appear|define|reveal|compare)"
)
_TOLD = (
    r"(?:mentioned|specified|provided|stated|given|covered|addressed|discussed|listed|included|available|found|clear)"
)
_PLAINLY = r"(?:\w+ly )?"
_REFUSAL = re.compile(
    _LINK
    + _NOTE
    + "(?:(?:while|although|though|since|as|because) )?(?:"
    + "|".join(
        [
            rf"I {_PLAINLY}(?:do{_NOT}|did{_NOT}|could{_NOT}|can ?not|can['’]t|won['’]t|was{_NOT} able to"
            rf"|was unable to) {_PLAINLY}"
            r"(?:know|find|answer|help|assist|provide|say|tell|see|locate|determine|confirm|verify|give|share"
            r"|offer|access"
            r"|comment|be (?:sure|certain|able)|do that|have (?:\w+ ){0,3}"
            r"(?:information|access|details?|data|answer|context))",
            rf"{_IM} (?:unable|not able|not {_PLAINLY}(?:sure|certain)|unsure|not aware)|I (?:have|found|see) no\b",
            r"(?:it is )?(?:unable to|cannot|can['’]t) (?:answer|determine|provide|find)\b",
            r"(?:it(?:['’]s| is) (?:not possible|impossible|difficult)|we (?:are unable|cannot)) (?:to )?"
            r"(?:answer|determine|say|provide an? \w* ?answer)\b",
            rf"{SOURCES} (?:{_PLAINLY}(?:do|does|did){_NOT} {_PLAINLY}{_TELL}|(?:\w+s|{_TELL}) (?:no|nothing)\b"
            rf"|lacks?\b"
            r"|(?:is|are) (?:silent|insufficient|not (?:enough|sufficient|relevant)))",
            rf"{KINDS_OF_DOCUMENT} do(?:es)?{_NOT} {_PLAINLY}"
            rf"(?:say|mention|specify|state|discuss|(?:\w+ ){{1,3}}information)",
            rf"(?:none|neither) of {SOURCES}|nothing in {SOURCES}|(?:it|they) (?:do|does){_NOT} {_PLAINLY}"
            rf"(?:say|mention|specify)",
            rf"there(?:['’]s| is| are| was)(?: no|{_NOT} (?:enough|any|sufficient)| insufficient) (?:\w+ ){{0,2}}"
            r"(?:information|mention|details?|answer)\b",
            r"(?:no|not enough|insufficient) (?:\w+ )?(?:information|mention|details)\b"
            r"(?!.*\b(?:released|disclosed|announced|shared|leaked|stolen|stored|collected|sent)\b)",
            rf"(?:none |nothing |not )(?:is )?{_TOLD} in {SOURCES}|(?:an? |the )(?:\w+ )?answer cannot be\b",
            r"if [^,]{1,100}, unable to answer|this answer is based (?:solely |only )?on\b",
            rf"(?:(?!\b(?:but|which|is|are|was|were|has|have|costs?|offers?)\b)[^;]){{1,150}}\b"
            rf"(?:is|are|was|were){_NOT} {_PLAINLY}"
            rf"(?:{_TOLD} (?:anywhere )?(?:in|by|from|within) {SOURCES}|(?:mentioned|specified|stated)\W*$)",
            rf"[^,;]{{1,150}} can ?not be (?:answered|determined) (?:from|with|using|based on) {SOURCES}",
        ]
    )
    + ")",
    re.IGNORECASE,
)
# Where one clause ends and another, which may state something, begins.
_JOINT = re.compile(
    r"(?:,? but|, (?:although|though|however|yet|while|so|only that)|;(?: however)?| ?[—–]| -)[, ]+(?=\w)|—(?=\w)"
    r"|,? and (?=I\b|please\b|let me\b|feel free\b)|, and (?=(?:remember|note) that|(?:it|they|you|there) )"
    r"|, (?=which (?:only |just )?(?:say|state|mention)s? that )",
    re.IGNORECASE,
)
# "Let us know within 14 days" sets terms.
_TERMS = re.compile(r"\b(?:within|before|by|at|on|call) \+?\d|\w@\w")
_CONCESSION = re.compile(rf"{_LINK}(?:while|although|though) [^,]{{1,200}}, ", re.IGNORECASE)
_THEY_SAY = re.compile(
    r"(?:remember|note) that |(?:it|they|which) (?:do |does |only |just )?"
    r"(?:say|state|mention|note|indicate)s? that |I can (?:tell you|say|confirm) that "
)


def _kind(clause: str) -> str:
    if _REFUSAL.match(clause):
        return REFUSAL
    return COURTESY if _COURTESY.match(clause) and not _TERMS.search(clause) else ""


def _clauses(text: str) -> list[tuple[int, int]]:
    joints = [joint.span() for joint in _JOINT.finditer(text)]
    if (concession := _CONCESSION.match(text)) and not (joints and joints[0][0] < concession.end()):
        joints.insert(0, (concession.end() - 2, concession.end()))
    edges = [0, *(edge for joint in joints for edge in joint), len(text)]
    return list(zip(edges[::2], edges[1::2], strict=True))


def without_chatter(sentence: Traced) -> tuple[Traced, str]:
    """What a sentence states. Where that is nothing, also what it is instead."""
    if opener := _OPENER.match(sentence.text):
        sentence = sentence[opener.end() :]
        if not re.search(r"\w", sentence.text):
            return sentence[:0], COURTESY
    clauses = _clauses(sentence.text)
    kinds = [_kind(sentence.text[start:end]) for start, end in clauses]
    if not (stating := [clause for clause, kind in zip(clauses, kinds, strict=True) if not kind]):
        return sentence[:0], kinds[0]
    stated = sentence[stating[0][0] : stating[-1][1]]
    if kinds[0] and (said := _THEY_SAY.match(stated.text)):
        stated = stated[said.end() :]
    return stated, ""
