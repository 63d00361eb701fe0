"""A mirror of the model hub that serves a model's files and its summary, but no tree listing."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "1" * 40


@contextmanager
def mirror(models, broken=()):
    """Yields its URL. `models` maps names to their files.

    A file whose content is None is listed but not kept. A `broken` one is answered 403.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name, _, file = self.path[1:].partition("/resolve/")
            file, summary = file.partition("/")[2], name.removeprefix("api/models/")
            if summary in models and not file:
                siblings = [{"rfilename": file} for file in models[summary]]
                body = json.dumps({"id": summary, "sha": COMMIT, "siblings": siblings}).encode()
            else:
                body = models.get(name, {}).get(file)
            self.send_response(403 if file in broken else 404 if body is None else 200)
            self.send_header("content-length", str(len(body or b"")))
            self.send_header("etag", hashlib.sha256(body or b"").hexdigest())
            self.send_header("x-repo-commit", COMMIT)
            self.end_headers()
            return body or b""

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
