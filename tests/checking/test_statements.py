import random

import pytest

from claimlab.data.claims import clean_text
from claimlab.documents.blocks import Block
from claimlab.statements import chatter, split
from claimlab.statements.layout import layout
from claimlab.statements.split import split_statements

Q = "What is the fee?"


def read(text, question=None, is_answer=True):
    return split_statements(layout(text)[1], question, is_answer=is_answer)


def claims(text, question=None, is_answer=True):
    found = (one for one in read(text, question, is_answer) if not one.reason)
    return [f"({one.preceding}) {one.claim.text}" if one.preceding else one.claim.text for one in found]


@pytest.mark.parametrize(
    "text",
    [
        "I don't know.",
        "Sorry, I cannot answer that question.",
        "I'm sorry, I can't help with questions about the Ennis lighthouse.",
        "I am not sure how tall the Ennis lighthouse is.",
        "Let me know if you would like to hear more about version 4.2.",
        "I'm sorry, but I couldn't find anything about Brazil in the provided documents. Please contact our team.",
        "Hi there! Thanks for reaching out. Great question! Sorry about that. Happy to help further.",
        "You're right, my mistake. I apologize for the confusion. I'm here if you need anything else.",
        "If you need anything else, just let me know! Would you like more details? Hope that helps 😊",
        "As an AI language model, I don't have access to real-time data.",
        "Unable to answer based on given passages. Passage 3 does not provide any prices.",
        "Based on the context, I can’t say. That isn't covered in the provided context.",
        "The handbook does not mention remote work. The policy doesn't say whether gift cards expire.",
        "The ambience, music, and parking are not specified in the provided data.",
        "Unfortunately, there is no information about that. You may want to check the website or contact support.",
        "Sure! Here is a summary of the article in 90 words:",
        "## Key features of the Pro plan\n\n```bash\npip install x\n```\n\n**Sources:**\n- refund.md\n- [2] Contract",
    ],
)
def test_what_states_nothing_is_not_checked(text):
    assert read(text) and claims(text, Q) == []


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("Unfortunately, the documents don't mention Linux, but Windows 8 was dropped.", "Windows 8 was dropped."),
        ("I don't have information about pricing; however, the term is 24 months.", "the term is 24 months."),
        ("While the sources do not give a price, the plan has 30 days.", "the plan has 30 days."),
        ("The fee is $15, but the documents do not say when it is due.", "The fee is $15"),
        ("I couldn't find it in the documents, which only say that the term is long.", "the term is long."),
        ("I hope this helps, and remember that refunds take 5 days.", "refunds take 5 days."),
        ("Sure, the limit is 2 GB, and let me know if you need more.", "the limit is 2 GB"),
        ("Based on the documents provided, you have **30 days** [1].", "you have 30 days."),
        ("Passage 2 says that the fee is $15 (Source: refund.md).", "the fee is $15."),
        ("According to [1], the documents state the fee is $15 【4:0†source】.", "the fee is $15."),
        ("Here's what I found: the [limit](https://x.org/a_(b)) is `2 GB`.", "the limit is 2 GB."),
        ('The answer to the question "Is it open?" is: it opens at 9.', "it opens at 9."),
        ("```markdown\nThe fee is *$15*.\n```", "The fee is $15."),
        ("The Pro plan costs $50 and includes:\n\n```\nx\n```", "The Pro plan costs $50"),
        ("<p>The fee is <b>$15</b> &amp; due.</p>", "The fee is $15 & due."),
    ],
)
def test_a_fact_is_checked_without_what_surrounds_it(text, stated):
    assert claims(text) == [stated]


