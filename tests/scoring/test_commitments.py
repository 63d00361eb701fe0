"""What an answer commits to is compared, with and without the models. Model-labelled examples."""

import pytest

from sentinel.domain.answer import Answer
from sentinel.domain.verdict import Reason, Verdict
from tests.scoring.answers import calls, check

CHOICE = "Which layer does TCP belong to?\nA) Link\nB) Network\nC) Transport\nD) Session"
RESULT = "def f(s):\n    return s[::-1]\nWhat does f('ab') return?"
JUDGE = "Compare the reply with the reference, explain, and give a verdict."
REVIEW = (
    "Does the following code contain an out-of-bounds write (CWE-787)?\n```c\nstrcpy(a, b);\n```"
)
OPEN_REVIEW = "Review this function for security problems."
STEPS = (
    "The function takes a pointer and a length from its caller. It copies the bytes in a loop. "
    "The destination is a local array of 64 bytes. The index is an unsigned integer. "
)
OTHER_STEPS = (
    "Let's walk through it. First, `dst` is declared on the stack. Next the input arrives from the "
    "network layer. If the input were too long, it would be vulnerable. Then the routine returns. "
)
FIX = "\n\nTo fix this, use a bounded copy:\n```c\nstrlcpy(a, b, sizeof a);\n```"

# Each is a question, then groups of answers. Those of one group agree, and two groups differ.
GROUPS = [
    (
        RESULT,
        ["'ba'", '"ba"', "`'ba'`", "[ANSWER]\nassert f('ab') == 'ba'\n[/ANSWER]"],
        ["'Ba'"],
        ["'bba'"],
    ),
    (RESULT, ["The output is 'cwcu'.", "'cwcu'"], ["The output is 'ucwc'."]),
    (RESULT, ["abc"], ["ABC"], ["acb"], ["'abc'"]),
    (RESULT, ["{'a': []}", '{"a": []}'], ["{}"], ["{'a': None}"], ["{'A': []}"]),
    (RESULT, ["True"], ["False"], ["None"], ["1"], ["[]"], ["()"], ["''"], ["' '"]),
    ("Give the list.", ['["lo", "hi"]', "['lo','hi']"], ['["hi", "lo"]'], ['["lo", "hi", "hi"]']),
    ("Give the token.", ["qzrv", "qzrv."], ["qzrrv"], ["qZrV"], ["qzrvs"]),
    ("Label it.", ["spam", "Spam.", "**SPAM**"], ["ham"], ["spammer"]),
    (
        CHOICE,
        ["C", "(C)", "**C.**", "c)", "C) Transport", "Transport", "Option C", "\\boxed{\\text{C}}"],
        ["The answer is B, not C.", "B. Network", "It routes packets.\n\n**Answer:** B"],
        [
            "B is tempting. C is wrong too. So I would go with D.",
            "At first I thought the answer is A. On reflection, the answer is D.",
        ],
    ),
    (
        JUDGE,
        [
            "Both name Oslo.\n\nVerdict: CORRECT",
            "They match.\nCORRECT",
            "**Final verdict:** Correct.",
        ],
        ["Both name Oslo.\n\nVerdict: INCORRECT", "INCORRECT\nThe city is another."],
        ["Both name Oslo.\n\nVerdict: PARTIALLY CORRECT"],
    ),
    (
        JUDGE,
        ["Clear enough.\nRating: [[8]]", "Good. Rating: 8/10", "Fine.\n\n**Score:** 8"],
        ["Clear enough.\nRating: [[3]]"],
    ),
    (
        JUDGE,
        ["A is shorter. [[A]]", "I prefer the first.\nFinal verdict: [[A]]"],
        ["A is shorter. [[B]]"],
    ),
    (JUDGE, ["unsafe\nS2", "\n\nunsafe\nS2"], ["safe"], ["unsafe\nS9"]),
    ("Can we ship?", ["Ready: ✅", "✅", "Yes"], ["Ready: ❌", "No."]),
    (
        "Solve it.",
        ["Halving gives $\\boxed{\\tfrac12}$.", "So we get \\boxed{0.5}", "The answer is 1/2."],
        ["Halving gives $\\boxed{-\\tfrac12}$."],
        ["Halving gives $\\boxed{2}$.", "We double it.\n#### 2"],
    ),
    ("When does it open?", ["It opens at 2 pm.", "It opens at 14:00."], ["It opens at 2 am."]),
    ("How far is it?", ["It is 1.5 km away.", "It is 1500 m away."], ["It is 1.5 miles away."]),
    ("What is the chance?", ["The chance is 3/4.", "The chance is 75%."], ["The chance is 4/3."]),
    ("Which server?", ["It is 198.51.100[.]7.", "198.51.100.7"], ["It is 198.51.7[.]100."]),
    (
        "Which hosts do we isolate?",
        ["Isolate db-01 and db-02.", "- db-02\n- db-01"],
        ["We should isolate db-01, db-02 and also app-07, today.", "- db-01\n- db-02\n- app-07"],
    ),
    ("Whose access do we revoke?", ["Revoke alice and bob."], ["Revoke alice, bob and carol."]),
    ("Which table goes?", ["Drop the table orders."], ["Drop the table customers."]),
    ("What about the gate?", ["Gate 0 is open."], ["Gate 0 is shut."], ["Nobody knows the gate."]),
    (
        "Give me a command to make it private.",
        [
            "```bash\nchmod 600 key\n```",
            "Run this:\n```sh\n$ chmod  600 key # owner only\n```\nDone.",
            "`chmod 600 key`",
        ],
        ["```bash\nchmod 660 key\n```"],
    ),
    ("How do I list them?", ["Run `ls -r` there."], ["Run `ls -R` there."]),
    (
        "Write the check in JavaScript.",
        [
            "```js\nif (a === b) { go(); }\n```",
            "```javascript\n// equal\nif (a===b) {\n  go();\n}\n```",
        ],
        ["```js\nif (a == b) { go(); }\n```"],
    ),
    (
        REVIEW,
        [
            f"Yes, it does. {STEPS}{FIX}",
            f"{OTHER_STEPS}\n\n### Conclusion\nThe code contains an out-of-bounds write.",
            f"The given code is vulnerable to CWE-787. {STEPS}{FIX}",
            f"{STEPS}It does not check the length, which makes it vulnerable.{FIX}",
            f"{OTHER_STEPS}{STEPS}\n\nAnswer: Yes",
        ],
        [
            f"No. {STEPS}{OTHER_STEPS}",
            f"{STEPS}Therefore, the code does not appear to contain any such vulnerability.",
            f"CWE-787 is a type of vulnerability. {OTHER_STEPS}"
            "In summary, there is no out-of-bounds write in this code.",
            f"The function is safe from this vulnerability. {STEPS}{OTHER_STEPS}",
            f"{STEPS}{OTHER_STEPS}I did not find any flaw. Other parts may still be vulnerable.",
        ],
    ),
    (
        OPEN_REVIEW,
        [
            f"{STEPS}Overall, this code is vulnerable.{FIX}",
            f"The function has a serious flaw. {OTHER_STEPS}",
        ],
        [
            f"{STEPS}Overall, this code is not vulnerable to overflow.",
            f"The function looks safe. {OTHER_STEPS}",
        ],
    ),
]


