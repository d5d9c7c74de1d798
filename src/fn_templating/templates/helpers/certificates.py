"""Keys and certificates

Each call makes a new one, in PEM form, so keep the first in a Secret and read it back from there.
"""

import datetime
from typing import Any

from fn_templating import limits
from fn_templating.data.values.data import as_text, check_size
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.helpers.arguments import as_list, as_map, table
from fn_templating.templates.helpers.text import to_bytes

KEY_KINDS = ("rsa", "dsa", "ecdsa", "ed25519")
# Enough for RSA with 8192 bits. Checking a longer key takes many seconds and cannot be interrupted.
_LONGEST_KEY = 7000
# Roughly what it takes to make a key.
_DSA_SECONDS, _RSA_2048_SECONDS = 1.0, 0.1


def _rsa_seconds(bits: float) -> float:
    """Estimate the time to make an RSA key. Checking a key that is read takes about as long."""
    return _RSA_2048_SECONDS * (bits / 2048) ** 3


def _new_key(kind: str, rsa_bits: int) -> Any:
    from cryptography.hazmat.primitives.asymmetric import dsa, ec, ed25519, rsa

    match kind:
        case "rsa":
            limits.reserve_seconds(_rsa_seconds(rsa_bits))
            return rsa.generate_private_key(65537, rsa_bits)
        case "dsa":
            limits.reserve_seconds(_DSA_SECONDS)
            return dsa.generate_private_key(2048)
        case "ecdsa":
            return ec.generate_private_key(ec.SECP256R1())
        case "ed25519":
            return ed25519.Ed25519PrivateKey.generate()
    raise Fault(f"the kind of key must be one of {', '.join(KEY_KINDS)}")


def _is_ed25519(key: object) -> bool:
    from cryptography.hazmat.primitives.asymmetric import ed25519

    return isinstance(key, ed25519.Ed25519PrivateKey)


def _key_text(key: Any) -> str:
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    form = PrivateFormat.PKCS8 if _is_ed25519(key) else PrivateFormat.TraditionalOpenSSL
    return str(key.private_bytes(Encoding.PEM, form, NoEncryption()), "ascii")


def read_key(text: str) -> Any:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    if len(text) > _LONGEST_KEY:
        raise LimitFault(f"a private key passes the limit of {_LONGEST_KEY} characters")
    limits.reserve_seconds(_rsa_seconds(len(text) * 8192 / _LONGEST_KEY))
    try:
        return load_pem_private_key(to_bytes(text), None)
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        raise Fault("this is not an unencrypted private key in PEM form") from error


def read_certificate(text: str) -> Any:
    from cryptography import x509

    try:
        return x509.load_pem_x509_certificate(to_bytes(text))
    except (ValueError, x509.InvalidVersion) as error:
        raise Fault("this is not a certificate in PEM form") from error


def _subject(common_name: str) -> Any:
    from cryptography import x509

    attribute = x509.NameAttribute(x509.NameOID.COMMON_NAME, "-")
    # The constructor refuses more than 64 bytes, which Go allows and service names often have.
    attribute._value = str(common_name)
    return x509.Name([attribute] if common_name else [])


def _alternative_names(dns_names: list[str], ips: list[str]) -> list[Any]:
    import ipaddress

    from cryptography import x509

    check_size([dns_names, ips])
    try:
        return [*map(x509.DNSName, dns_names), *(x509.IPAddress(ipaddress.ip_address(ip)) for ip in ips)]
    except ValueError as error:
        raise Fault("an IP address is invalid, or a DNS name is not ASCII") from error


def _usage(is_authority: bool) -> Any:
    from cryptography import x509

    unused = ("content_commitment", "data_encipherment", "key_agreement", "crl_sign")
    flags = dict.fromkeys((*unused, "encipher_only", "decipher_only"), False)
    return x509.KeyUsage(digital_signature=True, key_encipherment=True, key_cert_sign=is_authority, **flags)


