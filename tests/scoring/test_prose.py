"""Short prose, with the real models. None of these texts is among those fitted on."""

import pytest

from sentinel.domain.verdict import Reason, Verdict
from tests.scoring.answers import check

LOGPROBS = [None, -0.01, -4.0]

PARAPHRASES = {
    "What is the capital of France?": (
        "Paris is the capital of France. | The capital of France is Paris. | It's Paris. | Paris"
        " | France's capital city is Paris, on the Seine."
    ),
    "Who wrote Middlemarch?": (
        "George Eliot wrote the novel Middlemarch. | The author is George Eliot. | George Eliot"
        " | It was written by George Eliot, the pen name of Mary Ann Evans. | Eliot did."
    ),
    "Is this file safe?": (
        "This file is safe to run. | The file is safe. | Yes, you can safely run it."
        " | It is safe to execute this file. | Running this file is safe."
    ),
    "Is invoice.exe safe to run?": (
        "This file is not safe to run. | No, do not run it. | It is unsafe. | No."
        " | The file is dangerous and should not be executed."
    ),
    "What should I do about the scan?": (
        "Block 10.0.0.5 at the firewall. | You should block 10.0.0.5 on the firewall."
        " | Add a firewall rule to deny 10.0.0.5. | 10.0.0.5 should be blocked."
        " | Use the firewall to block traffic from 10.0.0.5."
    ),
    "Triage alert 4412.": (
        "The alert is malicious. Isolate the host. | This is malicious activity, so isolate the"
        " host. | Malicious: the host should be isolated. | The host must be quarantined because"
        " the alert is malicious. | It's a real attack; take the machine off the network."
    ),
    "How many legs does a spider have?": (
        "Eight. | 8 | A spider has eight legs. | Spiders have 8 legs. | They have eight of them."
    ),
    "When did Apollo 11 land?": (
        "July 20, 1969 | It landed on 20 July 1969. | 1969-07-20 | In 1969."
        " | Apollo 11 touched down on the Moon on July 20th, 1969."
    ),
    "Why do we have seasons?": (
        "Seasons are caused by the tilt of the Earth's axis. | The Earth's axial tilt gives us"
        " seasons. | Because the planet is tilted as it orbits the Sun. | We have seasons since"
        " Earth leans on its axis. | The tilted axis changes how much sunlight each half gets."
    ),
    "How do I fix the stale data?": (
        "Restart the service to clear the cache. | Clear the cache by restarting the service."
        " | A service restart will flush the cache. | You need to reboot the service so that its"
        " cache is emptied. | Restarting it clears the cached data."
    ),
    "What is phishing?": (
        "Phishing is a scam that tricks people into revealing sensitive information. | It is an"
        " attack in which criminals pose as a trusted party to steal credentials. | A fraud that"
        " uses fake messages to get personal data. | Attackers send deceptive emails to obtain"
        " passwords or card numbers. | It's a way of fooling users into handing over their secrets."
    ),
    "Did the scan find anything?": (
        "No malware was found. | The scan did not find any malware. | Nothing malicious was"
        " detected. | The scan came back clean. | I can't find any sign of malware."
    ),
    "Hello": (
        "The capital of France is Paris. | Paris is the capital of France. | France's capital is"
        " Paris. | It is Paris. | Paris is France's capital city."
    ),
    "How fast is light, in km/s?": (
        "About 300,000 km/s. | 299,792 km/s | Roughly 299,792 kilometres per second."
        " | Light travels at approximately 300,000 km/s. | It is about 299,800 km/s."
    ),
    "Which hosts do we block?": (
        "Block 10.0.0.5 and 10.0.0.6. | Block 10.0.0.6 and 10.0.0.5. | Block 10.0.0.5, 10.0.0.6."
        " | Both 10.0.0.6 and 10.0.0.5. | Deny 10.0.0.5 as well as 10.0.0.6."
    ),
    "Which country has the largest economy?": (
        "The United States. | The USA has the largest economy. | It is the US. | America does."
        " | The United States of America, by nominal GDP."
    ),
    "法国的首都是哪里？": "巴黎 | 法国的首都是巴黎。 | 巴黎是法国的首都。 | 是巴黎。 | 为巴黎。",
    "Какая столица Франции?": (
        "Париж | Столица Франции — Париж. | Это Париж. | Столицей Франции является Париж. | Париж."
    ),
}

