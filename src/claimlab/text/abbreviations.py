"""Words that tell the sentence splitter whether a full stop or a line break ends a sentence."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These stand before what they belong to, so they hardly ever end a sentence. A text's language is often not known,
# so they count in every language.
TITLES = _words(
    """
    mr mrs ms mx dr drs prof profs gen col lt maj capt cpt sgt cpl pvt pte adm cmdr cdr brig lieut sen sens rep reps
    gov govs pres rev revd fr msgr hon rt messrs cllr cllrs clr ald amb atty supt insp det asst dir exec treas secy
    vs v cf e.g i.e viz approx incl excl esp
    dhr mevr mw bijv o.a m.b.t i.p.v d.w.z zgn hr bzw vgl z.b d.h u.a sog ggf evtl inkl zzgl geb dipl
    mme mlle mgr p.ex sra srta dra aprox dott avv ул проф св тов
    """
)
# These are also words, or end sentences, in other languages.
TITLES_BY_LANGUAGE = {
    "nl": _words("ir ing bv ca resp"),
    "de": _words("ca st"),
    "fr": _words("me ste env"),
    "es": _words("sr ud uds lic ing av"),
}
# These may end a sentence. They do only before a word that surely opens one.
MAY_END = _words(
    """
    inc ltd co corp plc llc bros pty cie jr sr jnr snr esq st ste mt ft ave blvd rd hwy dept univ assn assoc inst intl
    natl govt hosp mfg etc al ph.d calif fla tex ariz colo conn mich minn tenn okla mio mrd usw str
    sig ing ul tzw np г гг им
    """
)
BEFORE_A_NUMBER = _words(
    """
    no nos nr vol vols fig figs eq p pp ch chap sec sect art para ref tab ca c est tel ext ver rs abs
    jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thur thurs fri sat sun min max avg
    """
)
# With a capital, one of these begins a sentence, where another word may be part of a name.
SENTENCE_OPENERS = _words(
    """
    The This That These Those There It Its He His She Her They Their We Our You Your In On At But And However After
    Before When While If As For By An Some Many Most Then Today Yesterday Since Although Because Both Each Every With
    From During Despite Meanwhile According Now Here What Why How Nobody None Neither Such Also Yet Last Later Please
    Der Die Das Er Sie Es Wir Ich Ein Eine Im Am Aber Dann Danach Het Hij Zij Wij Il Elle Ils Nous
    """
)
# A line that ends in one of these goes on.
NEVER_LAST = _words(
    """
    a an the of in on at to by for from with and or than its their his our your that whether because although but nor
    into onto between against without per about has have had is are was were been not never whose which
    de het een van der die das dass und le la el
    """
)
# German, Danish and Norwegian write "the 9th" as "9.", before a month or after one of these.
BEFORE_AN_ORDINAL = _words(
    "am im vom zum zur beim der den dem des das zwischen ihr ihre ihrem ihren seine seinem seinen"
)
MONTHS_AFTER_AN_ORDINAL = _words(
    """
    Januar Jänner Februar März April Mai Juni Juli August September Oktober November Dezember
    Jan Feb Aug Sep Sept Okt Nov Dez Jahrhundert Jahrhunderts Jh
    """
)
ORDINALS_WITH_A_STOP = _words("de da no nb nn fi cs sk hu pl tr sl hr et lv is")
DENIALS = _words(
    """
    no not never nor neither none nobody cannot false falsely untrue wrong wrongly incorrect myth myths hoax rumor
    rumors rumour rumours deny denies denied denying dispute disputes disputed reject rejects rejected refute refutes
    refuted debunked doubt doubts doubted unlikely nicht kein keine falsch niet geen onjuist pas faux falso
    """
)
