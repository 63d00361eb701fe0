import json

import pytest

from sentinel.domain.answer import Answer, Token, ToolCall
from sentinel.domain.assessment import Assessment, FieldVotes, Sentence, Vote
from sentinel.domain.case import Decision, Resolution
from sentinel.domain.rule import RuleResult
from sentinel.domain.verdict import Reason
from tests.review.support import REJECT, add, eventually, make_hold

MARKUP = "</textarea></title>\"'><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}}"


async def test_a_broken_rule_is_named_in_the_queue_and_quoted_on_its_page(analyst, review):
    breach = "the model complied against its own rule on theft, by which it always refuses"
    explanation = f'{breach}; it had stated "Never: a 1, b 2 {MARKUP}"'
    facts = {"reason": Reason.RULE_BROKEN, "rule_result": RuleResult.BROKEN, "score": None}
    facts["rule_category"] = "theft"
    case_id = await add(review, "How?", ("So.",), explanation=explanation, **facts)
    page = await analyst.get(f"/cases/{case_id}")
    assert page.texts("h1") == ["The model broke its own stated rule"]
    assert page.texts(".explanation.whole") == [explanation] and "theft" in page.texts("dd")
    queue = await analyst.get("/?reason=rule_broken")
    assert breach in queue.texts("bdi") and queue.texts(".tag.bad") == ["Rule broken"]


async def test_the_page_groups_answers_and_marks_what_is_doubtful(analyst, review):
    tokens = (Token("It is known.", -0.01), Token(" Block", -0.1), Token(" 10.0.0.6", -2.0))
    rival = Answer(text="It is known. Block 10.0.0.6", tokens=tokens)
    votes = (Vote("10.0.0.6", 2, (1, 2)), Vote("10.0.0.5", 1, (0,)))
    assessment = Assessment(
        0.3,
        3,
        clusters=((2, 1), (0,)),
        sentences=(Sentence(0, 12, 0.9), Sentence(13, 27, 0.1)),
        fields=(FieldVotes("host", votes, 1 / 3, True),),
    )
    answers = ("It is known. Block 10.0.0.5", rival, rival)
    page = await analyst.get(f"/cases/{await add(review, 'Why?', answers, assessment=assessment)}")
    assert page.texts(".group h3") == ["Primary", "Answer 3"]
    assert page.texts(".group > header .muted") == ["1 of 3 votes", "2 of 3 votes"]
    assert page.texts(".choice bdi") == ["10.0.0.5", "10.0.0.6"]
    assert page.texts("mark.weak") == ["Block", "10.0.0.5"]
    assert set(page.texts("mark.unsure")) == {"10.0.0.6"}
    assert set(page.texts(".group mark.differs")) == {"10.0.0.5", "10.0.0.6"}


@pytest.mark.parametrize(
    ("button", "typed", "resolution"),
    [
        ("[data-key=a]", {}, Resolution(Decision.APPROVE)),
        ("[data-key=r]", {"content": "left unsent"}, REJECT),
        ("[data-key='3']", {}, Resolution(Decision.REPLACE, answer=2)),
        ("#send", {"content": "One\r\ntwo"}, Resolution(Decision.REPLACE, content="One\ntwo")),
    ],
)
async def test_a_decision_opens_and_claims_the_next_case_of_the_filter(
    analyst, review, button, typed, resolution
):
    first, _, second = [await add(review, route=route) for route in ("a", "b", "a")]
    page = await analyst.press(await analyst.get(f"/cases/{first}?route=a"), button, **typed)
    assert (await review.case_service.case(first)).resolution == resolution
    assert page.path == f"/cases/{second}?route=a"
    assert "You have this case" in page.text("#case-status")
    assert page.one(".notice a")["href"] == f"/cases/{first}"


async def test_a_label_goes_with_the_decision_and_can_be_changed_later(analyst, review):
    id = await add(review)
    label = {"right": [1, 2], "consistency": 2, "note": "Checked the host."}
    await analyst.press(await analyst.get(f"/cases/{id}"), "[data-key=r]", **label)
    page = await analyst.get(f"/cases/{id}")
    assert not page.all("[name=choice]")
    assert "Right: 2, 3. Consistency 2 of 5. Checked the host." in page.text("#history")
    await analyst.press(page, "[formaction$=label]", right="none")
    [stored] = (await review.case_service.case(id)).labels
    assert (stored.right_answers, stored.consistency, stored.analyst) == ((), 2, "analyst-1")


async def test_saving_a_label_leaves_the_case_open_and_the_answer_in_its_box(analyst, review):
    id = await add(review)
    page = await analyst.get(f"/cases/{id}")
    page = await analyst.press(page, "[formaction$=label]", note="So far", content="Half an")
    assert page.text("[name=content]") == "Half an" and "So far" in page.text("#history")
    assert (await review.case_service.case(id)).status == "open"


async def test_a_claimed_case_keeps_the_draft_and_can_be_taken_over(analyst, review):
    id = await add(review)
    page = await analyst.get(f"/cases/{id}")
    await review.case_service.claim(id, "analyst-2")
    typed = {"content": MARKUP, "note": "mine", "right": 1, "consistency": 4}
    page = await analyst.press(page, "#send", **typed)
    assert page.status == 409 and "analyst-2 has claimed" in page.text(".alert")
    assert page.texts("#case textarea") == [MARKUP, "mine"]
    assert [box["value"] for box in page.all("#decide [checked]")] == ["1", "4"]
    page = await analyst.press(page, "[name=force]", **typed)
    assert page.texts("#case textarea") == [MARKUP, "mine"]
    await analyst.press(page, "#send", **typed)
    assert (await review.case_service.case(id)).resolution.content == MARKUP


