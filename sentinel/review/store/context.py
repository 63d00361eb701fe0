"""What every part of the store needs: the options, the database's secret, and the redactor."""

import hashlib
import os

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from sentinel.review.options import ReviewOptions
from sentinel.review.store.redaction import Redactor
from sentinel.telemetry.labels import RecordLabels


class StoreContext:
    def __init__(self, options: ReviewOptions, secret: bytes) -> None:
        self.options = options
        self.secret = secret
        self.console_url = options.public_url or "http://127.0.0.1:8081"
        self.redactor = Redactor(options.redact)
        self.labels = RecordLabels()
        self._hasher = hashlib.blake2b(key=secret, person=b"review-digest", digest_size=16)
        self._cipher = AESGCM(hashlib.blake2s(key=secret, person=b"content").digest())

    def digest(self, text: str) -> str:
        """A keyed hash: equal texts can be found again although they were redacted."""
        hasher = self._hasher.copy()
        hasher.update(text.encode(errors="surrogatepass"))
        return hasher.hexdigest()

    def group_key(self, group: str) -> str:
        return self.digest(f"group {group}")

    def seal(self, text: str) -> bytes:
        """For an analyst's own answer, which the waiting client must get unredacted."""
        nonce = os.urandom(12)
        return nonce + self._cipher.encrypt(nonce, text.encode(errors="surrogatepass"), None)

    def unseal(self, sealed: bytes) -> str:
        return self._cipher.decrypt(sealed[:12], sealed[12:], None).decode(errors="surrogatepass")
