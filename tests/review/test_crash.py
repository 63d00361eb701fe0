from tests.review.drills import kill_under_load, site


async def test_a_case_that_a_client_was_told_of_survives_kill_9(tmp_path, database_url):
    async with site(tmp_path, database_url) as place:
        found = await kill_under_load(place, kills=1, cases_each=30)
    assert found["told"] >= 30
    assert (found["lost"], found["not notified"]) == (0, 0)
