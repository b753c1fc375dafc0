"""The noise and non-uniformity of frames, in the manner of EMVA 1288."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from evstudio.analysis.characterization.figures import Result, Table, listed
from evstudio.analysis.characterization.frames import noise_figures
from evstudio.analysis.characterization.frames.noise_sweep import (
    QUANTITIES,
    Channel,
    Reading,
    Steps,
    column,
)
from evstudio.analysis.characterization.frames.photon_transfer import LEAST_VARIANCE, pattern_of
from evstudio.analysis.characterization.frames.stacks import (
    Floats,
    comparable,
    usable_stacks,
)
from evstudio.analysis.characterization.repeats import Estimate, plain
from evstudio.analysis.characterization.settings import FrameNoise
from evstudio.analysis.characterization.trials import Scope, Trial
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress

METHOD = (
    "After EMVA 1288, for each channel. The temporal variance σ² is half the variance of the "
    "difference of consecutive frames. The gain K is the slope of σ² − σ²_dark against the signal "
    "μ − μ_dark, up to 70% of saturation, which is the step with the most variance. The spatial "
    "variance s² is that of the mean of L frames, less its 5×5 mean unless shading is kept, minus "
    "σ² / L. DSNU is s_dark, and PRNU is √(s² − s²_dark) / (μ − μ_dark) near half of saturation. "
    "The linearity error is the mean relative distance from a line, from 5% to 95% of saturation."
)

DARK_BELOW = 12
"""A take that does not tell its light counts as dark under this mean level."""
UNEVEN = 0.2

Readings = dict[str, Reading]
"""Of one take, by channel."""


def measure(
    trials: Sequence[Trial], settings: FrameNoise, scope: Scope, progress: Progress
) -> Result:
    notes: list[str] = []
    takes = [
        {
            name: Reading.of(trial, stack, index, settings.remove_shading)
            for name, index in stack.channels.items()
        }
        for trial, stack in usable_stacks(trials, scope, progress, 2, notes)
    ]
    dark, lit = _by_light(takes, notes)
    channels = {name: Channel(_steps(dark, name), _steps(lit, name, "lux")) for name in takes[0]}
    dark_maps, gain_maps = _patterns(channels, scope, settings.remove_shading)
    values = {
        name: {**channel.estimates, "dark": _curve(channel.dark), "lit": _curve(channel.lit)}
        for name, channel in channels.items()
    }
    arrays = {f"dsnu_{name}": image for name, (_, image) in dark_maps.items()}
    arrays |= {f"prnu_{name}": image for name, (_, image) in gain_maps.items()}
    return Result(
        {"channels": plain(values)},
        _headlines(channels),
        noise_figures.figures(channels, dark_maps, gain_maps),
        [_table(channels)],
        [*notes, *_cautions(channels)],
        arrays,
    )


def _first(take: Readings) -> Reading:
    return next(iter(take.values()))


def _by_light(takes: Sequence[Readings], notes: list[str]) -> tuple[list[Readings], list[Readings]]:
    """The dark takes and the lit ones. A dim step of a lit sweep is not mistaken for dark."""
    kinds: dict[str, list[Readings]] = {"dark": [], "even": []}
    guessed = defaultdict(list)
    for take in takes:
        trial = _first(take).trial
        light = trial.conditions.get("light")
        if light is None:
            dim = max(reading.level for reading in take.values()) < DARK_BELOW
            light = "dark" if dim and not _lit_in_proportion(take, takes) else "even"
            guessed[light].append(trial.path.name)
        if not isinstance(light, str) or light not in kinds:
            raise InputError(f"The light of {trial.path.name} must be dark or even, not “{light}”.")
        kinds[light].append(take)
    for light, names in guessed.items():
        notes.append(f"With no `light` given, taken as {light} by their level: {listed(names)}.")

    def alike(some: list[Readings]) -> list[Readings]:
        kept = comparable([_first(t).trial for t in some], ("exposure_us", "lux", "light"), notes)
        return [take for take in some if _first(take).trial in kept]

    return alike(kinds["dark"]), alike(kinds["even"])


def _lit_in_proportion(take: Readings, takes: Sequence[Readings]) -> bool:
    """Whether it lies clearly above another take whose exposure is no shorter."""
    own = _first(take)
    others = (_first(other) for other in takes)
    return any(o.exposure_us >= own.exposure_us and o.level < own.level - 1 for o in others)


def _steps(takes: Sequence[Readings], channel: str, *names: str) -> Steps:
    """By exposure, and by the conditions `names`. With no exposure told, each take is a step."""
    steps = defaultdict(list)
    for number, take in enumerate(takes):
        reading = take[channel]
        told = [reading.trial.number(name) or 0 for name in names]
        steps[reading.exposure_us, *told, 0 if reading.exposure_us else number].append(reading)
    return [steps[key] for key in sorted(steps)]


def _curve(steps: Steps) -> list[dict[str, object]]:
    return [
        {
            "exposure_us": step[0].exposure_us or None,
            "lux": step[0].trial.number("lux"),
            "level_dn": Estimate.of(column(step, "level")),
            "variance_dn2": Estimate.of(column(step, "variance")),
        }
        for step in steps
    ]


def _patterns(
    channels: Mapping[str, Channel], scope: Scope, remove_shading: bool
) -> tuple[noise_figures.Maps, noise_figures.Maps]:
    """The first sweep's dark pattern in DN, and its pattern of gain in percent."""

    def pattern(reading: Reading, name: str) -> Floats:
        ((_, stack),) = usable_stacks([reading.trial], scope, SILENT, 2, [])
        return pattern_of(stack.mean[stack.channels[name]], remove_shading)

    dark_maps, gain_maps = {}, {}
    for name, channel in channels.items():
        sweep = channel.sweeps[0]
        if sweep.dark:
            dark_maps[name] = sweep.dark[0].trial, pattern(sweep.dark[0], name)
        if sweep.half is not None:
            lit = sweep.lit[sweep.half]
            gained = pattern(lit, name) - (dark_maps[name][1] if sweep.dark else 0)
            gain_maps[name] = lit.trial, gained * float(100 / sweep.signal[sweep.half])
    return dark_maps, gain_maps


