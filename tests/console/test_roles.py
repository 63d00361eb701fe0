from aiohttp import web

from tests.console.support import ADMIN, bearer, serve


async def test_an_address_that_states_no_permission_is_closed_even_to_the_admin(
    review, monkeypatch
):
    async def forgotten(request):
        return web.Response(text="private")

    for module in ("api", "pages.queue"):
        monkeypatch.setattr(f"sentinel.console.{module}.routes", [web.get("/new", forgotten)])
    async with serve(review) as client:
        for path in ("/new", "/api/new"):
            assert (await client.get(path)).status == 401
            reply = await client.get(path, headers=bearer(ADMIN))
            assert (reply.status, "states no permission" in await reply.text()) == (403, True)
