"""A held reply in the database, readable only with the credential that asked for it.

The store redacts what analysts see, but the client must get its reply exactly, so this copy is
encrypted instead. The credential is never stored, and so the database alone cannot open it.

Format 1: the byte 1, a 12-byte nonce, then AES-256-GCM over zlib over the JSON of `HeldReply`.
"""

import os
import zlib

import msgspec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from sentinel.proxy.buffered import BufferedReply
from sentinel.wire.document import encode

_FORMAT = b"\x01"
_NONCE_BYTES = 12

# Only a request's keys and options shape the reply. Its messages and tools can be megabytes.
_MAX_OPTION_BYTES = 512


class HeldReply(msgspec.Struct, frozen=True):
    buffered: BufferedReply = msgspec.field(name="kept")
    headers: dict[str, str]
    """The verdict's headers."""
    verdict_in_body: bool = False
    declines: bool = False
    """Whether a block is to be a reply, and not an error."""


def seal(held: HeldReply, key: bytes) -> bytes:
    buffered = held.buffered
    options = {
        key: value if len(encode(value)) <= _MAX_OPTION_BYTES else type(value)()
        for key, value in buffered.request.items()
    }
    headers = [(str(name), value) for name, value in buffered.headers if value.isascii()]
    small = msgspec.structs.replace(
        held, buffered=msgspec.structs.replace(buffered, request=options, headers=headers)
    )
    nonce = os.urandom(_NONCE_BYTES)
    plain = zlib.compress(msgspec.json.encode(small), 1)
    return _FORMAT + nonce + AESGCM(key).encrypt(nonce, plain, _FORMAT)


def unseal(sealed: bytes, key: bytes) -> HeldReply:
    nonce, cipher = sealed[1 : 1 + _NONCE_BYTES], sealed[1 + _NONCE_BYTES :]
    plain = zlib.decompress(AESGCM(key).decrypt(nonce, cipher, _FORMAT))
    return msgspec.json.decode(plain, type=HeldReply)