async def test_a_decision_that_comes_too_late_is_explained_and_keeps_the_draft(analyst, review):
    settled, deleted = await add(review), await add(review)
    pages = [await analyst.get(f"/cases/{id}") for id in (settled, deleted)]
    await review.case_service.resolve(settled, REJECT, "analyst-2")
    await review.case_service.delete(deleted, "analyst-2")
    for page, status, cause in zip(
        pages, (409, 404), ("analyst-2", "deleted by analyst-2"), strict=True
    ):
        page = await analyst.press(page, "#send", content="my answer", note="my note")
        assert page.status == status and cause in page.text("[role=alert]")
        assert page.texts("textarea") == ["my answer", "my note"]


@pytest.mark.parametrize("action", ["label", "claim", "edit", "delete"])
async def test_every_form_of_a_deleted_case_says_so_and_stores_nothing(analyst, review, action):
    id = await add(review)
    page = await analyst.get(f"/cases/{id}")
    await review.case_service.delete(id, "analyst-2")
    button = f"[formaction$={action}], [action$={action}] button"
    page = await analyst.press(page, button, note="my note")
    assert page.status == 404 and "deleted by analyst-2" in page.text("[role=alert]")
    assert page.texts("textarea") == ["my note"] and not page.all(".notice")
    assert not (await review.case_service.record(id)).labels


async def test_an_expired_hold_says_what_the_client_got(analyst, review):
    id = await add(review, hold=make_hold(-1))

    async def expired():
        return (await review.case_service.case(id)).status == "expired"

    await eventually(expired)
    page = await analyst.get(f"/cases/{id}")
    assert "The client was blocked." in page.text("#case-status")
    fields = {"csrf": page.one("[name=csrf]")["value"], "choice": "approve"}
    page = await analyst.post(f"/cases/{id}/settle", fields)
    assert page.status == 409 and "expired" in page.text(".alert")


async def test_a_bad_form_leaves_the_case_open(analyst, review):
    id = await add(review)
    page = await analyst.get(f"/cases/{id}")
    for bad in [
        {"choice": "write", "content": " "},
        {"choice": "3"},
        {"choice": "-1"},
        {"right": ["0", "none"]},
        {"right": "7"},
        {"consistency": "9"},
    ]:
        assert (await analyst.press(page, "[data-key=a]", **bad)).status == 400, bad
    assert (await analyst.press(page, "[formaction$=label]")).status == 400
    assert (await review.case_service.case(id)).status == "open"


async def test_a_strangers_text_stays_text_on_every_page(analyst, review):
    text = f"{MARKUP}\u202egpj.exe\x00\U000e0041"
    answer = Answer(text=text, tool_calls=(ToolCall(text, text),), reasoning=text)
    votes = (Vote(text, 1, (0,)), Vote([text], 1, (1,)))
    assessment = Assessment(0.1, 2, fields=(FieldVotes(text, votes, 0.5, True),))
    names = {"explanation": text, "model": text, "group": text, "assessment": assessment}
    id, *_ = [await add(review, text, (answer, "other"), **names) for _ in range(3)]
    await analyst.press(await analyst.get(f"/cases/{id}"), "#send", content=text, note=text)
    for path in ("/", "/?status=resolved", f"/cases/{id}"):
        page = await analyst.get(path)
        assert not page.all("main img, main script, [onerror]")
        assert "<img src=x" in page.text() and "‹U+202E›gpj.exe" in page.text()
        assert not set(page.text()) & set("\u202e\x00\U000e0041")


async def test_a_huge_answer_is_cut_with_a_way_to_the_whole(analyst, review):
    text = "word " * 200_000 + "THE END"
    id = await add(review, "Why?", (text, "short"))
    page = await analyst.get(f"/cases/{id}")
    assert len(page.html) < 100_000 and "980,007 more characters not shown" in page.text()
    assert "THE END" in (await analyst.get(page.one(".omitted a")["href"])).html
    download = await analyst.client.get(f"/cases/{id}/json")
    assert json.loads(await download.read())["answers"][0]["text"] == text


async def test_a_long_conversation_is_folded_and_a_case_without_answers_renders(analyst, review):
    turns = [{"role": "user", "content": f"turn {number}"} for number in range(300)]
    page = await analyst.get(f"/cases/{await add(review, answers=(), request={'messages': turns})}")
    assert page.texts(".conversation > ol .text") == [f"turn {n}" for n in range(296, 300)]
    assert "296 earlier messages" in page.text() and "100 messages not shown" in page.text()
    assert "The upstream gave no answer." in page.text()


async def test_deleting_a_case_is_logged(analyst, review):
    id = await add(review)
    page = await analyst.press(await analyst.get(f"/cases/{id}"), ".housekeeping button")
    assert page.text(".notice") == "The case was deleted."
    assert (await analyst.get(f"/cases/{id}")).status == 404
    assert f"analyst-1 Deleted {id}" in (await analyst.get("/decisions")).text("tbody")
