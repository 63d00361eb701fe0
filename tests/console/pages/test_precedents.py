from sentinel.domain.answer import Answer, Source
from sentinel.domain.assessment import Assessment
from sentinel.domain.case import Decision, Resolution
from sentinel.domain.precedent import Citation
from sentinel.domain.verdict import Reason
from tests.review.replica import Replica
from tests.review.support import add
from tests.review.voting import report
from tests.support.process import body

MARKUP = "<img src=x onerror=alert(1)>"


async def test_the_page_says_who_decided_each_precedent_and_links_to_its_case(analyst, review):
    replica = Replica(review)
    corrected, erased = [await replica.judge(request=body(f"Is {MARKUP} bad?")) for _ in range(2)]
    reported = await replica.judge(case=False)
    await replica.live.close()
    for id in (corrected, erased):
        await replica.cases.resolve(id, Resolution(Decision.REPLACE, content=MARKUP), "analyst-2")
    await report(review, {"id": reported, "correct": True})
    await replica.cases.delete(erased, "analyst-1")
    ids = (corrected, reported, f"file:{MARKUP}", erased)
    cited = tuple(Citation(id, 0.8, agrees=id == reported) for id in ids)
    assessment = Assessment(0.1, 3, precedents=cited)

    id = await add(review, assessment=assessment, reason=Reason.PRECEDENT)
    page = await analyst.get(f"/cases/{id}")
    assert page.texts("h1") == ["People decided similar requests otherwise"]
    assert page.text("h1") in (await analyst.get("/?reason=precedent")).texts("bdi")
    first, second, third, fourth = page.texts(".precedents li")
    assert first.startswith(f"Against the primary 80% alike Is {MARKUP} bad? Its answer was wrong")
    assert f"corrected to {MARKUP}. Decided by analyst-2, " in first
    assert second.startswith("For the primary") and "Outcome reported by tickets, " in second
    assert f"The row {MARKUP} of the route's file" in third
    assert fourth.endswith("is no longer a precedent.")
    assert [link["href"] for link in page.all(".precedents a")] == [f"/cases/{corrected}"]
    assert not page.all("main img")
    assert not (await analyst.get(f"/cases/{corrected}")).all(".precedents")


async def test_a_folded_group_says_which_witnesses_are_in_it(analyst, review):
    sources = (Source.PRIMARY, Source.SAMPLE, Source.REWORDED, *[Source.SECOND_MODEL] * 2)
    answers = tuple(Answer("Yes.").from_source(source) for source in sources)
    page = await analyst.get(f"/cases/{await add(review, 'Why?', answers)}")
    assert page.texts(".others summary .tag") == ["Reworded request: 1", "Second model: 2"]
