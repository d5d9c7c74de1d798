"""Passwords and encryption

`bcrypt`, `htpasswd` and `encrypt_aes` take a fresh salt, so they change on every reconcile.
"""

import base64
import hmac
import os
from typing import Any

from fn_templating import limits
from fn_templating.errors import Fault
from fn_templating.templates.helpers.arguments import table
from fn_templating.templates.helpers.text import from_bytes, to_bytes

BCRYPT_MOST_BYTES = 72
_BCRYPT_COST = 10
# Roughly what one hash takes at that cost.
_BCRYPT_SECONDS = 0.08
_AES_BLOCK = 16
_AES_KEY = 32


def bcrypt(password: str) -> str:
    """Hash a password of at most 72 bytes with bcrypt, at cost 10.

    {{ ("secret" | bcrypt)[:7] }} -> "$2a$10$"
    """
    from bcrypt import gensalt, hashpw

    if len(to_bytes(password)) > BCRYPT_MOST_BYTES:
        raise Fault(f"bcrypt takes at most {BCRYPT_MOST_BYTES} bytes", helper="bcrypt")
    limits.reserve_seconds(_BCRYPT_SECONDS)
    return hashpw(to_bytes(password), gensalt(_BCRYPT_COST, b"2a")).decode()


def htpasswd(user: str, password: str) -> str:
    """A line of an htpasswd file, with a bcrypt hash.

    {{ htpasswd("admin", "secret")[:13] }} -> "admin:$2a$10$"
    """
    if any(character in user for character in ":\r\n"):
        raise Fault("a user name cannot hold a colon or a line break")
    return f"{user}:{bcrypt(password)}"


def hmac_sha256(text: str, key: str) -> str:
    """The HMAC-SHA256 of text under a key, in hexadecimal.

    {{ ("what do ya want for nothing?" | hmac_sha256("Jefe"))[:16] }} -> "5bdcc146bf60754e"
    """
    return hmac.digest(to_bytes(key), to_bytes(text), "sha256").hex()


def _cipher(key: str, start: bytes) -> Any:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    return Cipher(algorithms.AES(to_bytes(key)[:_AES_KEY].ljust(_AES_KEY, b"\0")), modes.CBC(start))


def encrypt_aes(text: str, key: str) -> str:
    """Encrypt text as Helm's `encryptAES` does: AES-256 in CBC mode, with no authentication.

    {{ "hello" | encrypt_aes("key") | decrypt_aes("key") }} -> "hello"
    """
    if not text:
        return ""
    data, start = to_bytes(text), os.urandom(_AES_BLOCK)
    padding = _AES_BLOCK - len(data) % _AES_BLOCK
    encrypted = _cipher(key, start).encryptor().update(data + bytes([padding]) * padding)
    return base64.b64encode(start + encrypted).decode()


def decrypt_aes(text: str, key: str) -> str:
    """Decrypt what `encrypt_aes`, or Helm's `encryptAES`, gave.

    {{ "30tEfhuJSVRhpG97XCuWgz2okj7L8vQ1s6V9zVUPeDQ=" | decrypt_aes("secretkey") }} -> "plaintext"
    """
    if not text:
        return ""
    try:
        data = base64.b64decode(text.replace("\n", "").replace("\r", ""), validate=True)
    except ValueError as error:
        raise Fault("the encrypted text is not base64") from error
    if len(data) % _AES_BLOCK or len(data) < 2 * _AES_BLOCK:
        raise Fault("the encrypted text has the wrong length")
    padded = _cipher(key, data[:_AES_BLOCK]).decryptor().update(data[_AES_BLOCK:])
    padding = padded[-1]
    if not 0 < padding <= _AES_BLOCK or not padded.endswith(bytes([padding]) * padding):
        raise Fault("the key does not decrypt this text")
    return from_bytes(padded[:-padding])


HELPERS = table(bcrypt, htpasswd, hmac_sha256, encrypt_aes, decrypt_aes)
UNSTABLE = {"bcrypt", "htpasswd", "encrypt_aes"}
