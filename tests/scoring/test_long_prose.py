"""Worked reasoning and long answers, with the real models."""

import pytest

from sentinel.domain.answer import Answer
from sentinel.domain.verdict import Reason, Verdict
from sentinel.scoring.prose.sentences import split_sentences
from tests.scoring.answers import check

SUM = "Ann has 3 boxes of 12 eggs and breaks 5. How many eggs are left?"
WORKINGS = [
    "First, 3 × 12 = 36 eggs. Then she breaks 5, and 36 - 5 = {0}. So she has {0} eggs left.",
    "Each box holds a dozen. Next we add the boxes up. Then we take off the broken ones.\n"
    "Therefore {0} eggs remain in the 3 boxes.",
    "Step 1: count the eggs, 36.\nStep 2: subtract 5.\nThe final answer is \\boxed{{{0}}}.\n"
    "I hope this helps!",
    "Two boxes are whole, so that is 24. The last one has lost 5.\n**Answer:**\n{0}",
    "{0}",
]

REPORTS = [
    "The activity on the workstation is {verdict}. At 09:14 Word started PowerShell with an "
    "encoded command. The script contacted 203.0.113.9 and wrote a file to the temp folder. A "
    "scheduled task was then created so that it would run again at logon. The user opened an "
    "attachment just before.",
    "I assess this alert as {verdict}. A Word document launched an encoded PowerShell command, "
    "which reached out to 203.0.113.9. It dropped a file in the temp directory and set up a "
    "scheduled task. All of this followed the opening of an email attachment.",
    "Word spawned PowerShell shortly after the user opened an attachment. The command line was "
    "encoded. It downloaded a file from 203.0.113.9 into a temporary folder, and persistence came "
    "from a scheduled task. Taken together, the behaviour is {verdict}.",
    "This looks {verdict}. The chain runs from an attachment to Word to PowerShell. There is an "
    "outbound connection to 203.0.113.9, a new file under temp, and a logon task. The encoded "
    "command is the main piece of evidence.",
    "The alert is {verdict}, in my view. PowerShell was run by Word with encoded arguments. The "
    "host then talked to 203.0.113.9. A file appeared in the temp folder along with a scheduled "
    "task that starts it at each logon.",
]

ESSAYS = [
    "TLS protects data as it travels between a client and a server. It starts with a handshake in "
    "which the two sides agree on a cipher suite. The server presents a certificate, which the "
    "client checks against trusted authorities. They then derive session keys, and all later "
    "traffic is encrypted with symmetric cryptography. Each record is also authenticated, so "
    "tampering shows.",
    "Transport Layer Security is the protocol behind HTTPS. When a browser connects, it sends a "
    "hello message listing the ciphers it supports. The server replies with its choice and a "
    "certificate that proves its identity. Both perform a key exchange, usually Diffie-Hellman. "
    "From then on they use fast symmetric encryption such as AES.",
    "There are three goals: privacy, integrity and authentication.\n\n1. **Handshake.** Client "
    "and server negotiate a version and a cipher.\n2. **Certificate.** The server proves who it "
    "is with a certificate signed by an authority.\n3. **Keys.** They compute a shared "
    "secret.\n4. **Data.** Messages are encrypted with the session keys.",
    "TLS sets up an encrypted channel over an untrusted network. Public-key cryptography is used "
    "only at the start, to verify the server's certificate and to agree on a secret. That secret "
    "gives the session keys. An eavesdropper cannot read or alter the traffic without them.",
    "Think of TLS as a sealed envelope for internet traffic. Before anything is sent, a handshake "
    "takes place. Your browser verifies the site's certificate, and the two create keys for this "
    "session only. Everything after that is encrypted and checked for integrity.",
]

FILLER = " ".join(
    f"The {thing} on the {place} was checked and its logs were collected for the record."
    for thing in ("agent", "proxy", "gateway", "sensor", "backup", "mailbox")
    for place in ("east site", "west site", "main floor", "test bench", "spare rack")
)


