"""A real etcd and kube-apiserver on loopback, and as much of a client as the tests need."""

import contextlib
import http.client
import json
import secrets
import ssl
import time
from urllib.parse import urlencode

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from fn_templating.devtools.manifests.objects import identity
from tests.cluster.programs import HOST, free_ports, running

CROSSPLANE_USER = "system:serviceaccount:crossplane-system:crossplane"
# It has no rights until a test gives it some.
UNPRIVILEGED_USER = "unprivileged"
_ADMIN = "tests"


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
    def __init__(self, programs, folder, port, tokens):
        self._programs, self._folder, self._port, self._tokens = programs, folder, port, tokens
        self._certificate = folder / "apiserver.crt"
        self._connection = http.client.HTTPSConnection(
            HOST, port, timeout=30, context=ssl.create_default_context(cafile=self._certificate)
        )
        self._kinds = {}

    def close(self):
        self._connection.close()

    def kubeconfig(self, user=_ADMIN):
        """The path of a file with which another program is this user."""
        cluster = {"server": f"https://{HOST}:{self._port}", "certificate-authority": str(self._certificate)}
        config = {
            "clusters": [{"name": "tests", "cluster": cluster}],
            "users": [{"name": user, "user": {"token": self._tokens[user]}}],
            "contexts": [{"name": "tests", "context": {"cluster": "tests", "user": user}}],
            "current-context": "tests",
        }
        file = self._folder / f"{user.rpartition(':')[2]}.kubeconfig"
        file.write_text(json.dumps(config))
        return file

    def controllers(self, names):
        """A context in which these controllers of Kubernetes run. None does otherwise."""
        flags = {"kubeconfig": self.kubeconfig(), "leader_elect": "false", "secure_port": 0}
        return running(self._programs / "kube-controller-manager", self._folder, controllers=names, **flags)

    def request(self, method, path, body=None, content_type="application/json", **query):
        headers = {"Authorization": f"Bearer {self._tokens[_ADMIN]}", "Content-Type": content_type}
        try:
            self._connection.request(method, f"{path}?{urlencode(query)}", body and json.dumps(body), headers)
            response = self._connection.getresponse()
            text = response.read().decode()
        except BaseException:  # Also an interrupt, after which the fixtures still make requests.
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


@contextlib.contextmanager
def api_server(programs, folder):
    """Keeps its data and logs in folder."""
    etcd_port, peer_port, port = free_ports(3)
    etcd_url, peer_url = f"http://{HOST}:{etcd_port}", f"http://{HOST}:{peer_port}"
    token_file, key = folder / "tokens.csv", folder / "accounts.key"
    groups = {_ADMIN: "system:masters", CROSSPLANE_USER: "system:serviceaccounts", UNPRIVILEGED_USER: "users"}
    tokens = {user: secrets.token_hex() for user in groups}
    token_file.write_text("".join(f"{tokens[user]},{user},{user},{groups[user]}\n" for user in groups))
    key.write_bytes(
        ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
    )
    with (
        running(
            programs / "etcd",
            folder,
            data_dir=folder / "etcd",
            listen_client_urls=etcd_url,
            advertise_client_urls=etcd_url,
            listen_peer_urls=peer_url,
            initial_advertise_peer_urls=peer_url,
            initial_cluster=f"default={peer_url}",
        ) as etcd,
        running(
            programs / "kube-apiserver",
            folder,
            etcd_servers=etcd_url,
            bind_address=HOST,
            advertise_address=HOST,
            endpoint_reconciler_type="none",
            secure_port=port,
            cert_dir=folder,
            token_auth_file=token_file,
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
            api = Api(programs, folder, port, tokens)
            with contextlib.closing(api):
                return api.request("GET", "/readyz") == "ok" and api

        with contextlib.closing(eventually(connect)) as api:
            yield api
