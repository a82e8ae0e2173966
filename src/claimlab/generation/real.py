"""Groups of claims made by editing the sentences of real pages."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from claimlab.evidence.page import Page
from claimlab.generation import edits
from claimlab.generation.edits import NAME, Edit, applied
from claimlab.generation.rewording import as_clause, has_verb, plain, shortened, with_synonyms, without_tail
from claimlab.generation.rows import Group, Row, marked, sentence, unmarked, word_lists
from claimlab.generation.speech import framed
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, Evidence

FEWEST_WORDS, MOST_WORDS = 6, 30
UNSAID = "unsaid"
_PLAIN_KINDS = {"reworded", UNSAID}
_EASY_KINDS = _PLAIN_KINDS | {"opposite", "other date", "other name", "other subject", "other value"}
_RARE_KINDS = {"equal amount", "rounded", "other year and value", "other modifier and value", "speaker"}
_ONE_OFF_KINDS = ("other date", "other name")
_MESSY = re.compile(
    r"""["“”`{}<>|\[\]()?!;:\\*_=•\ue000\ue001]|''|, ?,|\b(?:I|[Yy]ou|[Yy]our|[Mm]y|me)\b|\.\.|[a-z]\. ?[A-Z]"""
    r"|[A-Z]{3} ?[-–—]+ ?[A-Z][a-z]| (?:of|as|or|in|to),|#| x \d"
)
_POINTS_BACK = re.compile(r"(?i)(?:this|these|that|those|such|they|their|its|his|her|it|he|she|both|but|and|or|so)\b")
_SPEAKER = re.compile(rf"(?<![A-Za-z.] )({NAME}) (?:said|says|told)\b|(?:said|[Aa]ccording to) ({NAME})(?=,|$)")


@dataclass(frozen=True)
class Statement:
    position: int
    clause: str
    # Where the page's subject opens the clause: its name, and the pronoun that stood or could stand for it.
    subject: str = ""
    pronoun: str = ""
    # "film", "city" and so on, or for a person the pronoun.
    sort: str = ""


def _statements(page: Page, common_words: set[str]) -> list[Statement]:
    """The page's clean sentences, with its title in place of a pronoun that surely means it."""
    texts = [plain(text) if len(text) < 600 else "" for _, text in page.sentences]
    whole, name = ". ".join(texts), plain(page.title.replace("_", " "))
    people = set(re.findall(r"\b(he|she)\b", whole.lower()))
    is_person = bool(re.fullmatch(NAME, name) and re.search(r"born|\d{4} (?:--|–)", page.sentences[0][1]))
    sorts = "|".join(word_lists("phrases")["sorts"])
    thing = re.search(
        rf" (?:is|was) (?:an?|the) (?:(?!of |in |for )\S+ ){{0,7}}?({sorts})\b(?! [a-z]+[eo]r\b)", texts[0]
    )
    pronoun = (people.pop() if len(people) == 1 else "") if is_person else "it" if thing else ""
    sort = thing[1] if thing and not is_person else pronoun
    opening = re.compile(rf"((?:The )?{re.escape(name)}) (?=is |was |has |had |[a-z]+ed )") if name else None
    short_name = re.escape(name.split()[-1]) if is_person else f"The {sort}"
    statements, full_name, is_topic = [], name, False
    for position, text in enumerate(texts):
        subject = ""
        if opening and (found := opening.match(text)):
            subject = full_name = found[1]
        elif pronoun and (is_topic or is_person) and re.match(rf"{pronoun.title()} (?!.*\b(?:that|to)\b)", text):
            subject, text = full_name, full_name + text[len(pronoun) :]
        elif pronoun and (found := re.match(rf"{short_name} (?=is |was |has |had |won |[a-z]+ed )", text)):
            subject, text = full_name, f"{full_name} {text[found.end() :]}"
        is_topic = bool(subject)
        is_clean = FEWEST_WORDS <= len(text.split()) <= MOST_WORDS and not _MESSY.search(text) and has_verb(text)
        raw = page.sentences[position][1]
        is_whole = raw.rstrip().endswith(".") and text[:1].isupper() and len(raw.split()) <= MOST_WORDS + 8
        # An item under a lead-in, such as "Common myths:", may not be meant as it stands.
        is_whole &= not (page.contexts and page.contexts[position])
        if is_clean and is_whole and (subject or not _POINTS_BACK.match(text)):
            clause = text if subject else as_clause(text, whole, common_words)
            statements.append(Statement(position, clause, subject, *([pronoun, sort] if subject else [])))
    return statements


def _content(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}|\d+", text.lower())}


def _is_unsaid(clause: str, said: str) -> bool:
    return len(_content(clause) - _content(said)) >= max(3, len(_content(clause)) * 0.6)


def _said(evidence: Sequence[Evidence]) -> str:
    return " ".join(f"{one.title} {one.text}" for one in evidence)


