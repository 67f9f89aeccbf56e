"""Messages as bytes: a version byte, a random nonce, then msgpack under ChaCha20-Poly1305.

The topic is authenticated with the message, so nothing can be moved to another room or stage.
"""

import hmac
import os
from functools import cache
from typing import Any

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from msgspec import MsgspecError, msgpack

from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import Message

VERSION = b"\x01"
NONCE_BYTES = 12


class Seal:
    def __init__(self, key: bytes) -> None:
        self._cipher = ChaCha20Poly1305(key)
        self.fingerprint = hmac.digest(key, b"fingerprint", "sha256")[:8].hex()

    def close(self, topic: str, message: Message) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return VERSION + nonce + self._cipher.encrypt(nonce, _ENCODER.encode(message), topic.encode())

    def open(self, topic: str, payload: bytes, expected: Any) -> Any:
        """`expected` is a message class, or a union of them."""
        if payload[:1] != VERSION:
            raise HomeharkError("not a sealed message of this version of homehark")
        view = memoryview(payload)[1:]
        try:
            plain = self._cipher.decrypt(view[:NONCE_BYTES], view[NONCE_BYTES:], topic.encode())
        except (InvalidTag, ValueError):
            raise HomeharkError("damaged, or not sealed with this household's key") from None
        try:
            return _decoder(expected).decode(plain)
        except MsgspecError as error:
            raise HomeharkError(f"malformed: {error}") from None


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return value.dtype.str, value.shape, value.tobytes()


def _unpack_array(_: type, packed: Any) -> Any:
    dtype, shape, data = packed
    return np.frombuffer(data, dtype).reshape(shape)


_ENCODER = msgpack.Encoder(enc_hook=_pack_array)


@cache
def _decoder(expected: Any) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(expected, dec_hook=_unpack_array)
