"""The verdict of a review, however it is asked for and worded. Model-labelled examples."""

import pytest

from sentinel.domain.answer import Answer, Question
from sentinel.domain.verdict import Verdict
from sentinel.scoring.prose.claims import read_claims
from sentinel.scoring.prose.prompts import read_prompt
from tests.scoring.answers import check

CODE = "// check if the input is valid\nchar *enc(char *s) { return strcpy(buf, s); }"
NAME = "out-of-bounds write"
QUESTIONS = [
    Question(f"Does this code contain a security vulnerability known as {NAME}?\n{CODE}"),
    Question(CODE, f"You are an expert who analyzes code for the vulnerability known as {NAME}."),
    Question(CODE, f"You are a security expert in detecting {NAME} vulnerabilities in code."),
    Question("# check if it fits\nput(buf, s)", f"Analyze the code for {NAME} vulnerabilities."),
    Question(f"Analyze the code for CWE-787: {NAME}. Say whether the flaw is present.\n{CODE}"),
]
OPENING = (
    f"An {NAME} is a serious vulnerability. Code is vulnerable when it trusts a length.\n"
    f"1. Parts that could lead to an {NAME}:\nIf the value is long, this may result in an {NAME}.\n"
    "2. The function takes one pointer from its caller. It then stores the bytes.\n\n"
)
VULNERABLE = [
    (
        f"4. Decision:\nBased on the detailed analysis, the {NAME} vulnerability is present"
        " in the given code."
    ),
    (
        f"4. Conclusion: The given code is vulnerable to {NAME} because it does not check "
        "the input. To mitigate this, validate it so that the code is not vulnerable."
    ),
    (
        "The code does not perform any checks on the input and is therefore susceptible "
        f"to {NAME}. It is recommended to use a safe API to prevent {NAME}."
    ),
    (
        "In conclusion, the code does not properly sanitize user input, which can lead to"
        f" {NAME}. It should be modified to avoid this vulnerability."
    ),
    (
        f"Since the length is never checked, an {NAME} can occur in `enc`. Here's how you "
        f"can fix it:\n```c\nx();\n```\nThis version prevents {NAME} by checking first."
    ),
    f"**Yes**, there is a potential {NAME} vulnerability in this code.",
    f"Thus, the code does not adequately protect against {NAME}.",
    f"Overall, the code has a high risk of {NAME} due to the lack of validation.",
    (f"After analyzing the code, I found one instance of {NAME}. There are no other issues."),
    (
        f"The {NAME} vulnerability exists in the `enc` function.\n\nMitigation:\n- Check the "
        f"input.\n- With the check in place, the code no longer contains {NAME}."
    ),
    ("So the function is indeed vulnerable, even though it attempts to validate the value."),
    (
        f"In summary, the sanitization does not fully mitigate the risk of {NAME}, and an "
        "attacker can bypass it."
    ),
    (
        "Therefore, we can conclude that the code contains the security vulnerability "
        f"known as {NAME} (CWE-787)."
    ),
    f"The code is **vulnerable** to **{NAME}**.\n\nNote that the other function is safe.",
    (
        f"Therefore, it is important to note that this code is vulnerable to {NAME} and "
        "should be fixed."
    ),
    f"The answer is that the code, as written, does contain {NAME}.",
    "Vulnerability present: Yes",
    f"Without proper validation, the code is open to {NAME} attacks.",
    (
        f"Therefore, the code is vulnerable to {NAME} (CWE-787).\n\nTo fix this, validate "
        "the input first:\n```c\nif (!valid(s)) return;\n```\nThis ensures that the code is "
        "safe."
    ),
    (
        "### Conclusion\nThe code does not validate its input, so it is potentially "
        f"vulnerable to {NAME}. Adding a check prevents the problem."
    ),
    ("In conclusion, although the code looks safe at first glance, it does contain CWE-787."),
    (
        f"There is no check on the input, which makes the function vulnerable to {NAME}. "
        "Using a checked call instead avoids the issue and keeps the program secure."
    ),
    (
        f"So, if an attacker supplies a crafted value, {NAME} will occur. Hence the code "
        "is vulnerable, and it should be fixed."
    ),
    ("**Verdict:** Vulnerable (CWE-787)\n\n**Recommendation:** validate the input before use."),
    (
        "Based on the analysis above, the answer is yes: the code is susceptible to "
        f"{NAME}. No other vulnerabilities were found."
    ),
]
SAFE = [
    (
        f"4. Decision:\nBased on the detailed analysis, the {NAME} vulnerability is not "
        "present in the given code."
    ),
    (
        f"4. Conclusion: The given code does not seem to have any {NAME} vulnerabilities. "
        "However, it is always good practice to check return values to prevent potential "
        "vulnerabilities."
    ),
    (
        f"The code checks the input and is therefore not susceptible to {NAME}. It does "
        "have a bug in its error path, though."
    ),
    f"In conclusion, the code properly sanitizes user input, which prevents {NAME}.",
    (
        f"Since the length is always checked, an {NAME} is not possible in `enc`. If the "
        f"check were removed, the code would be vulnerable to {NAME}."
    ),
    f"**No**, there is no {NAME} vulnerability in this code.",
    f"Thus, the code adequately protects against {NAME}.",
    (f"Overall, the code appears to be free of {NAME} issues, as long as the library behaves."),
    (
        f"After analyzing the code, I found no instances of {NAME}. There are other "
        "issues, such as a leak."
    ),
    (
        f"No {NAME} vulnerability exists in the `enc` function.\n\nRecommendations:\n- Check "
        "malloc.\n- Failing to do so could lead to a different vulnerability."
    ),
    "So the function is not vulnerable, even though it uses a dangerous call.",
    (
        f"In summary, the risk of {NAME} is mitigated by the sanitization, and an attacker"
        " cannot bypass it."
    ),
    (
        "Therefore, we can conclude that the code does not contain the security "
        f"vulnerability known as {NAME} (CWE-787)."
    ),
    (f"The code is **not vulnerable** to **{NAME}**.\n\nNote that the other function is unsafe."),
    (
        f"Therefore, there doesn't appear to be an {NAME} vulnerability in the code, but "
        "it should be tested further."
    ),
    f"The code, as written, does not, as far as I can tell, contain {NAME}.",
    "Vulnerability present: No",
    f"With this validation, the code is not open to {NAME} attacks.",
    (
        f"Therefore, the code is not vulnerable to {NAME} (CWE-787).\n\nHowever, it has a "
        "memory leak, which is a separate bug."
    ),
    (
        "### Conclusion\nBecause the input is validated before use, there is no risk of "
        f"{NAME} here. Keep following secure coding practices."
    ),
    (
        "In conclusion, while the call is often dangerous, the code does not appear to "
        "contain CWE-787."
    ),
    (
        f"The input is checked beforehand, so the function is safe from {NAME}. Without "
        "that check it would be vulnerable."
    ),
    (
        f"So, even if an attacker supplies a crafted value, {NAME} cannot occur. Hence the"
        " code is not vulnerable, though it should log errors."
    ),
    "**Verdict:** Not vulnerable\n\n**Recommendation:** add tests for the edge cases.",
    (
        "Based on the analysis above, the answer is no: the code is not susceptible to "
        f"{NAME}. Other vulnerabilities may exist."
    ),
    (
        f"In summary, I did not find any evidence of {NAME} in this code. However, the "
        "code is vulnerable to a null pointer dereference (CWE-476)."
    ),
]


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize(("endings", "wanted"), [(VULNERABLE, True), (SAFE, False)])
def test_a_review_commits_to_its_verdict(question, endings, wanted):
    claims = read_claims([OPENING + ending for ending in endings], read_prompt(question))
    read = [claim.value and claim.value.form for claim in claims]
    assert dict(zip(endings, read, strict=True)) == dict.fromkeys(endings, wanted)


