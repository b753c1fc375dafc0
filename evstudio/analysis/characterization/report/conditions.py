"""The conditions of many takes, in a few lines."""

import re
from collections import Counter
from collections.abc import Iterable

from evstudio.analysis.characterization.figures import Result, worded
from evstudio.analysis.characterization.tallies import spoken
from evstudio.analysis.characterization.trials import Condition, Trial, settings_of
from evstudio.jobs.parameters import Parameters, unit_of
from evstudio.recordings.biases import Levels
from evstudio.recordings.meta import read_meta
from evstudio.recordings.sensor import Sensor

MAX_LISTED = 12
_OWN_LINES = ("Camera", "Takes", "Biases", "Region", "Time range", "Protocol", "Rig", "Settings")
_OWN_UNITS = {"budget_hz": "events/s"}


def summary(result: Result) -> dict[str, str]:
    """What was measured and how, from the result and its takes' meta files."""
    trials, scope = result.trials, result.scope
    if not trials:
        return {"Camera": cameras(result.sensors)}
    metas = [read_meta(trial.path) for trial in trials]
    protocols = [facts for meta in metas if (facts := meta.protocol)]
    rigs = [facts.rig for facts in protocols if facts.rig]
    names = dict.fromkeys(name for trial in trials for name in trial.conditions)
    lines = {
        "Camera": cameras(result.sensors),
        "Takes": _takes(list(trials)),
        **{
            _title(name): _listed(t.conditions[name] for t in trials if name in t.conditions)
            for name in names
        },
        "Biases": _biases([settings_of(meta).biases for meta in metas]),
        "Region": str(scope.region or "All that was read out"),
        "Time range": _time_range(result, moved=bool(protocols)),
        "Protocol": _listed(f"{facts.name} (seed {facts.seed})" for facts in protocols),
        "Rig": _listed(
            f"{rig.profile.get('name', '')} ({'simulated' if rig.simulated else rig.firmware})"
            for rig in rigs
        ),
        "Settings": _settings(result.settings),
    }
    return {name: text for name, text in lines.items() if text}


def cameras(sensors: Iterable[Sensor]) -> str:
    return "; ".join(
        dict.fromkeys(
            f"{sensor.name or 'Unnamed camera'}, {sensor.width}×{sensor.height} pixels, "
            f"{sensor.colour or 'monochrome'}{' (simulated)' if sensor.simulated else ''}"
            for sensor in sensors
        )
    )


def _title(condition: str) -> str:
    words = spoken(re.sub("_us$", " (µs)", condition))
    title = words[:1].upper() + words[1:]
    return f"{title} (condition)" if title in _OWN_LINES else title


def _settings(settings: Parameters) -> str:
    """By the titles that the form gives them. A name's ending is its unit."""
    fields = type(settings).model_fields
    return "; ".join(
        f"{fields[name].title}: {_written(value)} {_OWN_UNITS.get(name, unit_of(name))}".rstrip()
        for name, value in settings.model_dump(mode="json", exclude_none=True).items()
    )


def _written(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,.12g}" if isinstance(value, float) else str(value)


def _takes(trials: list[Trial]) -> str:
    if len(trials) <= 3:
        return ", ".join(trial.path.name for trial in trials)
    repeats = Counter(frozenset(trial.conditions.items()) for trial in trials).values()
    fewest, most = min(repeats), max(repeats)
    each = f"{fewest}" if fewest == most else f"{fewest} to {most}"
    if len(repeats) == 1:
        return f"{len(trials):,} repeats"
    return f"{len(trials):,}, in {len(repeats):,} conditions with {each} each"


def _listed(values: Iterable[Condition]) -> str:
    distinct = list(dict.fromkeys(values))
    distinct.sort(key=_by_numbers)
    texts = list(map(worded, distinct))
    if len(texts) > MAX_LISTED:
        return f"{'; '.join(texts[: MAX_LISTED - 1])} … {texts[-1]} ({len(texts):,} values)"
    return "; ".join(texts)


def _by_numbers(value: Condition) -> list[Condition]:
    """So that "blue-25" comes before "blue-100"."""
    if not isinstance(value, str):
        return ["", value]
    parts = re.split(r"(\d+(?:\.\d+)?)", value)
    return [float(part) if place % 2 else part for place, part in enumerate(parts)]


def _biases(every: list[dict[str, Levels]]) -> str:
    levels: dict[str, dict[str, None]] = {}
    for biases in every:
        for name, level in biases.items():
            text = str(level) if isinstance(level, int) else "/".join(map(str, level))
            levels.setdefault(name, {})[text] = None
    return ", ".join(
        f"{name} {next(iter(texts)) if len(texts) == 1 else f'({len(texts)} levels)'}"
        for name, texts in levels.items()
    )


def _time_range(result: Result, moved: bool) -> str:
    scope = result.scope
    chosen = [
        f"{'the start' if trial.start is None else f'{trial.start} µs'} to "
        f"{'the end' if trial.stop is None else f'{trial.stop} µs'} on the file’s clock"
        for trial in result.trials
        if trial.start is not None or trial.stop is not None
    ]
    whole = _listed(chosen) or ("each take’s motion or hold" if moved else "each take")
    if not scope.from_s and not scope.to_s:
        return f"All of {whole}" if not chosen else f"From {whole}"
    end = f"{scope.to_s:g} s" if scope.to_s else "the end"
    return f"From {scope.from_s:g} s to {end} of {whole}"
