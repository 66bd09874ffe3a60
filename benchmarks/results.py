"""The medians of a scenario's rounds, as data and as text."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from statistics import median
from typing import Any

from benchmarks.contestants import Run
from benchmarks.scenarios import Figure

_COLUMNS = {
    "pages": ",.0f",
    "wall_s": ".2f",
    "cpu_s": ".2f",
    "peak_mb": ".0f",
    "requests": ",.0f",
    "in_flight": ".0f",
    "urls_found": ",.0f",
}


def summary(rounds: list[list[Run | Figure]]) -> dict[str, Any]:
    """A ratio is taken within each round, where the machine's speed differs least, and then its median."""
    runs = zip(*([each for each in round_ if isinstance(each, Run)] for round_ in rounds), strict=True)
    figures = zip(*([each for each in round_ if isinstance(each, Figure)] for round_ in rounds), strict=True)
    return {"runs": [_median_run(same) for same in runs], "figures": [_median_figure(same) for same in figures]}


def lines(result: dict[str, Any]) -> Iterator[str]:
    yield " " * 24 + "".join(f"{name.replace('_', ' '):>11}" for name in _COLUMNS)
    for run in result["runs"]:
        yield f"{run['contestant']:24}" + "".join(f"{run[name]:>11{form}}" for name, form in _COLUMNS.items())
    for figure in result["figures"]:
        rounds = ", ".join(f"{value:.2f}" for value in figure["rounds"])
        target = f"{figure['bound']} {figure['target']}: {'met' if figure['met'] else 'MISSED'}"
        yield f"{figure['name']}: {figure['value']:.2f} ({rounds}); target {target}"


def table(scenarios: dict[str, dict[str, Any]]) -> Iterator[str]:
    """Every figure, side by side."""
    figures = [(name, figure) for name, result in scenarios.items() for figure in result.get("figures", ())]
    for name, figure in figures:
        yield f"{name:9}{figure['name']:62}{figure['value']:>8.2f}   {figure['bound']} {figure['target']}"


def _median_run(runs: tuple[Run, ...]) -> dict[str, Any]:
    rounds = [dict(zip(_COLUMNS, _cells(run), strict=True)) for run in runs]
    medians = {name: median(row[name] for row in rounds) for name in _COLUMNS}
    return {"contestant": runs[0].contestant, **medians, "rounds": rounds}


def _cells(run: Run) -> tuple[float, ...]:
    cost, traffic = run.cost, run.traffic
    return run.pages, cost.wall, cost.cpu, cost.megabytes, traffic.requests, traffic.peak_in_flight, run.found


def _median_figure(figures: tuple[Figure, ...]) -> dict[str, Any]:
    values = [figure.value for figure in figures]
    middle = replace(figures[0], value=median(values))
    return asdict(middle) | {"met": middle.met, "rounds": values}
