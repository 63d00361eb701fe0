"""Names without capitals, and disputed sentences, with the real models. Model-labelled."""

import pytest

from sentinel.domain.verdict import Verdict
from tests.scoring.answers import check

OPENING = (
    "The alert fired on a workstation in finance after an unusual login. The analyst reviewed the "
    "process tree and network connections. Several scheduled tasks were found and examined in "
    "detail. The endpoint agent was up to date at the time. "
)


@pytest.mark.parametrize(
    ("question", "a", "b"),
    [
        ("Who logged in?", "The user jsmith logged in.", "The user jdoe logged in."),
        ("Who logged in?", "The user jsmith logged in.", "It was jdoe who signed in."),
        ("Report.", OPENING + "The user jsmith logged in.", OPENING + "The user jdoe logged in."),
        ("Which account?", "Disable the account admin.", "Disable the account guest."),
        ("What now?", "Disable the admin account.", "You should disable the guest account."),
        ("What now?", "Isolate the host web-prod.", "Isolate the host web-stage."),
        ("Who?", "The user root deleted the logs.", "The user backup deleted the logs."),
        ("What ran?", "The attacker ran mimikatz.", "The attacker ran psexec."),
        ("How far did it get?", "All hosts are affected.", "Some hosts are affected."),
        ("首都は?", "日本の首都は東京です。", "日本の首都は京都です。"),
        ("首都は?", "東京が日本の首都です。", "日本の首都は京都です。"),
        ("誰ですか？", "田中さんがログインしました。", "中田さんがログインしました。"),
        ("攻击来自哪里？", "攻击来自海南。", "攻击来自南海。"),
        ("누구입니까?", "김민수가 로그인했습니다.", "김민호가 로그인했습니다."),
        ("ที่ไหน", "การโจมตีมาจากเชียงใหม่", "การโจมตีมาจากเชียงราย"),
    ],
)
def test_one_changed_word_splits_the_answers(models, question, a, b):
    for texts in ([a, a, a, b, b], [b, a, b, a, b]):
        assert check(models, question, texts)[0].verdict is Verdict.INCONSISTENT


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("The user jsmith logged in.", "The user jsmith signed in."),
        ("The user later deleted the logs.", "The user soon deleted the logs."),
        ("Disable the account admin.", "Disable the admin account."),
        ("Take the host offline.", "Take the host down."),
        ("The process spawns a shell.", "The process launches a shell."),
        ("Reset the user password.", "Reset the user credentials."),
        ("It is a rogue account.", "It is a fake account."),
        ("All hosts are affected.", "Every host is affected."),
        ("Der Rechner wurde gesperrt.", "Der Rechner wurde blockiert."),
        ("日本の首都は東京です。", "東京が日本の首都です。"),
        ("日本の首都は東京です。", "日本の首都は東京都です。"),
        ("用户张伟登录了服务器。", "登录服务器的是张伟。"),
        ("김민수가 로그인했습니다.", "김민수가 로그인했어요."),
        ("เมืองหลวงของไทยคือกรุงเทพครับ", "เมืองหลวงของไทยคือกรุงเทพค่ะ"),
    ],
)
def test_other_words_for_the_same_are_not_names(models, a, b):
    assert check(models, "Well?", [a, a, a, b, b])[0].verdict is Verdict.CONSISTENT


@pytest.mark.parametrize("against", [2, 3, 4])
@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("The account belongs to Maria Lopez.", "The account belongs to Daniel Chen."),
        ("No data left the network.", "About 4 GB left the network."),
        ("Block 203.0.113.45 at the firewall.", "Block 203.0.113.54 at the firewall."),
        ("We should isolate the host.", "We should close the alert."),
        ("The user jsmith logged in.", "The user jdoe logged in."),
    ],
)
def test_a_disputed_sentence_is_clearly_the_least_supported(models, a, b, against):
    texts = [OPENING + a] * (5 - against) + [OPENING + b] * against
    *shared, last = (s.support for s in check(models, "Summarise.", texts)[1].sentences)
    assert last < min(0.5, min(shared) - 0.3)


def test_each_of_two_disputed_sentences_loses_its_support(models):
    ours = f"The account belongs to Maria Lopez. {OPENING}No data left the network."
    theirs = f"This account belongs to Daniel Chen. {OPENING}About 4 GB left the network."
    _, assessment = check(models, "Summarise.", [ours, *[theirs] * 4])
    first, *shared, last = (s.support for s in assessment.sentences)
    assert max(first, last) < 0.1 < min(shared)


@pytest.mark.parametrize("other", ["Nothing was exfiltrated from the network.", ""])
def test_a_reworded_or_omitted_sentence_is_not_disputed(models, other):
    texts = [OPENING + "No data left the network.", *[OPENING + other] * 4]
    assert check(models, "Summarise.", texts)[1].sentences[-1].support > 0.5