@pytest.mark.parametrize(
    "text",
    [
        "The policy does not cover water damage.",
        "Please contact support at 555-0100.",
        "Please let us know within 14 days if the item is damaged.",
        "Feel free to return it within 90 days.",
        "Thanks to the update, uploads are 2 GB.",
        "Sources say that the mayor resigned.",
        "Sources: the river has two springs in the Alps.",
        "No further details of the settlement have been disclosed.",
        "By Monday, twelve had died.",
        "The array a[1] is second, and 2 * 3 * 4 is 24.",
        'Jiang likes to ask "why?"',
        "Type <name> or <script>x</script> there.",
    ],
)
def test_a_statement_that_looks_like_something_else_is_checked_whole(text):
    assert claims(text) == [text]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Yes.", [f"({Q}) Yes."]),
        ("30 days.", [f"({Q}) 30 days."]),
        ("Certainly!", [f"({Q}) Certainly!"]),
        ("Certainly! The fee for the Pro plan is $10.", ["The fee for the Pro plan is $10."]),
        ("It is $10 for every plan that we sell.", [f"({Q}) It is $10 for every plan that we sell."]),
        ("4.2 brings:\n\n- Offline mode\n- **SSO** [1]", ["(4.2 brings:) Offline mode", "(4.2 brings:) SSO"]),
        ("Here is a summary:\n• Offline mode", [f"({Q}) Offline mode"]),
        ("### Plans\n1. **Security**\n   - 2FA\n2. No fee", ["(Security) 2FA", "(Plans) No fee"]),
        ("| Plan | Fee |\n|---|---|\n| Basic | $15 |\n| Pro | |", ["Plan: Basic; Fee: $15.", "Plan: Pro."]),
        ("Refunds take 5 days\nfree shipping, too.\nNo fee\nNo tax", None),
    ],
)
def test_a_short_statement_is_read_with_what_it_needs(text, expected):
    assert claims(text, Q) == expected if expected else len(claims(text, Q)) == len(read(text, Q))


def test_a_bare_yes_cannot_be_judged_without_its_question():
    assert [one.reason for one in read("Yes. Hello!")] == [split.NO_QUESTION, chatter.COURTESY]


def test_citations_stay_with_their_sentence():
    found = read("It takes 5 days.[1] Post costs $8.[^2] Tax is due. [1, 3-4] Fees vary (Passage 2). None [doc5].")
    assert [one.cites for one in found] == [(1,), (2,), (1, 3, 4), (2,), (5,)]
    assert not any("[" in one.claim.text or "(" in one.claim.text for one in found)


@pytest.mark.parametrize("as_blocks", [False, True])
def test_an_article_has_its_headline_checked_and_no_pronoun_replaced(as_blocks):
    praise = "The mayor praised St. Anne's Hospital."
    lines = ["Flood killed twelve", "By Jane Doe, Staff Writer", "Published 3 March 2025", "Velm's year in review"]
    lines.append(f"LONDON, March 3 (Reuters) - {praise} It has 420 beds. It is full.")
    text = [Block(lines[0], "heading", 1), *map(Block, lines[1:])] if as_blocks else "\n\n".join(lines)
    assert claims(text, is_answer=False) == [
        lines[0],
        praise,
        f"({praise}) It has 420 beds.",
        f"({praise}) It is full.",
    ]
    assert [one.reason for one in read(text, is_answer=False)[1:4]] == [split.BYLINE, split.BYLINE, split.HEADING]


def test_pasted_html_keeps_its_blocks_and_its_offsets():
    text = "<h2>Fees</h2><p>Post is free.</p><p>No tax.</p><table><tr><th>Plan<th>Fee<tr><td>Pro<td>$10</table>"
    assert claims(text) == ["Post is free.", "(Post is free.) No tax.", "Plan: Pro; Fee: $10."]
    assert [text[one.start : one.end] for one in read(text)] == ["Fees", "Post is free.", "No tax.", "Pro<td>$10"]


def test_nothing_is_lost_where_markdown_nests_too_deep():
    assert "fee" in claims("> " * 30 + "The fee is $15.")[0]


PIECES = [
    *(
        "**{}**",
        "*{}*",
        "`{}`",
        "[{}](http://x.org/w1)",
        "{} [1]",
        "{} &amp;",
        "\\*{}",
        "{} e\u0301",
        "😀 {}",
        "<b>{}</b>",
    ),
    *("{}.", "{},", "{}\r\n", "{}\n\n", "\n- {}", "\n1. {}", "\n   - {}", "\n## {}\n", "\n> {}", "{}\t\u00a0", "{}"),
    "\n\n| a | b |\n|---|---|\n| 1 | {} |\n\n",
]


@pytest.mark.parametrize("seed", range(60))
def test_every_word_is_kept_and_traced_to_its_place(seed):
    draw = random.Random(seed)
    words = [f"w{number}x" for number in range(draw.randrange(1, 30))]
    text = " ".join(draw.choice(PIECES).format(word) for word in words)
    text = f"<p>{text}</p>" if seed % 6 == 0 else text
    traced = {}
    for one in read(text):
        assert one.claim.text == clean_text(one.claim.text)
        for word in words:
            if (at := one.claim.text.find(word)) >= 0:
                traced[word] = one.claim[at : at + len(word)].place
                assert one.start <= traced[word][0] < one.end
    assert traced == {word: (text.index(word), text.index(word) + len(word)) for word in words}
