"""A Job's container as a local process, with the mounts and variables that a kubelet gives it."""

import re
import subprocess

from tests.support.monitoring import program
from tests.support.process import environment


def expand(text, variables):
    """Kubernetes' rule: $(NAME) is a variable if there is one, and $$ is $."""

    def replace(match):
        return variables.get(match[1], match[0]) if match[1] else "$"

    return re.sub(r"\$\$|\$\(([^)]*)\)", replace, text)


class Node:
    """Every volume is a folder under `root`, and is kept from one pod to the next."""

    def __init__(self, root, config_map, secrets):
        self._root, self._secrets = root, secrets
        folder = root / "etc/sentinel"
        (folder / "..1").mkdir(parents=True)
        (folder / "..data").symlink_to("..1")
        for name, text in config_map["data"].items():
            (folder / "..1" / name).write_bytes(text.encode())
            (folder / name).symlink_to(f"..data/{name}")

    def start(self, job, uid):
        [container] = job["template"]["spec"]["containers"]
        mounts = tuple(mount["mountPath"] for mount in container["volumeMounts"])
        fields = {"metadata.labels['batch.kubernetes.io/controller-uid']": uid}

        def local(text):
            return f"{self._root}{text}" if text.startswith(mounts) else text

        env = {}
        for source in container.get("envFrom", []):
            env |= self._secrets[source["secretRef"]["name"]]
        for variable in container["env"]:
            if "value" in variable:
                env[variable["name"]] = local(expand(variable["value"], env))
            else:
                env[variable["name"]] = fields[variable["valueFrom"]["fieldRef"]["fieldPath"]]
        name, *rest = (local(expand(one, env)) for one in container["command"] + container["args"])
        return subprocess.Popen(
            [program(name), *rest],
            cwd=local(container["workingDir"]),
            env=environment(**env),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def run(self, job, uid):
        """The exit status and the log."""
        with self.start(job, uid) as pod:
            log, _ = pod.communicate(timeout=300)
        return pod.returncode, log
