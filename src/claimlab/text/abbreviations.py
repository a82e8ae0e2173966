"""Words that tell the sentence splitter whether a full stop or a line break ends a sentence."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These stand before what they belong to, so they hardly ever end a sentence. English ones count in every language.
ABBREVIATIONS = {
    "en": _words(
        "mr mrs ms dr prof st mt ft gen col lt maj capt sgt cpl adm cmdr sen rep gov pres rev hon messrs "
        "vs v cf e.g i.e viz approx dhr mevr mme"
    ),
    "nl": _words("mw ir ing drs bijv bv o.a m.b.t i.p.v d.w.z ca resp zgn"),
    "de": _words("hr fr bzw ca vgl z.b d.h u.a sog ggf evtl inkl"),
    "fr": _words("mlle mgr me ste env p.ex"),
    "es": _words("sr sra srta dra ud uds lic ing av aprox"),
}
BEFORE_A_NUMBER = _words(
    "no nos nr vol fig figs eq p pp ch sec art ref tab al ca c jan feb mar apr jun jul aug sep sept oct nov dec"
)
# After "U.S." or "plan B.", one of these begins a new sentence, where another word is more likely part of a name.
SENTENCE_OPENERS = _words(
    "The This That These Those There It Its He His She Her They Their We Our You In On At But And However After "
    "Before When While If As For By An Some Many Most"
)
NEVER_LAST = _words(
    "a an the of in on at to by for from with and or than its their de het een van der die das le la el"
)
