"""Real OpenSearch nodes on loopback."""

import json
import os
import pwd
import re
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# A small heap and the quick compiler only: such a node lives for a minute.
_JAVA = "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def installed_home():
    if named := os.environ.get("SIFTWELL_TEST_OPENSEARCH_HOME"):
        return Path(named)
    program = shutil.which("opensearch")
    return Path(program).resolve().parents[1] if program else None


def call(method, url, body=None):
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"content-type": "application/json"}, method=method)
    with _DIRECT.open(request, timeout=60) as reply:
        return json.load(reply)


def _free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports


class Cluster:
    """Use as `with Cluster(home, nodes) as cluster`, which waits until all nodes have joined."""

    def __init__(self, home, nodes=1):
        self._home = home
        ports = _free_ports(2 * nodes)
        self._http, self._transport = ports[:nodes], ports[nodes:]
        self.urls = [f"http://127.0.0.1:{port}" for port in self._http]
        self._processes = []

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="siftwell-opensearch-"))
        try:
            self._folder.chmod(0o755)
            for node in range(len(self.urls)):
                self._processes.append(self._start(node))
            self._wait()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *failure):
        for node in range(len(self._processes)):
            self.stop(node)
        shutil.rmtree(self._folder, ignore_errors=True)

    def stop(self, node):
        self._processes[node].kill()
        self._processes[node].wait()

    def _start(self, node):
        folder = self._folder / f"node{node}"
        config = folder / "config"
        shutil.copytree(self._home / "config", config)
        with suppress(PermissionError):
            (self._home / "plugins").mkdir(exist_ok=True)  # conda-forge's package lacks it
        options = (config / "jvm.options").read_text()
        (config / "jvm.options").write_text(re.sub(r".*(logs/|UseG1GC|G1Reserve).*\n", "", options))
        settings = {
            "cluster.name": self._folder.name,
            "node.name": f"node{node}",
            "network.host": "127.0.0.1",
            "http.port": self._http[node],
            "transport.port": self._transport[node],
            "discovery.seed_hosts": [f"127.0.0.1:{port}" for port in self._transport],
            "cluster.initial_cluster_manager_nodes": ["node0"],
            "cluster.routing.allocation.disk.threshold_enabled": False,
            "path.data": str(folder / "data"),
            "path.logs": str(folder / "logs"),
        }
        (config / "opensearch.yml").write_text(json.dumps(settings, indent=1))
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_PATH_CONF": str(config),
            "OPENSEARCH_TMPDIR": str(folder),
            "OPENSEARCH_JAVA_OPTS": _JAVA,
        }
        conda_java = self._home.parents[1] / "lib" / "jvm"
        if java := conda_java if conda_java.is_dir() else os.environ.get("JAVA_HOME"):
            environment["OPENSEARCH_JAVA_HOME"] = str(java)
        user = {}
        if os.geteuid() == 0:  # the server refuses to run as root
            nobody = pwd.getpwnam("nobody")
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in [folder, *folder.rglob("*")]:
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        with (self._folder / f"node{node}.log").open("wb") as log:
            program = self._home / "bin" / "opensearch"
            return subprocess.Popen(
                [program], env=environment, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **user
            )

    def _wait(self):
        deadline = time.monotonic() + 400
        while time.monotonic() < deadline and all(process.poll() is None for process in self._processes):
            with suppress(OSError):
                call("GET", f"{self.urls[0]}/_cluster/health?wait_for_nodes={len(self.urls)}&wait_for_status=green")
                return
            time.sleep(0.5)
        logs = "\n".join(path.read_text()[-3000:] for path in self._folder.glob("*.log"))
        raise RuntimeError(f"OpenSearch did not start:\n{logs}")
