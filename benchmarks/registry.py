"""How `evaluate --new` and a server's poll grow with the number of versions, in a folder."""

import tempfile
import timeit

from benchmarks.measuring import print_table, run
from cropsteer.policy.builtin import load_builtin
from cropsteer.registry import Registry


def new(registry: Registry, repeats: int = 1) -> float:
    return run(["evaluate", "--new", "--promote", "--registry", registry.location], 1, repeats)[0]


def poll(registry: Registry) -> float:
    def once() -> None:
        for name in registry.names():
            registry.aliases(name)

    return min(timeit.repeat(once, number=1, repeat=50))


def growth(job: str, seconds: dict[int, float]):
    for count, value in seconds.items():
        yield [
            job,
            f"{count:,}",
            f"{value * 1000:,.2f} ms",
            f"{value / seconds[min(seconds)]:.2f}x",
        ]


def rows(folder: str):
    bundle = load_builtin("chamber")
    run(["evaluate", "builtin:chamber"])  # Fills the caches.

    def published(count: int) -> Registry:
        registry = Registry(f"{folder}/{count}")
        for _ in range(count):
            registry.publish("wheat", bundle)
        return registry

    fresh = {count: published(count) for count in (1, 50)}
    yield from growth(
        "Score and judge new versions", {count: new(one) for count, one in fresh.items()}
    )

    result, decision = fresh[1].evaluation("wheat", 1), fresh[1].decisions("wheat").get(1)
    settled = {count: published(count) for count in (10, 1000)}
    for count, registry in settled.items():
        for version in range(1, count + 1):
            registry.results("wheat").add(version, result)
            registry.decisions("wheat").add(version, decision)
            if version % 10 == 0:
                registry.promote("wheat", version)
    yield from growth(
        "A run with nothing new", {count: new(one, 5) for count, one in settled.items()}
    )
    yield from growth("A server's poll", {count: poll(one) for count, one in settled.items()})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Job, on one core", "Versions", "Time", "Against the first"], rows(scratch))
