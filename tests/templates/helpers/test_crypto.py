import datetime
import ipaddress
import subprocess
import sys

import bcrypt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from fn_templating.errors import Fault
from fn_templating.templates.helpers import HELPERS


def authority(kind="ecdsa"):
    return HELPERS["gen_ca"]("ca", key=HELPERS["gen_private_key"](kind))


def parsed(pair):
    return x509.load_pem_x509_certificate(pair["cert"].encode())


@pytest.mark.parametrize("kind", ["ecdsa", "ed25519"])
def test_a_certificate_is_signed_by_its_authority_and_holds_its_names(kind):
    ca, name = authority(kind), "a" * 70
    pair = HELPERS["gen_cert"]("app", [f"{name}.svc"], ["10.0.0.1"], days=2, ca=ca)
    certificate = parsed(pair)
    certificate.verify_directly_issued_by(parsed(ca))
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert [one.value for one in names] == [f"{name}.svc", ipaddress.ip_address("10.0.0.1")]
    assert certificate.not_valid_after_utc - certificate.not_valid_before_utc == datetime.timedelta(2)
    assert certificate.public_key() == load_pem_private_key(pair["key"].encode(), None).public_key()
    assert not certificate.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
    assert parsed(ca).extensions.get_extension_for_class(x509.BasicConstraints).value.ca


def test_a_common_name_may_be_longer_than_64_bytes():
    pair = HELPERS["gen_cert"]("a" * 70, key=HELPERS["gen_private_key"]("ecdsa"))
    assert b"a" * 70 in parsed(pair).tbs_certificate_bytes


def test_an_authority_with_another_key_is_refused():
    other = authority()["key"]
    with pytest.raises(Fault, match="does not belong"):
        HELPERS["gen_cert"]("app", ca=authority() | {"key": other}, key=other)


def test_bcrypt_hashes_check_out():
    user, digest = HELPERS["htpasswd"]("me", "pässword").split(":")
    assert user == "me"
    assert bcrypt.checkpw("pässword".encode(), digest.encode())


def test_importing_the_helpers_loads_no_heavy_library():
    code = "import sys, fn_templating.templates.helpers, fn_templating.templates.go.functions; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"re2", "cryptography", "bcrypt", "zoneinfo", "decimal", "fractions"} & set(loaded.split())