def _headlines(channels: Mapping[str, Channel]) -> dict[str, str]:
    """The mean over the channels."""
    shown = {
        "Dark noise": ("dark_noise_dn", "DN"),
        "Noise, lit": ("temporal_noise_dn", "DN"),
        "Gain": ("gain_dn_per_e", "DN/e⁻"),
        "DSNU": ("dsnu_dn", "DN"),
        "PRNU": ("prnu_percent", "%"),
        "Dynamic range": ("dynamic_range_db", "dB"),
    }
    lines = {}
    for title, (name, unit) in shown.items():
        value = np.mean([channel.estimates[name].mean for channel in channels.values()])
        if np.isfinite(value):
            lines[title] = f"{value:.3g} {unit}".replace(" %", "%")
    if _uneven(channels):
        lines = {"Light": "not even", **lines}
    return lines or {"Frames": "all clipped or too dim"}


def _table(channels: Mapping[str, Channel]) -> Table:
    def digits(value: float, count: int) -> str:
        return np.format_float_positional(value, count, fractional=False, trim="-")

    def cell(estimate: Estimate) -> str | None:
        mean, reach = float(estimate.mean), float(estimate.high - estimate.mean)
        text = digits(mean, 4) + (f" ± {digits(reach, 2)}" if np.isfinite(reach) else "")
        return text if np.isfinite(mean) else None

    rows = [
        [title, *(cell(channel.estimates[name]) for channel in channels.values())]
        for name, title in QUANTITIES.items()
    ]
    return Table("By channel", ["", *channels], rows)


def _uneven(channels: Mapping[str, Channel]) -> list[str]:
    """In a dim take, the offsets alone may spread as widely as a scene."""
    lit = (r for channel in channels.values() for step in channel.lit for r in step)
    uneven = (r for r in lit if r.level > 2 * DARK_BELOW and r.spread > UNEVEN * r.level)
    return list(dict.fromkeys(reading.trial.path.name for reading in uneven))


def _cautions(channels: Mapping[str, Channel]) -> list[str]:
    sweeps = [channel.sweeps[0] for channel in channels.values()]
    dark, lit = [r for s in sweeps for r in s.dark], [r for s in sweeps for r in s.lit]
    uneven = _uneven(channels)
    repeats = {len(step) for channel in channels.values() for step in channel.lit}
    cautions = {
        f"Not an even light: {listed(uneven)}. The scene's detail counts as PRNU, and its "
        "motion as noise, so these figures are not the sensor's.": uneven,
        "There are no dark takes, so DSNU is unknown and PRNU includes it. The black level and the "
        "dark noise are drawn back from the lit takes, where there are several.": not dark,
        "There are no lit takes, so gain, saturation and PRNU are unknown.": not lit,
        "The sweep does not pass saturation in every channel. Add longer exposures.": lit
        and not all(sweep.transfer.saturates for sweep in sweeps),
        "The dark noise is hidden by rounding to 8 bits: its figure is an upper bound, and DSNU "
        "is unsure.": any(sweep.dark_variance < LEAST_VARIANCE for sweep in sweeps),
        "Dark frames are clipped at 0, so dark noise and DSNU come out too low.": any(
            r.level <= 2 * (r.variance + r.spatial) ** 0.5 for r in dark
        ),
        "Some takes do not tell their exposure. Type `exposure_us` for linearity.": any(
            not r.exposure_us for r in lit
        ),
        f"Not every step has as many repeats, so {min(repeats, default=0)} of each count.": (
            len(repeats) > 1
        ),
        "This is not an EMVA 1288 data sheet: the irradiance is not calibrated, so quantum "
        "efficiency and sensitivity are unknown. Frames that a camera has demosaiced or corrected "
        "show less noise than its pixels have.": True,
    }
    return [text for text, holds in cautions.items() if holds]
