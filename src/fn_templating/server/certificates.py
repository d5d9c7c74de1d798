"""Mutual TLS, with certificates that are read again for each new connection, so that they can be rotated."""

import ssl
from pathlib import Path
from typing import Any

import grpc

from fn_templating.errors import Fault


def credentials_from(folder: Path) -> grpc.ServerCredentials:
    """Credentials that follow the files in the folder, and that require a certificate of each client."""
    try:
        files = _read(folder)
    except OSError as error:
        raise Fault(f"cannot read {error.filename}: {error.strerror}") from None

    def fetch_if_changed() -> Any:
        """gRPC keeps the certificates that it has if this gives None, or gives some that are invalid."""
        nonlocal files
        try:
            if (found := _read(folder)) == files:
                return None
            _check_authority(found[-1])
        except (OSError, ValueError):
            return None
        files = found
        return _configuration(*files)

    return grpc.dynamic_ssl_server_credentials(
        _configuration(*files), fetch_if_changed, require_client_authentication=True
    )


def _read(folder: Path) -> list[bytes]:
    """The three files, all of one version. They may be replaced at any moment, so two readings must agree."""
    files: list[bytes] = []
    while files != (again := [(folder / name).read_bytes() for name in ("tls.crt", "tls.key", "ca.crt")]):
        files = again
    return files


def _check_authority(authority: bytes) -> None:
    """Raises if there is no certificate in it. gRPC would take a half-written file, and then refuse every client."""
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_verify_locations(cadata=authority.decode("ascii", "ignore"))


def _configuration(certificate: bytes, key: bytes, authority: bytes) -> grpc.ServerCertificateConfiguration:
    return grpc.ssl_server_certificate_configuration([(key, certificate)], authority)
