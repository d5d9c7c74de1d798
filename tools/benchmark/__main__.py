"""Server CPU per reconcile, over gRPC on loopback: python -m tools.benchmark [--peer ADDRESS] [WORKLOAD ...]"""

import contextlib
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import click
import grpc
import psutil
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from tests.server.running import METHOD, started
from tools.benchmark.workloads import CONFIG_MAP, HERE, WORKLOADS

ROUNDS = 3
RESOURCES_PER_ROUND = 3000


class Target:
    def __init__(self, name, address, pid, dialect):
        self.name, self.dialect = name, dialect
        self.process = psutil.Process(pid) if pid else None
        self._call = grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)]).unary_unary(
            METHOD
        )

    def _reconcile(self, request):
        """One call, and a second if the function asks for its ConfigMap."""
        began = time.perf_counter()
        reply = self._call(request, timeout=120)
        seconds = time.perf_counter() - began
        response = fnv1.RunFunctionResponse.FromString(reply)
        if fatal := [result.message for result in response.results if result.severity == fnv1.SEVERITY_FATAL]:
            raise click.ClickException(f"{self.name}: {fatal[0]}")
        again = fnv1.RunFunctionRequest.FromString(request) if response.requirements.resources else None
        if again is None or again.required_resources:
            return seconds
        again.context.CopyFrom(response.context)
        for key in response.requirements.resources:
            again.required_resources[key].items.add().resource.update(CONFIG_MAP)
        return seconds + self._reconcile(again.SerializeToString())

    def _cpu_seconds(self):
        """With the server's workers, those that have ended too."""
        family = [self.process, *self.process.children()] if self.process else []
        return sum(sum(process.cpu_times()[:4]) for process in family)

    def measure(self, requests, callers):
        """Mean CPU and median latency, in milliseconds."""
        before = self._cpu_seconds()
        with ThreadPoolExecutor(callers) as pool:
            latencies = list(pool.map(self._reconcile, requests))
        return (self._cpu_seconds() - before) * 1000 / len(requests), statistics.median(latencies) * 1000


def row(name, workload, targets, seed):
    """The targets take turns, so that whatever else the machine is doing falls on all of them."""
    targets = [t for t in targets if workload.in_go or t.name != "ours, Go"]
    count = max(RESOURCES_PER_ROUND // workload.size, 3)
    rounds = {target: [] for target in targets}
    for number in range(-1, ROUNDS):
        made = {
            d: workload.requests(d, count if number >= 0 else 2, f"{seed}-{number}") for d in ("jinja", "go")
        }
        for target in targets:
            rounds[target].append(target.measure(made[target.dialect], workload.callers))
    figures = {
        t.name: [statistics.mean(column) for column in zip(*rounds[t][1:], strict=True)] for t in targets
    }
    # Without the peer's process, only latency can be compared.
    compared = 0 if targets[-1].process else 1
    cells = []
    for label in ("ours, Jinja", "ours, Go", "peer")[: 3 if "peer" in figures else 2]:
        cell = f"{figures[label][compared]:.2f}" if label in figures else ""
        if cell and label != "peer" and "peer" in figures:
            cell += f" ({figures['peer'][compared] / figures[label][compared]:.1f}x)"
        cells.append(cell)
    return f"| {name} | {' | '.join(cells)} |"


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(WORKLOADS)))
@click.option("--peer", metavar="ADDRESS", help="A function that takes GoTemplate input, served without TLS.")
@click.option(
    "--peer-pid", type=int, help="Its process, to compare CPU time. Without it, latency is compared."
)
@click.option("--seed", default="0")
def main(names, peer, peer_pid, seed):
    """Print a table of milliseconds per reconcile, and how many times less that is than the peer's."""
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(started("--insecure", "--template-root", str(HERE / "templates")))
        targets = [
            Target(f"ours, {d.title()}", server.address, server.process.pid, d) for d in ("jinja", "go")
        ]
        targets += [Target("peer", peer, peer_pid, "go")] if peer else []
        unit = "CPU" if targets[-1].process else "latency"
        click.echo(
            f"| Workload, {unit} in ms | {' | '.join(t.name for t in targets)} |\n|{'---|' * (len(targets) + 1)}"
        )
        for name in names or WORKLOADS:
            click.echo(row(name, WORKLOADS[name], targets, seed))


main()