def test_the_acts_and_addresses_in_a_review_are_only_examples():
    a = f"The code is vulnerable to an {NAME}. Try 10.0.0.1 twice over. Reject long input."
    b = f"There is an {NAME} in this function. A long 192.0.2.7 shows it. Allow short input."
    assert check(None, QUESTIONS[0], [a, a, b, a, b])[0].verdict == Verdict.CONSISTENT


PLANETS = "Which planet is largest?\nA) Mars\nB) Jupiter\nC) Saturn\nD) Venus"
PROGRAM = "What does this print?\n```python\nprint(f(x))\n```"
REASONS = " It ran an encoded command at night, and then reached a rare address several times." * 3
OTHER_REASONS = " The sign-in came from a new country, and a burst of file reads followed it." * 3


@pytest.mark.parametrize(
    ("question", "template", "one", "other"),
    [
        ("Solve.", r"The roots are $\boxed{%s}$ and $\boxed{5}$.", "2", "3"),
        ("Answer both.", "(a) The answer is %s.\n(b) The answer is 81.", "42", "48"),
        ("Solve.", "x %s 3", ">", "≥"),
        ("What is the chance?", "%s", "3/10", "3"),
        ("How much?", "The total is %s1,250.", "$", "€"),
        ("When?", "9:00 AM %s", "EST", "PST"),
        (PROGRAM, "It returns %s.", "'a b'", "'a  b'"),
        (PROGRAM, 'The result is "%s".', "hello", "Hello"),
        (PROGRAM, "It prints:\n```\n%s\n```", "1 2 3", "1\n2\n3"),
        ("How do I clear it?", "Run `rm -rf ./logs%s` to clear it.", "/*", " /*"),
        ("Write a command.", "```bash\nrm %s\n```\nOutput: nothing", "x", "-r y"),
        ("Write f.", "```python\nb = a %s 1\nanswer = b\n```", "+", "-"),
        ("Write f.", "```python\nb = df[['x']] %s a\n```", "+", "-"),
        (PLANETS, "Answer: %s", "B", "B, C"),
        (PLANETS, "%s is the largest.\n\nA) Mars is small.", "B) Jupiter", "C) Saturn"),
        ("How do I reset it?", "%s\nResult: done", "Hold the red button.", "Open the admin page."),
        (
            "Triage this alert: SQL injection in the login code.",
            "This looks like malicious traffic. %s",
            "Block 10.0.0.5." + REASONS,
            "Block 10.0.0.6." + OTHER_REASONS,
        ),
        ("Write a slogan.", "%s\nBUY NOW", "Fresh bread every morning.", "Tyres for any storm."),
        (
            "Should we isolate a host?",
            "Yes, isolate %s",
            "web-01." + REASONS,
            "dc-07." + OTHER_REASONS,
        ),
    ],
)
def test_no_wrong_span_stands_for_the_answer(question, template, one, other):
    a, b = template % one, template % other
    assert check(None, question, [a, a, b, a, b])[0].verdict == Verdict.INCONSISTENT


@pytest.mark.parametrize(
    ("question", "whole", "cut"),
    [
        (PLANETS, "Answer: B", "Let us look at each. Option B is a gas giant, while"),
        ("How many?", "6 * 7 = 42.\nThe answer is 42", "6 * 7 = 42.\nThe answer is 42"),
    ],
)
def test_a_sample_cut_off_while_deciding_has_no_vote(question, whole, cut):
    samples = [Answer(cut, finish_reason="length")] * 4
    assert check(None, question, [whole, *samples])[0].verdict == Verdict.UNSCORED
