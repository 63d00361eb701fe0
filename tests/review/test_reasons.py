from sentinel.domain.rule import RuleResult
from sentinel.domain.verdict import Reason
from sentinel.review.views import Filter
from tests.review.support import add, eventually


async def test_a_broken_rule_is_stored_in_words_that_the_release_before_can_read(
    open_review, sql, receiver
):
    """That release has no `rule_broken`, and fails on a list or an export with one in it."""
    review = await open_review(notify=[receiver.webhook()])
    await add(review)
    breach = await add(review, reason=Reason.RULE_BROKEN, rule_result=RuleResult.BROKEN)
    for stored in ("reason FROM cases", "data FROM case_bodies", "data FROM records"):
        text = " ".join(value for (value,) in sql(f"SELECT {stored}"))
        assert "low_score" in text and "rule_broken" not in text

    case = await review.case_service.case(breach)
    assert case.reason is case.record.reason is Reason.RULE_BROKEN
    for search in ("", "alert"):
        queue = await review.case_service.queue(Filter(reason=Reason.RULE_BROKEN, search=search))
        assert [row.case.id for row in queue.items] == [breach]
    await eventually(lambda: len(receiver.posts) == 2)
    assert {post.json["data"]["reason"] for post in receiver.posts} == {"low_score", "rule_broken"}
