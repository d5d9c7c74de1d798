"""sprig's passwords, ciphers and certificates. As in sprig, some give an error's text as their result."""

import hashlib
import hmac
from typing import Any

from fn_templating import limits
from fn_templating.errors import Fault
from fn_templating.templates.go.functions.structs import Struct
from fn_templating.templates.go.functions.table import table
from fn_templating.templates.helpers import certificates, crypto, encoding
from fn_templating.templates.helpers.text import joined, to_bytes

# The Master Password algorithm's constants.
_SCOPE = b"com.lyndir.masterpassword"
_LONG_WORDS = ("vvv", "cvv", "vcv", "vvc", "ccv", "vcc", "cvc")
_SCRYPT_SECONDS = 0.2
_SHAPES = {
    "maximum": ["ano" + "x" * 17, "a" + "x" * 17 + "no"],
    "long": [
        "".join(f"Cvc{ending}" + "no" * (index == place) for index, ending in enumerate(endings))
        for endings in _LONG_WORDS
        for place in range(3)
    ],
    "medium": ["CvcnoCvc", "CvcCvcno"],
    "short": ["Cvcn"],
    "basic": ["aaanaaan", "aannaaan", "aaannaaa"],
    "pin": ["nnnn"],
}
_CONSONANTS = "bcdfghjklmnpqrstvwxyz"
_LETTERS = "AEIOUaeiou" + _CONSONANTS.upper() + _CONSONANTS
_CHARACTERS = {
    "C": _CONSONANTS.upper(),
    "c": _CONSONANTS,
    "v": "aeiou",
    "a": _LETTERS,
    "n": "0123456789",
    "o": "@&%?,=[]_:-+*$#!'^~;()/.",
    "x": _LETTERS + "0123456789!@#$%^&*()",
}


class Certificate(Struct):
    """The struct that sprig's certificate functions give: a certificate and its private key, both in PEM form."""

    go_type = "sprig.certificate"
    go_fields = ("Cert", "Key")

    def __init__(self, certificate: str, key: str) -> None:
        self.Cert = certificate
        self.Key = key


def bcrypt(password: str) -> str:
    if len(to_bytes(password)) > crypto.BCRYPT_MOST_BYTES:
        return "failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes"
    return crypto.bcrypt(password)


def htpasswd(user: str, password: str) -> str:
    return joined(("invalid username: ", user) if ":" in user else (user, ":", bcrypt(password)))


def _scoped(text: str) -> bytes:
    return _SCOPE + len(to_bytes(text)).to_bytes(4) + to_bytes(text)


def derive_password(counter: int, kind: str, password: str, user: str, site: str) -> str:
    if not 0 <= counter < 2**32:
        raise Fault("the counter must fit a uint32")
    if kind not in _SHAPES:
        return joined(("cannot find password template ", kind))
    limits.reserve_seconds(_SCRYPT_SECONDS)
    key = hashlib.scrypt(to_bytes(password), salt=_scoped(user), n=2**15, r=8, p=2, maxmem=64 * limits.MIB)
    seed = hmac.digest(key, _scoped(site) + counter.to_bytes(4), "sha256")
    choices = (_CHARACTERS[letter] for letter in _SHAPES[kind][seed[0] % len(_SHAPES[kind])])
    return "".join(choice[byte % len(choice)] for choice, byte in zip(choices, seed[1:], strict=False))


def encrypt_aes(key: str, text: str) -> str:
    return crypto.encrypt_aes(text, key)


def decrypt_aes(key: str, text: str) -> str:
    return crypto.decrypt_aes(text, key)


def gen_private_key(kind: str) -> str:
    if kind and kind not in certificates.KEY_KINDS:
        return joined(("Unknown type ", kind))
    return certificates.gen_private_key(kind or "rsa")


def build_custom_cert(certificate: str, key: str) -> Certificate:
    made = Certificate(encoding.b64decode(certificate), encoding.b64decode(key))
    certificates.read_certificate(made.Cert)
    certificates.read_key(made.Key)
    return made


def gen_ca(name: str, days: int) -> Certificate:
    return Certificate(*certificates.issue(name, [], [], days, is_authority=True))


def gen_ca_with_key(name: str, days: int, key: str) -> Certificate:
    return Certificate(*certificates.issue(name, [], [], days, key=key, is_authority=True))


def _issued(
    name: str, ips: list[Any], dns_names: list[Any], days: int, ca: Certificate | None, key: str | None
) -> Certificate:
    if not all(isinstance(item, str) for item in (*ips, *dns_names)):
        raise Fault("every IP address and DNS name must be a string")
    signer = (ca.Cert, ca.Key) if ca else None
    return Certificate(*certificates.issue(name, dns_names, ips, days, key=key, signer=signer))


def gen_self_signed_cert(name: str, ips: list[Any], dns_names: list[Any], days: int) -> Certificate:
    return _issued(name, ips, dns_names, days, None, None)


def gen_self_signed_cert_with_key(
    name: str, ips: list[Any], dns_names: list[Any], days: int, key: str
) -> Certificate:
    return _issued(name, ips, dns_names, days, None, key)


def gen_signed_cert(
    name: str, ips: list[Any], dns_names: list[Any], days: int, ca: Certificate
) -> Certificate:
    return _issued(name, ips, dns_names, days, ca, None)


def gen_signed_cert_with_key(
    name: str, ips: list[Any], dns_names: list[Any], days: int, ca: Certificate, key: str
) -> Certificate:
    return _issued(name, ips, dns_names, days, ca, key)


UNSTABLE = table(
    *(bcrypt, htpasswd, gen_private_key, gen_self_signed_cert, gen_self_signed_cert_with_key),
    *(gen_signed_cert, gen_signed_cert_with_key),
    genCA=gen_ca,
    genCAWithKey=gen_ca_with_key,
    encryptAES=encrypt_aes,
)
FUNCTIONS = UNSTABLE | table(derive_password, build_custom_cert, decryptAES=decrypt_aes)
