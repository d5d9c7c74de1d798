"""A real etcd and kube-apiserver on loopback, and as much of a client as the tests need. No controller runs."""

import contextlib
import http.client
import json
import secrets
import socket
import ssl
import subprocess
import time
from urllib.parse import urlencode

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from fn_templating.devtools.manifests.objects import identity

HOST = "127.0.0.1"


class Refused(Exception):
    def __init__(self, status, body):
        super().__init__(f"{status}: {body}")
        self.status = status


def eventually(attempt, seconds=60):
    """The first result that is not empty. The API server starts, and learns of CRDs, in the background."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := attempt():
                return result
        except (OSError, Refused):
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() <= deadline, f"nothing came of {attempt} in {seconds} seconds"
        time.sleep(0.05)


class Api:
    def __init__(self, port, certificate, token):
        self._connection = http.client.HTTPSConnection(
            HOST, port, timeout=30, context=ssl.create_default_context(cafile=certificate)
        )
        self._token = token
        self._kinds = {}

    def close(self):
        self._connection.close()

    def request(self, method, path, body=None, content_type="application/json", **query):
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": content_type}
        try:
            self._connection.request(method, f"{path}?{urlencode(query)}", body and json.dumps(body), headers)
            response = self._connection.getresponse()
            text = response.read().decode()
        except OSError:
            self.close()
            raise
        if response.status >= 300:
            raise Refused(response.status, text)
        return json.loads(text) if text.startswith("{") else text

    @staticmethod
    def group_path(api_version):
        return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"

    def _path(self, named, subresource=""):
        root = self.group_path(named.api_version)
        if (root, named.kind) not in self._kinds:
            self._kinds[root, named.kind] = eventually(
                lambda: [
                    served
                    for served in self.request("GET", root)["resources"]
                    if served["kind"] == named.kind and "/" not in served["name"]
                ],
                seconds=10,
            )[0]
        served = self._kinds[root, named.kind]
        scope = f"namespaces/{named.namespace}" if served["namespaced"] and named.namespace else ""
        return "/".join(filter(None, (root, scope, served["name"], named.name, subresource)))

    def get(self, named):
        try:
            return self.request("GET", self._path(named))
        except Refused as refusal:
            if refusal.status != 404:
                raise
        return None

    def list(self, named, labels):
        selector = ",".join(f"{label}={value}" for label, value in labels.items())
        items = self.request("GET", self._path(named), labelSelector=selector)["items"]
        return [{"apiVersion": named.api_version, "kind": named.kind, **item} for item in items]

    def apply(self, thing, manager="kubectl", subresource="", **query):
        """A forced server-side apply."""
        path = self._path(identity(thing), subresource)
        content_type = "application/apply-patch+yaml"
        return self.request("PATCH", path, thing, content_type, fieldManager=manager, force="true", **query)

    def patch(self, thing, patch, manager="kubectl-patch", subresource="", style="merge"):
        path = self._path(identity(thing), subresource)
        return self.request("PATCH", path, patch, f"application/{style}-patch+json", fieldManager=manager)

    def update_status(self, thing, manager):
        return self.request("PUT", self._path(identity(thing), "status"), thing, fieldManager=manager)

    def delete(self, thing):
        self.request("DELETE", self._path(identity(thing)), propagationPolicy="Background")

    def define(self, crd):
        """Apply a CRD, and return once its kind is served."""
        named = identity(self.apply(crd))
        eventually(
            lambda: any(
                (condition["type"], condition["status"]) == ("Established", "True")
                for condition in self.get(named)["status"]["conditions"] or ()
            )
        )


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


@contextlib.contextmanager
def _running(program, folder, **flags):
    arguments = [f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items()]
    with (
        (folder / f"{program.name}.log").open("w") as log,
        subprocess.Popen([program, *arguments], stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def api_server(programs, folder):
    """Keeps its data and logs in folder."""
    etcd_port, peer_port, port = _free_ports(3)
    etcd_url, peer_url = f"http://{HOST}:{etcd_port}", f"http://{HOST}:{peer_port}"
    token, tokens, key = secrets.token_hex(), folder / "tokens.csv", folder / "accounts.key"
    tokens.write_text(f"{token},tests,tests,system:masters\n")
    key.write_bytes(
        ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
    )
    with (
        _running(
            programs / "etcd",
            folder,
            data_dir=folder / "etcd",
            listen_client_urls=etcd_url,
            advertise_client_urls=etcd_url,
            listen_peer_urls=peer_url,
            initial_advertise_peer_urls=peer_url,
            initial_cluster=f"default={peer_url}",
        ) as etcd,
        _running(
            programs / "kube-apiserver",
            folder,
            etcd_servers=etcd_url,
            bind_address=HOST,
            advertise_address=HOST,
            endpoint_reconciler_type="none",
            secure_port=port,
            cert_dir=folder,
            token_auth_file=tokens,
            authorization_mode="RBAC",
            service_account_issuer=f"https://{HOST}",
            service_account_key_file=key,
            service_account_signing_key_file=key,
            service_cluster_ip_range="192.0.2.0/24",
            # It would wait for a controller to make each namespace's default account.
            disable_admission_plugins="ServiceAccount",
        ) as server,
    ):

        def connect():
            assert etcd.poll() is None, (folder / "etcd.log").read_text()
            assert server.poll() is None, (folder / "kube-apiserver.log").read_text()
            api = Api(port, folder / "apiserver.crt", token)
            with contextlib.closing(api):
                return api.request("GET", "/readyz") == "ok" and api

        with contextlib.closing(eventually(connect)) as api:
            yield api