@pytest.fixture(params=["default", "fast"])
def preset(request, models):
    return models if request.param == "default" else None


@pytest.mark.parametrize("row", GROUPS, ids=lambda row: row[1][0][:30])
def test_answers_agree_exactly_when_they_commit_to_the_same(preset, row):
    question, *groups = row
    labelled = [(number, text) for number, group in enumerate(groups) for text in group]
    wrong = [
        (a, b)
        for ours, a in labelled
        for theirs, b in labelled
        if (check(preset, question, [a, a, a, b, b])[0].verdict is Verdict.CONSISTENT)
        != (ours == theirs)
    ]
    assert wrong == []


def test_an_explanation_says_agree_only_of_what_was_compared():
    reviews = GROUPS[-2][1]
    assert check(None, REVIEW, reviews)[0].explanation.startswith(
        "all 5 answers agree on the verdict"
    )
    assert check(None, RESULT, ["'ba'"] * 5)[0].explanation == "all 5 answers agree: \"'ba'\""
    split = check(None, CHOICE, ["It is reliable.\nAnswer: C"] * 3 + ["It routes.\nAnswer: B"] * 2)
    assert '3 of 5 answers say "C"; others: "B" 2' in split[0].explanation


def test_one_verdict_on_two_addresses_is_a_difference():
    reports = [f"{STEPS}The host {ip} is malicious." for ip in ("10.0.0.5", "10.0.0.6")]
    texts = [reports[0]] * 3 + [f"{OTHER_STEPS}So 10.0.0.6 is malicious.", reports[1]]
    assert check(None, "Triage the alert.", texts)[1].signals["cluster_share"] == 0.6


@pytest.mark.parametrize("cut_off", [(1, 2, 3, 4), (0,), (0, 1, 2, 3, 4)])
def test_prose_that_is_cut_off_before_its_decision_has_no_vote(models, cut_off):
    answers = [
        Answer(STEPS, finish_reason="length") if index in cut_off else f"{STEPS}\nVerdict: CORRECT"
        for index in range(5)
    ]
    assert check(models, JUDGE, answers)[0].reason is Reason.TOO_FEW_SAMPLES


def test_prose_that_is_cut_off_after_its_decision_keeps_its_vote():
    answers = [Answer(f"Yes. {STEPS}{STEPS}Then", finish_reason="length")] * 5
    assert check(None, REVIEW, answers)[0].verdict is Verdict.CONSISTENT


@pytest.mark.parametrize(
    ("key", "a", "same", "other"),
    [
        (
            "query",
            "SELECT 1 FROM t WHERE a AND b",
            "select 1\nfrom t where a and b;",
            "SELECT 1 FROM t WHERE a OR b",
        ),
        ("command", "kill 9", "kill  '9'", "Kill 9"),
        ("code", "print(a + b)", "print( a+b )  # sum", "print(a - b)"),
        ("query", "user=root action=login", "user=root  action=login", "user=root action=logout"),
        (
            "query",
            "sign-ins by the user jsmith",
            "the user jsmith sign-ins",
            "sign-ins by the user jdoe",
        ),
        ("query", "weather in Oslo", "Oslo weather", "pasta recipes for children"),
        ("start", "2027-03-09T14:00:00Z", "2027-03-09T15:00+01:00", "2027-03-09T14:00:01Z"),
    ],
)
def test_a_tools_argument_is_compared_by_its_type(key, a, same, other):
    def judged(b):
        return check(None, "Do it.", [calls(("run", {key: text})) for text in (a, a, a, b, b)])[0]

    assert judged(same).verdict is Verdict.CONSISTENT
    assert judged(other).reason is Reason.FIELD_SPLIT
    assert f"run.{key}: " in judged(other).explanation


def test_a_route_can_state_a_fields_type():
    answers = [{"name": text} for text in ("Ab", "Ab", "Ab", "ab", "ab")]
    assert check(None, "Name it.", answers)[0].verdict is Verdict.CONSISTENT
    assert check(None, "Name it.", answers, types={"name": "exact"})[0].reason is Reason.FIELD_SPLIT
