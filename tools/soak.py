"""Many calls over many distinct templates, watching the server's memory: python -m tools.soak"""

import random
from concurrent.futures import ThreadPoolExecutor

import click
import grpc
import psutil

from tests.harness import go
from tests.server.client import serialised
from tests.server.running import METHOD, started
from tools.benchmark import workloads

SAMPLES = 10
FAILING = "{{ fail('too long') if xr.spec.text }}", go('{{ fail "too long" }}')
# The largest goes to a worker.
FAILING_SIZES = 100, 100_000, 1_000_000


@click.command()
@click.option("--calls", default=200_000, show_default=True)
@click.option("--templates", default=2000, show_default=True)
@click.option("--callers", default=8, show_default=True)
@click.option(
    "--most-megabytes",
    default=256,
    show_default=True,
    help="Fail if all its processes together pass this.",
)
def main(calls, templates, callers, most_megabytes):
    """Half the templates are Jinja and half Go, and each call picks one at random. A tenth of the calls fail."""
    rng = random.Random(0)
    made = (workloads.new_template(rng, ("jinja", "go")[n % 2], rng.randint(2, 8)) for n in range(templates))
    requests = list(map(workloads.serialised, made))
    failing = [serialised(template, {"text": "x" * size}) for template in FAILING for size in FAILING_SIZES]
    with started("--insecure") as server, grpc.insecure_channel(server.address) as channel:
        process, call, highest = psutil.Process(server.process.pid), channel.unary_unary(METHOD), 0
        for sample in range(1, SAMPLES + 1):
            chosen = [
                (rng.choice(requests), b"Queue") if n % 10 else (rng.choice(failing), b"too long")
                for n in range(calls // SAMPLES)
            ]
            with ThreadPoolExecutor(callers) as pool:
                if not all(pool.map(lambda pair: pair[1] in call(pair[0], timeout=60), chosen)):
                    raise click.ClickException("a call gave the wrong response")
            family = [process, *process.children()]
            highest = max(highest, megabytes := sum(one.memory_full_info().pss for one in family) / 1e6)
            seconds = sum(sum(one.cpu_times()[:2]) for one in family)
            click.echo(f"{sample * calls // SAMPLES:>8} calls: {megabytes:.0f} MB, {seconds:.0f} s of CPU")
    if highest > most_megabytes:
        raise click.ClickException(f"memory reached {highest:.0f} MB")


main()