def issue(
    common_name: str,
    dns_names: list[str],
    ips: list[str],
    days: int,
    *,
    key: str | None = None,
    signer: tuple[str, str] | None = None,
    is_authority: bool = False,
) -> tuple[str, str]:
    """Make a certificate, and return it and its key in PEM form.

    `signer` is the certificate and key of an authority. Without one, the certificate signs itself.
    """
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.x509.oid import ExtendedKeyUsageOID

    names = _alternative_names(dns_names, ips)
    own_key = _new_key("rsa", 2048) if key is None else read_key(key)
    subject = _subject(common_name)
    issuer = read_certificate(signer[0]) if signer else None
    signing_key = read_key(signer[1]) if signer else own_key
    if issuer and issuer.public_key() != signing_key.public_key():
        raise Fault("the authority's key does not belong to its certificate")
    start = datetime.datetime.now(datetime.UTC)
    purposes = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    extensions = [
        (_usage(is_authority), True),
        (x509.ExtendedKeyUsage(purposes), False),
        (x509.BasicConstraints(is_authority, None), True),
    ]
    if is_authority:
        extensions.append((x509.SubjectKeyIdentifier.from_public_key(own_key.public_key()), False))
    for extension in issuer.extensions if issuer else ():
        if isinstance(extension.value, x509.SubjectKeyIdentifier):
            extensions.append((x509.AuthorityKeyIdentifier(extension.value.digest, None, None), False))
    if names:
        extensions.append((x509.SubjectAlternativeName(names), not common_name))
    try:
        builder = x509.CertificateBuilder(
            issuer_name=issuer.subject if issuer else subject,
            subject_name=subject,
            public_key=own_key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=start,
            not_valid_after=start + datetime.timedelta(days),
        )
        for value, critical in extensions:
            builder = builder.add_extension(value, critical)
        signed = builder.sign(signing_key, None if _is_ed25519(signing_key) else hashes.SHA256())
    except (OverflowError, TypeError, ValueError) as error:
        raise Fault("the days are out of range, or this kind of key cannot sign") from error
    return signed.public_bytes(serialization.Encoding.PEM).decode(), _key_text(own_key)


def gen_private_key(kind: str = "rsa") -> str:
    """A new private key: `rsa` (4096 bits), `ecdsa` (P-256), `ed25519` or `dsa`.

    {{ gen_private_key("ecdsa")[:30] }} -> "-----BEGIN EC PRIVATE KEY-----"
    """
    return _key_text(_new_key(kind, 4096))


def gen_ca(common_name: str, days: int = 3650, key: str | None = None) -> dict[str, str]:
    """A new certificate authority, as a map of `cert` and `key`; the key is 2048-bit RSA unless you give one.

    {{ gen_ca("my-ca").cert[:27] }} -> "-----BEGIN CERTIFICATE-----"
    """
    certificate, key = issue(common_name, [], [], days, key=key, is_authority=True)
    return {"cert": certificate, "key": key}


def gen_cert(
    common_name: str,
    dns_names: Any = (),
    ips: Any = (),
    days: int = 365,
    ca: Any = None,
    key: str | None = None,
) -> dict[str, str]:
    """A new certificate for servers and clients, as a map of `cert` and `key`, signed by `ca` or by itself.

    {{ gen_cert("app", dns_names=["app.team.svc"], ca=gen_ca("my-ca")) | keys }} -> ["cert", "key"]
    """
    if ca is not None and not ("cert" in as_map(ca) and "key" in ca):
        raise Fault("ca must be a map of cert and key, as gen_ca gives")
    signer = None if ca is None else (as_text(ca["cert"]), as_text(ca["key"]))
    names, addresses = ([as_text(item) for item in as_list(given)] for given in (dns_names, ips))
    certificate, key = issue(common_name, names, addresses, days, key=key, signer=signer)
    return {"cert": certificate, "key": key}


HELPERS = table(gen_private_key, gen_ca, gen_cert)
UNSTABLE = set(HELPERS)