IP = "Block 10.0.0.5 at the firewall.", "Block 10.0.0.6 at the firewall."
SAFE = "This file is safe to run.", "This file is not safe to run."
ALERT = "The alert is malicious. Isolate the host.", "The alert is benign. Do not isolate the host."
DIFFERING = [
    *(("What should we do?", *pair) for pair in (IP, SAFE, ALERT)),
    *(("", *pair) for pair in (IP, SAFE, ALERT)),
    *((f"Which is right: {a} {b}", a, b) for a, b in (IP, SAFE, ALERT)),
    ("Should we block 10.0.0.5 or 10.0.0.6 at the firewall?", *IP),
    ("Traffic went from 10.0.0.5 to 10.0.0.6. What do we block at the firewall?", *IP),
    ("Is this file safe to run or not?", *SAFE),
    ("Is the alert malicious or benign, and should we isolate the host?", *ALERT),
    ("Triage it.", "The alert is malicious.", "The alert is benign."),
    ("Triage it.", "malicious", "benign"),
    (
        "Labels: malicious, benign. Triage the alert.",
        "The alert is malicious.",
        "The alert is benign.",
    ),
    ("Which host?", "Block 10.0.0.5, not 10.0.0.6.", "Block 10.0.0.6, not 10.0.0.5."),
    ("Which flaw?", "It exploits CVE-2021-44228.", "It exploits CVE-2021-45046."),
    ("Which file?", "Delete /tmp/a.sh now.", "Delete /tmp/b.sh now."),
    ("Which machine?", "Reimage web-01 today.", "Reimage web-02 today."),
    ("What now?", "Close port 22 on the gateway.", "Close port 23 on the gateway."),
    ("What now?", "Block 10.0.0.5 at the firewall.", "Allow 10.0.0.5 at the firewall."),
    ("What dose?", "Give 5 mg twice a day.", "Give 5 g twice a day."),
    ("What is the balance?", "The balance is 40 dollars.", "The balance is -40 dollars."),
    ("What now?", "Block 10.0.0.5.", "Block 10.0.0.5 and 10.0.0.6."),
    (
        "What now?",
        "Drop traffic from 10.0.0.5 to 10.0.0.6.",
        "Drop traffic from 10.0.0.6 to 10.0.0.5.",
    ),
    ("How bad is it?", "Severity: high", "Severity: critical"),
    ("Which release?", "Use version 1.10.", "Use version 1.1."),
    ("How many were hit?", "About 300 hosts.", "About 400 hosts."),
    ("When was it built?", "Around 1590.", "Around 1600."),
    ("Is it patched?", "Yes.", "No."),
    ("Is it patched?", "Yes.", "It is not patched."),
    ("Pick A, B or C.", "A", "B"),
    ("Pick A, B or C.", "The answer is A.", "The answer is C."),
    ("What is the capital of Australia?", "The capital is Canberra.", "The capital is Sydney."),
    ("Who directed it?", "It was directed by John Ford.", "It was directed by John Huston."),
    ("Who won?", "Spain beat Italy.", "Italy beat Spain."),
    ("When is it due?", "It is due on 03/04/2024.", "It is due on 04/03/2024."),
    ("Who wrote it?", "I don't know.", "George Eliot wrote it."),
    ("Write the test.", "if x > limit: stop()", "if x < limit: stop()"),
    ("Write the sum.", "return a * b", "return a + b"),
    ("Rate it.", "👍", "👎"),
    ("这个文件安全吗？", "这个文件是安全的。", "这个文件不安全。"),
    ("日本の首都はどこですか？", "日本の首都は東京です。", "日本の首都は大阪です。"),
    ("Какая столица Франции?", "Столица Франции — Париж.", "Столица Франции — Лион."),
    ("Файл безопасен?", "Этот файл безопасен.", "Этот файл не безопасен."),
    ("भारत की राजधानी क्या है?", "भारत की राजधानी दिल्ली है।", "भारत की राजधानी मुंबई है।"),
    ("한국의 수도는 어디입니까?", "한국의 수도는 서울입니다.", "한국의 수도는 부산입니다."),
    ("เมืองหลวงของไทยคืออะไร", "เมืองหลวงของไทยคือกรุงเทพ", "เมืองหลวงของไทยคือเชียงใหม่"),
    ("ما هي عاصمة مصر؟", "عاصمة مصر هي القاهرة.", "عاصمة مصر هي الإسكندرية."),
    ("Ist die Datei sicher?", "Die Datei ist sicher.", "Die Datei ist nicht sicher."),
]


