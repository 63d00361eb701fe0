"""Do the audits' intervals cover a planted effect, and do they keep quiet when there is none?

    python -m benchmarks.audit.coverage [--seeds 200] [MODULE ...]

Each module in `worlds/` lists `WORLDS`. The exit status is 1 if a world misses a target.
"""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path
from statistics import fmean

from benchmarks.audit.scripted import World, figure, play

LEAST_COVERED = 0.90
MOST_FALSE_CLAIMS = 0.08
MODULES = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent / "worlds")])]


def worlds_of(module: str) -> list[World]:
    return list(import_module(f"benchmarks.audit.worlds.{module}").WORLDS)


def measure(world: World, seeds: int) -> bool:
    found = [[] for _ in world.truths]
    false_claims = contrasts = 0
    for seed in range(seeds):
        planted = play(world.suite, world.scene(seed, True))
        for figures, truth in zip(found, world.truths, strict=True):
            figures.append(figure(planted, truth.measure, truth.model, **truth.labels))
        null = play(world.suite, world.scene(seeds + seed, False)).figures
        false_claims += any(one.claimed for one in null)
        contrasts = max(contrasts, sum(one.p is not None for one in null))
    print(f"{world.name}: a false claim in {false_claims} of {seeds}, with {contrasts} contrasts")
    met = false_claims <= MOST_FALSE_CLAIMS * seeds
    for figures, truth in zip(found, world.truths, strict=True):
        bounded = [one for one in figures if one.low is not None]
        covered = sum(one.low <= truth.value <= one.high for one in bounded)
        met &= covered >= LEAST_COVERED * seeds
        power = f", claimed {sum(one.claimed for one in figures)}" if figures[0].contrast else ""
        print(
            f"  {truth.measure} {dict(truth.labels) or ''} = {truth.value:.3f}: covered {covered}, "
            f"mean {fmean(one.estimate for one in bounded):.3f}, "
            f"width {fmean(one.high - one.low for one in bounded):.3f}, "
            f"{figures[0].cases} cases{power}",
            flush=True,
        )
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=MODULES)
    parser.add_argument("--seeds", type=int, default=200)
    given = parser.parse_args()
    met = [measure(world, given.seeds) for name in given.modules for world in worlds_of(name)]
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