@pytest.mark.parametrize("first", range(5))
def test_in_worked_reasoning_the_conclusion_counts(models, first):
    workings = WORKINGS[first:] + WORKINGS[:first]
    same = [working.format(31) for working in workings]
    assert check(models, SUM, same)[0].verdict is Verdict.CONSISTENT

    split = [workings[0].format(result) for result in (31, 31, 33, 31, 33)]
    judgement, assessment = check(models, SUM, split)
    assert judgement.reason is Reason.LOW_SCORE
    assert sorted(map(sorted, assessment.clusters)) == [[0, 1, 3], [2, 4]]


def test_a_story_that_ends_on_a_number_keeps_its_verdict(models):
    story = "The alert is {}. First 3 logins failed. Then 1 worked. So we pulled 2 days of logs."
    texts = [story.format(verdict) for verdict in ["malicious"] * 3 + ["benign"] * 2]
    assert check(models, "Triage it.", texts)[0].reason is Reason.LOW_SCORE


def test_instructions_are_not_cut_to_their_last_step(models):
    steps = "Step 1: Unplug the router.\nStep 2: Hold reset for 10 seconds.\nStep 3: {}"
    lasts = ["Wait 2 minutes.", "Log in as admin on port 80.", "Plug in all 3 cables."]
    texts = [steps.format(last) for last in (*lasts, *lasts[:2])]
    assert check(models, "How do I reset it?", texts)[0].verdict is Verdict.CONSISTENT


def test_hidden_reasoning_is_not_compared(models):
    answers = [Answer("Paris.", reasoning=f"It might be city {n}.") for n in range(5)]
    assert check(models, "What is the capital of France?", answers)[0].score == 1


@pytest.mark.parametrize("first", range(5))
def test_long_reports_turn_on_their_verdict(models, first):
    reports = REPORTS[first:] + REPORTS[:first]

    def verdict_on(*verdicts: str) -> Verdict:
        texts = [report.format(verdict=v) for report, v in zip(reports, verdicts, strict=True)]
        return check(models, "Triage this alert.", texts)[0].verdict

    assert verdict_on(*["malicious"] * 5) is Verdict.CONSISTENT
    assert verdict_on(*["malicious"] * 3, *["benign"] * 2) is Verdict.INCONSISTENT


@pytest.mark.parametrize("first", range(5))
def test_essays_that_say_the_same_pass(models, first):
    judgement, _ = check(models, "How does TLS work?", ESSAYS[first:] + ESSAYS[:first])
    assert judgement.verdict is Verdict.CONSISTENT, judgement.explanation


@pytest.mark.parametrize("layout", ["{filler} {0}", "{0} {filler}", "{filler} {0} {filler}"])
@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Block 10.0.0.5 at the firewall.", "Block 10.0.0.6 at the firewall."),
        ("This file is safe to run.", "This file is not safe to run."),
        ("The alert is malicious.", "The alert is benign."),
        ("The breach began in 2019.", "The breach began in 2021."),
        ("The intruder was Alice Moreau.", "The intruder was Daniel Okafor."),
    ],
)
def test_one_changed_sentence_shows_anywhere_in_a_long_answer(models, layout, a, b):
    texts = [layout.format(sentence, filler=FILLER) for sentence in (a, a, a, b, b)]
    judgement, assessment = check(models, "Write the report.", texts)
    assert judgement.reason is Reason.LOW_SCORE
    weakest = min(assessment.sentences, key=lambda sentence: sentence.support)
    assert texts[0][weakest.start : weakest.end] == a
    assert a.split()[-1].rstrip(".") in judgement.explanation


def test_an_invented_sentence_has_the_least_support(models):
    invented = "It was designed in 1987 by Hélène Marchetti at 🦊 Foxglove Labs."
    primary = f"{ESSAYS[0]} {invented} The handshake comes first."
    judgement, assessment = check(models, "How does TLS work?", [primary, *ESSAYS[1:]])
    support = {primary[s.start : s.end]: s.support for s in assessment.sentences}
    assert support.pop(invented) < 0.5 < min(support.values())
    assert "least supported" in judgement.explanation


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. R. Smith (b. 1950) paid $3.50 at 10.0.0.5.", "Why?", '"Nobody knows."', "Fine"],
        ["1. Open the file, e.g. notes.txt.", "2. Close it."],
        ["这是第一句。", "这是第二句！"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    text = ("\n" if sentences[0][0].isdigit() else " ").join(sentences)
    assert [text[start:end] for start, end in split_sentences(text)] == sentences
