"""The note that a rejection gives to the agent, apart from the analyst's own."""

import pytest

from sentinel.domain.case import Decision, Resolution
from sentinel.review.errors import Invalid
from tests.console.pages.support import open_console
from tests.console.support import ANALYSTS
from tests.review.support import add, make_hold

NAME = next(iter(ANALYSTS))
NOTE = "Ask <b>the owner</b>."


async def test_it_goes_only_with_a_rejection_and_is_not_lost(review):
    id = await add(review, hold=make_hold())
    async with open_console(review, NAME) as console:
        page = await console.get(f"/cases/{id}")
        page = await console.press(page, "[value=approve]", agent_note=NOTE)
        assert (page.status, page.text("details[open] [name=agent_note]")) == (400, NOTE)
        assert "only with the decision reject" in page.text()
        page = await console.press(page, ".label > button", agent_note=NOTE, note="Mine.")
        assert page.text("[name=agent_note]") == NOTE
        await console.press(page, "[value=reject]", agent_note=NOTE, note="Private.")
        assert NOTE in (await console.get(f"/cases/{id}")).text("#case-status")
    assert (await review.hold_state(id)).resolution == Resolution(Decision.REJECT, agent_note=NOTE)


async def test_a_case_that_no_client_waits_for_does_not_ask_for_one(review):
    id = await add(review)
    async with open_console(review, NAME) as console:
        assert not (await console.get(f"/cases/{id}")).all("[name=agent_note]")


async def test_the_client_gets_it_unredacted_and_the_case_does_not(open_review):
    review = await open_review(redact=["sk-[a-z]+"])
    id, note = await add(review, hold=make_hold()), "Use the key sk-abc."
    with pytest.raises(Invalid, match="at most 10000"):
        await review.case_service.resolve(
            id, Resolution(Decision.REJECT, agent_note="x" * 10_001), NAME
        )
    case = await review.case_service.resolve(id, Resolution(Decision.REJECT, agent_note=note), NAME)
    assert "[redacted]" in case.resolution.agent_note
    assert (await review.hold_state(id)).resolution.agent_note == note
