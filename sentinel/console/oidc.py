"""OpenID Connect's authorisation code flow, with PKCE. Authlib checks the provider's tokens."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration
from authlib.integrations.base_client.async_app import AsyncOAuth2Mixin
from authlib.integrations.base_client.async_openid import AsyncOpenIDMixin
from authlib.integrations.httpx_client import AsyncOAuth2Client
from joserfc.errors import JoseError

from sentinel.console.oidc_types import Attempt, ProviderFailed
from sentinel.console.options import ADMIN, OpenIdConnect, is_name
from sentinel.upstream.client import trust

TIMEOUT = 10.0


class _Client(AsyncOAuth2Mixin[Any], AsyncOpenIDMixin, BaseApp[Any]):
    client_cls = AsyncOAuth2Client


class Provider:
    def __init__(self, options: OpenIdConnect) -> None:
        self.options = options
        self._client = _Client(
            FrameworkIntegration("sentinel"),
            client_id=options.client_id,
            client_secret=options.client_secret and options.client_secret.get_secret_value(),
            server_metadata_url=f"{options.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": " ".join(dict.fromkeys(("openid", *options.scopes))),
                "code_challenge_method": "S256",
                "timeout": TIMEOUT,
                "verify": trust(options.ca_file),
            },
        )

    async def begin(self, redirect_uri: str, back: str) -> tuple[str, Attempt]:
        """Where to send the browser."""
        state, nonce, verifier = (secrets.token_urlsafe(32) for _ in range(3))
        with _explained():
            made = await self._client.create_authorization_url(
                redirect_uri, state=state, nonce=nonce, code_verifier=verifier
            )
        return made["url"], Attempt(state, nonce, verifier, redirect_uri, back)

    async def finish(self, attempt: Attempt, code: str) -> tuple[str, list[str]]:
        """The person's name and groups."""
        with _explained():
            token = await self._client.fetch_access_token(
                attempt.redirect_uri, code=code, code_verifier=attempt.verifier
            )
            claims = await self._client.parse_id_token(token, attempt.nonce)
            if claims is None:
                raise ProviderFailed("the provider sent no ID token")
            wanted = (self.options.name_claim, self.options.groups_claim)
            lacking = any(_claim(claims, name) is None for name in wanted)
            if lacking and "userinfo_endpoint" in self._client.server_metadata:
                more = await self._client.userinfo(token={**token, "userinfo": claims})
                claims.update(more | claims)
        return read_person(claims, self.options)


def read_person(claims: Mapping[str, Any], options: OpenIdConnect) -> tuple[str, list[str]]:
    name = _claim(claims, options.name_claim)
    # Anybody may type in another's address, and would then act under that name.
    unverified = options.name_claim == "email" and claims.get("email_verified") in (False, "false")
    groups = _claim(claims, options.groups_claim)
    groups = groups if isinstance(groups, list) else [groups]
    for one in (None if unverified else name, claims["sub"], f"sub:{claims['sub']}"):
        if isinstance(one, str) and is_name(one) and one != ADMIN and not one.startswith("("):
            return one, [group for group in groups if isinstance(group, str)]
    raise ProviderFailed(f"the provider sent no usable name, as `{options.name_claim}` or `sub`")


def _claim(claims: Any, path: str) -> Any:
    """A claim's name may be a URL with dots of its own, so that is tried before a nested one."""
    if not isinstance(claims, Mapping):
        return None
    head, _, rest = path.partition(".")
    return claims[path] if path in claims else _claim(claims.get(head), rest)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        raise ProviderFailed(f"the sign-in failed: {str(error)[:300]}") from None
    except httpx2.HTTPStatusError as error:
        path, status = error.request.url.path, error.response.status_code
        raise ProviderFailed(f"the provider answered {path} with status {status}") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = str(error)[:200] or type(error).__name__
        raise ProviderFailed(f"the provider cannot be reached: {cause}") from None
    except (ValueError, TypeError, LookupError, AttributeError, RuntimeError):
        raise ProviderFailed(
            "the provider's answer is not OpenID Connect; check `issuer`"
        ) from None