class _Editor:
    """Makes groups. It remembers the subjects of other pages, to put in place of a page's own."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.subjects: dict[str, list[str]] = defaultdict(list)

    def _evidence(self, page: Page, needed: list[Statement], others: list[Statement]) -> tuple[Evidence, ...]:
        extra = self.random.choices([0, 1, 2, 4], [45, 38, 14, 3])[0] if len(needed) == 1 else 0
        chosen = needed + self.random.sample(others, min(extra, len(others)))
        found = [page.evidence(one.position, math.nan) for one in sorted(chosen, key=lambda one: one.position)]
        is_titled = any(one.subject for one in needed) or self.random.random() < 0.5
        return tuple(found if is_titled else [replace(one, title="") for one in found])

    def _strangers(self, sort: str, said: str) -> list[str]:
        names = self.subjects[sort][-30:]
        return [name for name in names if not any(word in said for word in name.split() if word != "The")]

    def _elsewhere(self, statement: Statement, clause: str, said: str) -> list[Edit]:
        found = edits.other_scopes(clause, self.random)
        people = self._strangers("he", said) + self._strangers("she", said)
        if people and (speaker := _SPEAKER.search(clause)):
            found.append(Edit(*speaker.span(speaker.lastindex or 0), self.random.choice(people), "speaker"))
        found = [edit for edit in found if edit.words.lower() not in said.lower()]
        subject, names = statement.subject, self._strangers(statement.sort, said)
        if subject and names and clause.startswith(subject) and edits.can_be_said_of_others(clause[len(subject) :]):
            name = self.random.choice(names)
            if statement.pronoun != "it" and self.random.random() < 0.5:
                # A namesake is harder to tell apart than a stranger.
                name = " ".join([name.split()[0], subject.split()[-1]])
            found = found or [Edit(0, len(subject), name, "other subject")]
        return found

    def _wrong(self, clause: str, said: str) -> Edit | None:
        if self.random.random() < 0.7 and (misplaced := edits.misplaced_amount(clause, self.random)):
            return misplaced
        options = edits.other_values(clause, self._strangers("he", said), self.random)
        options = [edit for edit in options if not re.search(rf"(?<!\w){re.escape(edit.words)}(?!\w)", said)]
        return self.random.choice(options) if options else None

    def _near_misses(self, statement: Statement, said: str) -> list[Row]:
        random = self.random
        clause = shortened(statement.clause, random)
        wrong, true = self._wrong(clause, said), Row(clause, SUPPORTS, "reworded")
        if random.random() < 0.55 and (amounts := edits.same_amounts(clause, random)):
            true = Row(applied(clause, amounts[0]), SUPPORTS, amounts[0].kind)
            wrong = wrong if wrong and wrong.kind in ("other unit", "misplaced value") else amounts[1]
        rows = [true, *([Row(applied(clause, wrong), REFUTES, wrong.kind)] if wrong else [])]
        scopes = self._elsewhere(statement, clause, said)
        if scopes:
            scope = random.choice(scopes)
            if wrong and edits.apart(scope, wrong) and random.random() < 0.85:
                rows.append(Row(applied(clause, scope, wrong), NOT_ENOUGH_INFO, f"{scope.kind} and value"))
            else:
                rows.append(Row(applied(clause, scope), NOT_ENOUGH_INFO, scope.kind))
        denial = edits.negation(clause)
        if denial and wrong and denial.end <= wrong.start and wrong.kind in _ONE_OFF_KINDS and random.random() < 0.4:
            rows = [Row(applied(clause, denial, wrong), SUPPORTS, "negation")]
            rows.append(Row(applied(clause, denial), REFUTES, "negation"))
            if scopes and edits.apart(scopes[0], denial):
                rows.append(Row(applied(clause, scopes[0], denial), NOT_ENOUGH_INFO, "negation"))
        return rows

    def _unsaid(self, others: list[Statement], said: str) -> list[Row]:
        """A neighbouring sentence that the evidence lacks. One with a number is the likeliest to look refuted."""
        clauses = [shortened(one.clause, self.random) for one in others]
        clauses = [clause for clause in clauses if _is_unsaid(clause, said)]
        clauses = [clause for clause in clauses if any(map(str.isdigit, clause))] or clauses
        return [Row(marked(self.random.choice(clauses)), NOT_ENOUGH_INFO, UNSAID)] if clauses else []

    def _with_pronoun(self, statement: Statement, rows: list[Row], others: list[Statement]) -> list[Row]:
        """The subject moves into a preceding sentence, which the evidence may or may not bear out."""
        earlier = [one for one in others if one.subject and len(one.clause.split()) < 18]
        if not earlier:
            return rows
        before, moved = self.random.choice(earlier), []
        predicate = before.clause[len(before.subject) :]
        if self.random.random() < 0.3 and (wrong := self._wrong(predicate, "")):
            predicate = unmarked(applied(predicate, wrong))
        for row in rows:
            name, pronoun, length = statement.subject, statement.pronoun, len(statement.subject)
            if not row.claim.startswith(name):
                if not row.spans or row.spans[0][0]:
                    return rows
                name, pronoun = row.text[: row.spans[0][1]], marked(pronoun)
                length = len(marked(name))
            moved.append(Row(pronoun + row.claim[length:], row.label, "pronoun in claim", sentence(name + predicate)))
        return moved

    def _two_facts(self, page: Page, first: Statement, others: list[Statement]) -> Group | None:
        short = [one for one in others if len(one.clause.split()) <= 22]
        if len(short) < 2 or len(first.clause.split()) > 22:
            return None
        second, unsaid = self.random.sample(short, 2)
        evidence = self._evidence(page, [first, second], [])
        said = _said(evidence)
        kept, edited, invented = (shortened(one.clause, self.random) for one in (first, second, unsaid))
        options = [(edited, SUPPORTS)]
        if wrong := self._wrong(edited, said):
            options.append((applied(edited, wrong), REFUTES))
        if _is_unsaid(invented, said):
            options.append((marked(invented), NOT_ENOUGH_INFO))
        link, order = self.random.choice([", and ", ", and ", "; "]), self.random.choice([1, -1])
        return Group(evidence, [Row(link.join([kept, one][::order]), label, "several facts") for one, label in options])

    def _cut_detail(self, page: Page, statement: Statement) -> Group | None:
        """The evidence loses a sentence's last clause, and a claim keeps it."""
        parts = without_tail(statement.clause)
        if not parts or len(_content(parts[1]) - _content(f"{page.title} {parts[0]}")) < 3:
            return None
        head, tail = parts
        if re.search(r"equivalent|equal|mean|making|suggesting", tail):
            return None  # It may follow from the rest.
        found = page.evidence(statement.position, math.nan)
        rows = [Row(head, SUPPORTS, "added detail"), Row(f"{head}, {marked(tail)}", NOT_ENOUGH_INFO, "added detail")]
        return Group((replace(found, text=sentence(head)),), rows)

    def _reported(self, page: Page, statement: Statement) -> Group | None:
        clause = shortened(statement.clause, self.random)
        if (
            "," in clause
            or edits.UNSURE.search(clause)
            or re.search(r"\b(?:said|says|that|and|[Ww]e|[Oo]ur)\b", clause)
        ):
            return None
        wrong = self._wrong(clause, "")
        frame, rows = framed(
            clause, applied(clause, wrong) if wrong and wrong.kind != "opposite" else None, self.random
        )
        found = replace(page.evidence(statement.position, math.nan), text=sentence(frame.format(what=clause)))
        return Group((found,), rows)

    def group(self, page: Page, statement: Statement, others: list[Statement]) -> Group | None:
        chance = self.random.random()
        if chance < 0.03:
            group = self._two_facts(page, statement, others)
        elif chance < 0.12:
            group = self._cut_detail(page, statement)
        elif chance < 0.16:
            group = self._reported(page, statement)
        else:
            evidence = self._evidence(page, [statement], others)
            rows = self._near_misses(statement, _said(evidence))
            if statement.pronoun and self.random.random() < 0.3:
                rows = self._with_pronoun(statement, rows, others)
            if all(row.label != NOT_ENOUGH_INFO for row in rows) and not rows[0].preceding:
                rows += self._unsaid(others, _said(evidence))
            group = Group(evidence, rows)
        if group is None or len(group.rows) < 2:
            return None
        seed = self.random.random()
        rows = [replace(row, claim=sentence(with_synonyms(row.claim, seed))) for row in group.rows]
        return replace(group, rows=rows)


