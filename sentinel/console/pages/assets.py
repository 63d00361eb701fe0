"""The stylesheet, scripts and icon. They are open to all, as the sign-in page needs them."""

import hashlib
from importlib.resources import files

from aiohttp import web

routes = web.RouteTableDef()

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_FILES = {
    file.name: file.read_bytes()
    for file in (files(__package__) / "static").iterdir()
    if file.name.rpartition(".")[2] in _TYPES
}
_VERSION = hashlib.sha256(b"".join(_FILES[name] for name in sorted(_FILES))).hexdigest()[:12]

STATIC = f"/static/{_VERSION}"


@routes.get("/static/{version}/{name}")
async def asset(request: web.Request) -> web.Response:
    name = request.match_info["name"]
    if name not in _FILES:
        raise web.HTTPNotFound
    # During an upgrade a replica is asked for another's version: answer, but not for keeps.
    current = request.match_info["version"] == _VERSION
    return web.Response(
        body=_FILES[name],
        content_type=_TYPES[name.rpartition(".")[2]],
        charset="utf-8",
        headers={
            "Cache-Control": "max-age=31536000, immutable" if current else "no-store",
            "X-Content-Type-Options": "nosniff",
        },
    )
