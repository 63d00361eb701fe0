"""OpenID Connect, against a real provider on loopback."""

from functools import partial
from operator import attrgetter
from urllib.parse import parse_qs, urlsplit

import pytest
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from oidc_provider_mock import User, run_server_in_thread
from oidc_provider_mock._app import OpenIDCode
from playwright.async_api import expect
from pydantic import ValidationError

from sentinel.console.keys import ANALYSTS
from sentinel.console.oidc import read_person
from sentinel.console.options import ConsoleOptions, OpenIdConnect
from tests.console.pages.support import open_console
from tests.console.support import ADMIN
from tests.review.support import add, eventually
from tests.support.browser import armed, chromium
from tests.support.process import free_port

pytestmark = pytest.mark.filterwarnings("ignore::authlib.deprecate.AuthlibDeprecationWarning")

GROUPS = {"staff": "viewer", "soc": {"role": "analyst", "routes": ["triage"]}}
USERS = [
    User(sub="1", claims={"email": "analyst-1@example.com", "groups": ["soc", "staff", "other"]}),
    User(sub="2", claims={"email": "analyst-2@example.com", "groups": ["other"]}),
]


@pytest.fixture(scope="module")
def issuer():
    """Its release 0.3.4 uses names that Authlib's server side has since moved. These lead there."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("redirect_uri", "data"):
            moved = property(attrgetter(f"payload.{name}"))
            patch.setattr(FlaskOAuth2Request, name, moved, raising=False)
        config = partial(OpenIDCode.get_jwt_config, grant=None)
        patch.setattr(OpenIDCode, "get_client_claims", lambda s, _: {"iss": config(s)["iss"]})
        patch.setattr(OpenIDCode, "resolve_client_private_key", lambda s, _: config(s)["key"])
        with run_server_in_thread(require_nonce=True, user_claims=USERS) as server:
            yield f"http://localhost:{server.server_port}"


@pytest.fixture
def oidc(issuer):
    return {"issuer": issuer, "client_id": "sentinel", "client_secret": "s3cret", "groups": GROUPS}


@pytest.fixture
async def console(review, oidc):
    async with open_console(review, oidc=oidc) as opened:
        yield opened


async def callback(console, **form):
    """Goes to the provider, answers its form, and gives the path to which it sends one back."""
    away = await console.get("/sign-in/oidc?back=/decisions", allow_redirects=False)
    address = away.response.headers["Location"]
    assert parse_qs(urlsplit(address).query)["code_challenge_method"] == ["S256"]
    answer = await console.client.session.post(address, data=form, allow_redirects=False)
    return answer.headers["Location"].removeprefix(console.url)


async def test_a_browser_signs_in_works_within_its_groups_roles_and_signs_out(console, review):
    mine, other = await add(review), await add(review, route="billing")
    async with chromium() as browser:
        page = await browser.new_page()
        # The provider's page names a stylesheet on the internet.
        await page.route("https://**", lambda route: route.abort())
        await page.goto(f"{console.url}/cases/{mine}")
        await page.click("#single-sign-on")
        await page.click("button[name=sub][value='1']")
        await armed(page)
        assert page.url == f"{console.url}/cases/{mine}"
        await expect(page.locator(".account .name")).to_have_text("analyst-1@example.com")
        claim = await eventually(lambda: review.case_service.case(mine), of="claim")
        assert claim.analyst == "analyst-1@example.com"

        cookies = await page.context.cookies(console.url)
        cookie = {"Cookie": "; ".join(f"{one['name']}={one['value']}" for one in cookies)}
        path = f"/cases/{other}"
        assert (await console.get(path, headers=cookie)).status == 200
        assert (await console.post(f"{path}/claim", headers=cookie)).text("h1") == "Not allowed"
        await page.click("#sign-out button")
        await expect(page.locator("#single-sign-on")).to_be_visible()
    assert (await review.case_service.case(mine)).claim is None
    assert (await console.get(path, headers=cookie)).status == 401


async def test_someone_in_no_named_group_or_who_declines_stays_out(console):
    page = await console.get(await callback(console, sub="2"))
    assert (page.status, "these groups: other" in page.text(".alert")) == (403, True)
    page = await console.get(await callback(console, action="deny"))
    assert (page.status, "did not let you in" in page.text(".alert")) == (401, True)
    assert (await console.get("/")).status == 401


async def test_a_code_counts_once_and_only_in_the_browser_that_asked_for_it(console, review, oidc):
    path = await callback(console, sub="1")
    async with open_console(review, oidc=oidc) as other:
        assert (await other.get(path)).status == 401
        own = await callback(other, sub="1")
        assert (await other.get(path)).status == 401
        # Its own state with the first browser's code: the nonce then differs.
        query = parse_qs(urlsplit(own).query) | {"code": parse_qs(urlsplit(path).query)["code"]}
        assert (await other.get(urlsplit(own).path, params=query)).status == 502
        assert (await other.get("/")).status == 401
    path = await callback(console, sub="1")
    assert (await console.get(path)).path == "/decisions"
    assert (await console.get(path)).status == 401


async def test_a_session_follows_the_groups_of_a_reload_and_ends_with_the_secret(console, oidc):
    async def status(path, **changes):
        options = ConsoleOptions(oidc=oidc | changes) if changes else ConsoleOptions()
        console.client.app[ANALYSTS].configure(options, ADMIN)
        return (await console.get(path)).status

    await console.get(await callback(console, sub="1"))
    assert await status("/access-log", groups=GROUPS) == 403
    assert await status("/access-log", groups={"soc": "admin"}) == 200
    assert await status("/", groups={"leads": "admin"}) == 401
    assert await status("/", client_secret="another") == 401
    assert await status("/") == 401
    assert (await console.get("/sign-in/oidc")).status == 404


async def test_a_provider_that_is_down_or_is_none_is_named_and_tokens_still_work(
    review, oidc, stranger
):
    for issuer, cause in [
        (f"http://127.0.0.1:{free_port()}", "cannot be reached"),
        (stranger.url, "with status 404"),
    ]:
        async with open_console(review, oidc=oidc | {"issuer": issuer}) as console:
            page = await console.get("/sign-in/oidc")
            assert (page.status, cause in page.text(".alert")) == (502, True)
            assert (await console.press(page, "button", token=ADMIN)).status == 200


@pytest.mark.parametrize(
    ("claims", "options", "person"),
    [
        ({"email": "a@example.com", "groups": "soc"}, {}, ("a@example.com", ["soc"])),
        ({"email": "a@example.com", "email_verified": False}, {}, ("7", [])),
        ({"name": "admin", "groups": [1, None]}, {"name_claim": "name"}, ("7", [])),
        ({"sub": "(outcome)"}, {}, ("sub:(outcome)", [])),
        ({"realm": {"roles": ["soc"]}}, {"groups_claim": "realm.roles"}, ("7", ["soc"])),
        ({"https://a.test/g": ["soc"]}, {"groups_claim": "https://a.test/g"}, ("7", ["soc"])),
    ],
)
def test_names_and_groups_are_read_as_providers_send_them(claims, options, person):
    known = {"issuer": "https://id.example.com", "client_id": "sentinel", "groups": GROUPS}
    assert read_person({"sub": "7"} | claims, OpenIdConnect(**known | options)) == person


def test_an_issuer_elsewhere_needs_https():
    with pytest.raises(ValidationError, match="https"):
        OpenIdConnect(issuer="http://id.example.com", client_id="sentinel", groups=GROUPS)
