"""Runs a pod's container as a local process, in the place of a kubelet."""

import base64
import os
import re
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.request import urlopen

from tests.support import free_port, program, wait_until


class Node(ExitStack):
    """Volumes become folders, ports become free ones, and every host becomes 127.0.0.1."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.ports = {port: free_port() for port in (50051, 9464, 9090, 9091)}
        #: The files of each Secret and ConfigMap, by its name.
        self.files = {}

    def add_secret(self, secret):
        files = {key: base64.b64decode(value) for key, value in secret["data"].items()}
        self.files[secret["metadata"]["name"]] = files

    def claim(self, name):
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def start(self, pod):
        [container] = pod["spec"]["containers"]
        name = container["name"]
        volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
        mounts = {
            mount["mountPath"]: self._folder_for(volumes[mount["name"]], name)
            for mount in container["volumeMounts"]
        }
        env = {variable["name"]: variable["value"] for variable in container.get("env", [])}
        for source in container.get("envFrom", []):
            env |= {k: v.decode() for k, v in self.files[source["secretRef"]["name"]].items()}
        command = container.get("command") or [
            program("prometheus-pushgateway"),
            *container["args"],
        ]
        return self.start_command(name, command, env, mounts)

    def start_command(self, name, command, env, mounts):
        base = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": os.devnull,
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "CROPSTEER_POWER_URL": os.environ["CROPSTEER_POWER_URL"],
        }
        log = self.enter_context((self.folder / f"{name}.log").open("w"))
        process = subprocess.Popen(
            [command[0], *(self.local(word, mounts) for word in command[1:])],
            env=base | {key: self.local(value, mounts) for key, value in env.items()},
            cwd=mounts.get("/tmp", self.folder),
            stdout=log,
            stderr=log,
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def run(self, pod):
        """Run the pod to its end, and give its log."""
        status = self.start(pod).wait(timeout=600)
        log = (self.folder / f"{pod['spec']['containers'][0]['name']}.log").read_text()
        assert status == 0, log
        return log

    def pass_probes(self, pod):
        [container] = pod["spec"]["containers"]
        ports = {port["name"]: port["containerPort"] for port in container["ports"]}
        for key in (key for key in container if key.endswith("Probe")):
            request = container[key]["httpGet"]
            wait_until(lambda r=request: self.get(ports[r["port"]], r["path"]) is not None)

    def get(self, port, path):
        with suppress(OSError), urlopen(f"http://127.0.0.1:{self.ports[port]}{path}") as reply:
            return reply.read().decode()
        return None

    def local(self, text, mounts=()):
        """`text` with this machine's addresses and folders."""
        ports = "|".join(map(str, self.ports))
        text = re.sub(
            rf"(^|[\w.-]*:)({ports})\b",
            lambda found: f"{found[1] and '127.0.0.1:'}{self.ports[int(found[2])]}",
            text.replace("0.0.0.0", "127.0.0.1"),
        )
        if not mounts:
            return text
        paths = "|".join(mounts)
        return re.sub(rf"(?:^|(?<==))({paths})(?=/|$)", lambda found: str(mounts[found[1]]), text)

    def _folder_for(self, volume, container):
        if claim := volume.get("persistentVolumeClaim"):
            return self.claim(claim["claimName"])
        folder = self.claim(f"{container}-{volume['name']}")
        if source := volume.get("secret") or volume.get("configMap"):
            files = self.files[source.get("secretName") or source["name"]]
            for item in source.get("items") or [{"key": key, "path": key} for key in files]:
                (folder / item["path"]).write_bytes(files[item["key"]])
        return folder
