"""A real Kubernetes control plane on this machine. It has no kubelet, so no pod ever starts."""

import json
import os
import secrets
import subprocess
from contextlib import ExitStack, contextmanager, suppress

from tests.certificates import tls_secret
from tests.deploy.chart import ProgramFailed, run
from tests.support import free_port, program, wait_until

CONTROLLERS = "deployment,replicaset,job,cronjob,serviceaccount,persistentvolume-binder"


class Cluster:
    def __init__(self, folder):
        self.config = folder / "kubeconfig"
        # Nothing of the user's own clusters or Helm settings may reach these commands.
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "KUBECONFIG": str(self.config)}

    def run(self, name, *arguments, **options):
        return run(name, *arguments, env=self.env, **options)

    def send(self, verb, documents, *options):
        items = json.dumps({"apiVersion": "v1", "kind": "List", "items": documents})
        return self.run("kubectl", verb, *options, "--filename=-", input=items)

    def get(self, namespace, kind, *options):
        listing = self.run("kubectl", "get", kind, "-n", namespace, "--output=json", *options)
        return json.loads(listing)["items"]

    def restricted_namespace(self, name):
        labels = {
            f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")
        }
        metadata = {"name": name, "labels": labels}
        self.send("create", [{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}])
        wait_until(lambda: self.get(name, "serviceaccounts"))
        return name

    def is_ready(self):
        with suppress(ProgramFailed):
            return self.run("kubectl", "get", "--raw=/readyz")
        return False


@contextmanager
def control_plane(folder):
    cluster, token = Cluster(folder), secrets.token_hex()
    store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port = free_port()
    for name, content in tls_secret(["localhost"]).items():
        (folder / name).write_bytes(content)
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    address = {"server": f"https://127.0.0.1:{port}", "tls-server-name": "localhost"}
    config = {
        "clusters": [{"name": "t", "cluster": address | {"certificate-authority": "ca.crt"}}],
        "users": [{"name": "t", "user": {"token": token}}],
        "contexts": [{"name": "t", "context": {"cluster": "t", "user": "t"}}],
        "current-context": "t",
    }
    cluster.config.touch(0o600)
    cluster.config.write_text(json.dumps(config))

    with ExitStack() as running:

        def start(name, flags):
            log = running.enter_context((folder / f"{name}.log").open("w"))
            command = [program(name), *flags.split()]
            process = subprocess.Popen(command, cwd=folder, env=cluster.env, stdout=log, stderr=log)
            running.enter_context(process)
            running.callback(process.kill)

        start(
            "etcd",
            f"""--unsafe-no-fsync --listen-client-urls={store} --advertise-client-urls={store}
            --listen-peer-urls={peer} --initial-advertise-peer-urls={peer}
            --initial-cluster=default={peer}""",
        )
        start(
            "kube-apiserver",
            f"""--etcd-servers={store} --secure-port={port} --bind-address=127.0.0.1
            --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --cert-dir=.
            --tls-cert-file=tls.crt --tls-private-key-file=tls.key --token-auth-file=tokens.csv
            --service-account-key-file=tls.key --service-account-signing-key-file=tls.key
            --service-account-issuer=https://localhost --service-cluster-ip-range=10.0.0.0/24
            --disable-admission-plugins=TaintNodesByCondition""",
        )
        wait_until(cluster.is_ready, timeout=180)
        client = "--kubeconfig=kubeconfig --leader-elect=false --secure-port=0"
        start("kube-controller-manager", f"{client} --controllers={CONTROLLERS}")
        start("kube-scheduler", client)
        yield cluster
