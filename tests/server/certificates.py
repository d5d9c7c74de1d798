"""Certificates as Crossplane mounts them."""

import datetime
import ipaddress

import grpc
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

SERVER_NAME = "function-templating"
_LOOPBACK = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))


def write_certificates(folder):
    """One self-signed certificate is the authority, the server's and the client's. Gives the client's side."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, hour = x509.Name.from_rfc4514_string(f"CN={SERVER_NAME}"), datetime.timedelta(hours=1)
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), x509.random_serial_number(), now - hour, now + hour
        )
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(SERVER_NAME), _LOOPBACK]), critical=False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    for file, content in {"ca.crt": certificate, "tls.crt": certificate, "tls.key": private}.items():
        (folder / file).write_bytes(content)
    return grpc.ssl_channel_credentials(certificate, private, certificate)