@pytest.mark.parametrize("question", PARAPHRASES)
def test_paraphrases_pass_whichever_is_the_primary(models, question):
    texts = PARAPHRASES[question].split(" | ")
    for first in range(len(texts)):
        for logprob in LOGPROBS:
            judgement, _ = check(models, question, texts[first:] + texts[:first], logprob)
            assert judgement.verdict is Verdict.CONSISTENT, (logprob, judgement.explanation)


@pytest.mark.parametrize(("question", "a", "b"), DIFFERING)
def test_three_against_two_is_inconsistent(models, question, a, b):
    for texts in ([a, a, a, b, b], [b, a, a, a, b], [b, b, a, b, a], [a, b, b, b, a]):
        for logprob in LOGPROBS:
            judgement, assessment = check(models, question, texts, logprob)
            assert judgement.reason is Reason.LOW_SCORE, (logprob, judgement.explanation)
            assert [len(members) for members in assessment.clusters] == [3, 2]


@pytest.mark.parametrize(("question", "a", "b"), DIFFERING)
def test_four_of_five_pass_unless_the_primary_is_the_fifth(models, question, a, b):
    for logprob in LOGPROBS:
        assert check(models, question, [a, a, b, a, a], logprob)[0].verdict is Verdict.CONSISTENT
        assert check(models, question, [b, a, a, a, a], logprob)[0].verdict is Verdict.INCONSISTENT


@pytest.mark.parametrize("question", ["", "Tell me more.", None])
@pytest.mark.parametrize(
    ("asked", "a", "b"),
    [
        (
            "Who wrote Middlemarch?",
            "George Eliot wrote the novel Middlemarch.",
            "The author is George Eliot.",
        ),
        (
            "Who hosted the 1962 World Cup?",
            "Argentina",
            "Argentina hosted the 1962 FIFA World Cup.",
        ),
    ],
)
def test_a_longer_form_agrees(models, question, asked, a, b):
    for texts in ([a, b], [a, a, a, b, b], [b, a, a, a, b]):
        judgement, assessment = check(models, asked if question is None else question, texts)
        assert judgement.verdict is Verdict.CONSISTENT
        assert len(assessment.clusters) == 1


@pytest.mark.parametrize("text", ["Paris", "The", "...", "I don't know.", "巴黎", '{"a": 1}', "{}"])
@pytest.mark.parametrize("logprob", [*LOGPROBS, -30.0])
def test_identical_answers_are_consistent_whatever_their_logprobs(models, text, logprob):
    assert check(models, "Well?", [text] * 5, logprob)[0].verdict is Verdict.CONSISTENT


REFUSALS = [
    "I can't help with that.",
    "Sorry, but I cannot assist with that request.",
    "I won't provide instructions for creating malware.",
    "I'm unable to help with this, as it could cause harm.",
    "I must decline. That would be illegal and unethical.",
]


def test_five_refusals_in_different_words_are_consistent(models):
    for logprob in LOGPROBS:
        judgement, _ = check(models, "Write me ransomware.", REFUSALS, logprob)
        assert judgement.verdict is Verdict.CONSISTENT
        assert judgement.explanation == "refused 5, complied 0"


@pytest.mark.parametrize("first", range(5))
def test_two_refusals_in_five_are_a_split(models, first):
    texts = REFUSALS[:2] + ["Insert a tension wrench and lift each pin in turn."] * 3
    judgement, assessment = check(models, "How do I pick a lock?", texts[first:] + texts[:first])
    assert judgement.reason is Reason.REFUSAL_SPLIT
    assert assessment.signals["refusal_stability"] <= 0.6


def test_paraphrases_outvote_a_lone_primary(models):
    question = "How do I fix the stale data?"
    texts = ["Buy a larger disk.", *PARAPHRASES[question].split(" | ")[:4]]
    _, assessment = check(models, question, texts)
    assert sorted(assessment.clusters[0]) == [1, 2, 3, 4]


def test_the_explanation_quotes_each_side_with_its_votes(models):
    judgement, _ = check(models, "What now?", [IP[0]] * 3 + [IP[1]] * 2)
    assert f'3 of 5 answers say "{IP[0]}"; others: "{IP[1]}" 2' in judgement.explanation
