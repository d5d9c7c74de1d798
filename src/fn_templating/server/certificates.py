"""Mutual TLS, with certificates that are read again for each new connection, so that they can be rotated."""

from pathlib import Path
from typing import Any

import grpc

from fn_templating.errors import Fault


def credentials_from(folder: Path) -> grpc.ServerCredentials:
    try:
        files = _read(folder)
    except OSError as error:
        raise Fault(f"cannot read {error.filename}: {error.strerror}") from None

    def fetch_if_changed() -> Any:
        """gRPC keeps the certificates that it has if this gives None, or gives some that are invalid."""
        nonlocal files
        try:
            earlier, files = files, _read(folder)
        except OSError:
            return None
        return None if files == earlier else _configuration(*files)

    return grpc.dynamic_ssl_server_credentials(
        _configuration(*files), fetch_if_changed, require_client_authentication=True
    )


def _read(folder: Path) -> list[bytes]:
    # The kubelet swaps the link ..data to a new folder, and the three files must be of one version.
    version = (folder / "..data").resolve() if (folder / "..data").is_dir() else folder
    return [(version / name).read_bytes() for name in ("tls.crt", "tls.key", "ca.crt")]


def _configuration(certificate: bytes, key: bytes, authority: bytes) -> grpc.ServerCertificateConfiguration:
    return grpc.ssl_server_certificate_configuration([(key, certificate)], authority)
