"""Two network namespaces on this machine, joined by a real link with a limited rate."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

INTERFACE = "link0"


class UnavailableError(Exception):
    pass


@dataclass(frozen=True)
class Host:
    namespace: str
    address: str

    def command(self, *arguments: str) -> list[str]:
        return ["ip", "netns", "exec", self.namespace, *arguments]

    def run(self, line: str) -> None:
        subprocess.run(self.command(*line.split()), check=True)

    def await_link(self) -> None:
        """The kernel reports a new link as up only after a moment, and MPI skips it until then."""
        for _ in range(100):
            show = self.command("ip", "link", "show", INTERFACE)
            if "state UP" in subprocess.check_output(show, text=True):
                return
            time.sleep(0.1)
        raise UnavailableError("the link between the namespaces did not come up")


@contextmanager
def linked_hosts(bits_per_second: float) -> Iterator[tuple[Host, Host]]:
    """The addresses exist only inside the two namespaces, which reach nothing else."""
    if os.geteuid() != 0 or not (shutil.which("ip") and shutil.which("tc")):
        raise UnavailableError("network namespaces need root, and ip and tc from iproute2")
    first, second = (Host(f"stepc-{os.getpid()}-{i}", f"10.213.0.{i}") for i in (1, 2))
    with ExitStack() as cleanup:
        for host in first, second:
            subprocess.run(["ip", "netns", "add", host.namespace], check=True)
            cleanup.callback(subprocess.run, ["ip", "netns", "delete", host.namespace])
        first.run(
            f"ip link add {INTERFACE} type veth peer name {INTERFACE} netns {second.namespace}"
        )
        for host in first, second:
            host.run(f"ip address add {host.address}/24 dev {INTERFACE}")
            host.run("ip link set lo up")
            host.run(f"ip link set {INTERFACE} up")
            limit = f"tbf rate {bits_per_second:.0f}bit burst 256kb latency 50ms"
            host.run(f"tc qdisc add dev {INTERFACE} root {limit}")
        for host in first, second:
            host.await_link()
        yield first, second
