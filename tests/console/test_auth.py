import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import SecretStr, ValidationError

from sentinel.console.auth import Analysts, admin_token
from sentinel.console.options import ConsoleOptions
from sentinel.domain.errors import SentinelError
from tests.console.support import ADMIN, bearer, serve
from tests.review.support import add

NAMED = {"X-User": "analyst-3@example.com"}


def test_the_admin_token_is_made_once_and_kept_private(tmp_path):
    folder = tmp_path / "data"
    with ThreadPoolExecutor(8) as pool:
        (token,) = set(pool.map(lambda _: admin_token(None, folder), range(8)))
    (path,) = folder.iterdir()
    assert (path.name, path.read_text().strip()) == ("admin-token", token)
    assert (stat.S_IMODE(path.stat().st_mode), len(token) >= 40) == (0o600, True)
    assert admin_token(SecretStr("mine\n"), folder) == "mine"


def test_an_empty_token_never_opens_the_console(tmp_path):
    (tmp_path / "admin-token").write_text("\n")
    with pytest.raises(SentinelError, match="no usable token"):
        admin_token(None, tmp_path)
    with pytest.raises(SentinelError, match="not empty"):
        admin_token(SecretStr(" "), tmp_path)
    with pytest.raises(SentinelError, match="SENTINEL_ADMIN_TOKEN"):
        admin_token(None, tmp_path / "admin-token" / "below")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"analysts": {"analyst-1": "short"}}, "16 or more"),
        ({"analysts": {"admin": "x" * 16}}, "belongs to the admin token"),
        ({"analysts": {"analyst-1": "x" * 16, "analyst-2": "x" * 16}}, "the same token"),
        ({"sign_in_proxy": {"header": "X-User", "addresses": []}}, "at least 1"),
        ({"sign_in_proxy": {"header": "X-User", "addresses": ["proxy"]}}, "network"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(ValidationError, match=cause):
        ConsoleOptions(**options)


def test_an_analyst_cannot_share_the_admin_token():
    with pytest.raises(SentinelError, match="analyst-1"):
        Analysts(ConsoleOptions(analysts={"analyst-1": ADMIN}), ADMIN)


async def test_a_sign_in_proxy_names_the_analyst(review):
    path = f"/api/v1/cases/{await add(review)}/resolve"
    proxy = {"header": "X-User", "addresses": ["127.0.0.0/8"]}
    async with serve(review, sign_in_proxy=proxy) as client:
        for headers in ({}, {"X-User": ""}, [*NAMED.items(), ("X-User", "analyst-4")]):
            assert (await client.get("/api/v1/cases", headers=headers)).status == 401
        # What a form on another site could make a signed-in browser send.
        form = await client.post(path, data='{"decision": "approve"}', headers=NAMED)
        assert form.status == 403
        settled = await client.post(path, json={"decision": "approve"}, headers=NAMED)
        assert (await settled.json())["settled_by"] == "analyst-3@example.com"


async def test_the_header_is_ignored_from_any_other_address(review):
    proxy = {"header": "X-User", "addresses": ["192.0.2.1"]}
    async with serve(review, sign_in_proxy=proxy) as client:
        spoofed = NAMED | {"X-Forwarded-For": "192.0.2.1"}
        assert (await client.get("/api/v1/cases", headers=spoofed)).status == 401
        assert (await client.get("/api/v1/cases", headers=spoofed | bearer(ADMIN))).status == 200
