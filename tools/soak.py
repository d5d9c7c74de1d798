"""Many calls over many distinct templates, watching the server's memory: python -m tools.soak"""

import random
from concurrent.futures import ThreadPoolExecutor

import click
import grpc
import psutil

from tests.server.running import METHOD, started
from tools.benchmark import workloads

SAMPLES = 10


@click.command()
@click.option("--calls", default=200_000, show_default=True)
@click.option("--templates", default=2000, show_default=True)
@click.option("--callers", default=8, show_default=True)
@click.option(
    "--most-megabytes", default=150, show_default=True, help="Fail if the server's memory passes this."
)
def main(calls, templates, callers, most_megabytes):
    """Half the templates are Jinja and half Go, and each call picks one at random."""
    rng = random.Random(0)
    made = (workloads.new_template(rng, ("jinja", "go")[n % 2], rng.randint(2, 8)) for n in range(templates))
    requests = list(map(workloads.serialised, made))
    with started("--insecure") as server, grpc.insecure_channel(server.address) as channel:
        process, call, highest = psutil.Process(server.process.pid), channel.unary_unary(METHOD), 0
        for sample in range(1, SAMPLES + 1):
            with ThreadPoolExecutor(callers) as pool:
                replies = pool.map(
                    lambda request: call(request, timeout=60), rng.choices(requests, k=calls // SAMPLES)
                )
                if not all(b"Queue" in reply for reply in replies):
                    raise click.ClickException("a call composed no queue")
            highest = max(highest, megabytes := process.memory_info().rss / 1e6)
            click.echo(
                f"{sample * calls // SAMPLES:>8} calls: {megabytes:.0f} MB, {sum(process.cpu_times()[:2]):.0f} s of CPU"
            )
    if highest > most_megabytes:
        raise click.ClickException(f"memory reached {highest:.0f} MB")


main()