def _is_easy(group: Group) -> bool:
    """Whether it only shows what an NLI model mostly knows already."""
    kinds = {row.kind for row in group.rows}
    said = _content(_said(group.evidence))
    copies = [row.label for row in group.rows if _content(row.text) <= said]
    return kinds <= _EASY_KINDS or (copies == [SUPPORTS] and not kinds & _RARE_KINDS)


def real_groups(pages: Sequence[Page], random: Random) -> Iterator[Group]:
    """At most one group for each sentence. The pages take turns, so that a long one does not crowd out the rest,
    and most easy groups wait until the pages have no others."""
    editor, shuffled = _Editor(random), [page for page in random.sample(list(pages), len(pages)) if page.sentences]
    sample = " ".join(text for page in shuffled[:300] for _, text in page.sentences[:30])
    common_words = set(re.findall(r"(?<= )[a-z]+(?= )", sample))
    easy: list[Group] = []
    plainest: list[Group] = []

    def of_page(page: Page) -> Iterator[Group]:
        statements = _statements(page, common_words)
        if named := next((one for one in statements if one.sort), None):
            editor.subjects[named.sort].append(named.subject)
        for at in random.sample(range(len(statements)), len(statements)):
            near = statements[max(at - 5, 0) : at] + statements[at + 1 : at + 6]
            if group := editor.group(page, statements[at], near):
                if {row.kind for row in group.rows} <= _PLAIN_KINDS:
                    plainest.append(group)
                elif _is_easy(group) and random.random() < 0.7:
                    easy.append(group)
                else:
                    yield group

    waiting = deque(map(of_page, shuffled))
    while waiting:
        groups = waiting.popleft()
        if group := next(groups, None):
            waiting.append(groups)
            yield group
    yield from easy + plainest
