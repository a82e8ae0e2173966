"""Geometry for small SVG charts. A plotting library would take longer than a cached trial itself."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 460, 270, 52, 22, 12, 44


@dataclass(frozen=True)
class Series:
    name: str
    kind: Literal["line", "dots", "bars", "guide"]
    # Each is (x, y), or (x, y, low, high) for a dot with an interval.
    points: Sequence[Sequence[float]]


def _ticks(low: float, high: float) -> list[float]:
    if high - low < 1e-9:
        low, high = low - 0.5, high + 0.5
    rough = (high - low) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * index for index in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(start + (value - low) / (high - low) * (end - start), 1)


def chart(
    title: str, x_name: str, y_name: str, series: Sequence[Series], categories: Sequence[str] = ()
) -> dict[str, Any]:
    """What the chart macro draws. With `categories`, x is a position among them."""
    series = [one for one in series if one.points]
    points = [point for one in series for point in one.points]
    bars = [one for one in series if one.kind == "bars"]
    xs, ys = [point[0] for point in points], [y for point in points for y in point[1:]] + [0.0] * len(bars)
    x_ticks, y_ticks = _ticks(min(xs), max(xs)), _ticks(min(ys), max(ys))
    x_range = (-0.5, len(categories) - 0.5) if categories else (x_ticks[0], x_ticks[-1])
    x, y = _scale(*x_range, LEFT, WIDTH - RIGHT), _scale(y_ticks[0], y_ticks[-1], HEIGHT - BOTTOM, TOP)
    x_labels: list[tuple[float, str]] = list(enumerate(categories))
    x_labels = x_labels or [(tick, f"{tick:g}") for tick in x_ticks]
    return {
        "title": title,
        "x_name": x_name,
        "y_name": y_name,
        "box": (WIDTH, HEIGHT, LEFT, WIDTH - RIGHT, HEIGHT - BOTTOM),
        "x_ticks": [(x(value), label) for value, label in x_labels],
        "label_characters": max(1, 68 // len(x_labels)),
        "y_ticks": [(y(tick), f"{tick:g}") for tick in y_ticks],
        "bar_width": 0.8 * (WIDTH - LEFT - RIGHT) / max(len(x_labels), 1) / max(len(bars), 1),
        "series": [
            {
                "name": one.name,
                "kind": one.kind,
                "shift": bars.index(one) - len(bars) / 2 if one in bars else 0,
                "points": [(x(point[0]), *map(y, point[1:])) for point in one.points],
            }
            for one in series
        ],
    }
