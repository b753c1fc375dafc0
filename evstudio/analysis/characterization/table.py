"""The measures. A new one is a module in `measures`, and a line here."""

import pkgutil
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from evstudio.analysis.characterization import settings
from evstudio.analysis.characterization.cache import identity, kept, noticing, trim_cache
from evstudio.analysis.characterization.figures import Result
from evstudio.analysis.characterization.trials import Scope, Takes, trials_of
from evstudio.jobs.errors import InputError
from evstudio.jobs.mistakes import suggestion
from evstudio.jobs.parameters import Parameters
from evstudio.jobs.progress import SILENT, Progress

if TYPE_CHECKING:  # Importing it loads numba.
    from evstudio.analysis.characterization.counting import Counted


@dataclass(frozen=True)
class Measure:
    """`module` has `measure(trials, settings, scope, progress) -> Result`, and its `METHOD`.

    `conditions` are those that it reads, for the columns of a table. A `live` one also has
    `from_counts(counted, settings) -> Result`.
    """

    title: str
    needs: str
    module: str
    settings: type[Parameters] = Parameters
    conditions: tuple[str, ...] = ()
    live: bool = False
    gives_mask: bool = False

    @property
    def method(self) -> str:
        return str(self.part("METHOD"))

    @property
    def no_takes(self) -> str:
        return f"There are no takes to measure. It needs this: {self.needs}"

    def of_counts(self, counted: Counted, settings: Parameters) -> Result:
        """A `live` measure of what was counted elsewhere, such as a camera's last seconds."""
        result: Result = self.part("from_counts")(counted, settings)
        thinned = [f"Estimated from one event in {counted.step}."] * (counted.step > 1)
        return replace(result, sensors=[counted.sensor], notes=[*result.notes, *thinned])

    def part(self, name: str) -> Any:
        return pkgutil.resolve_name(f"{__package__}.measures.{self.module}:{name}")


MEASURES = {
    "noise": Measure(
        "Noise and hot pixels",
        "A still scene in steady light.",
        "noise",
        live=True,
        gives_mask=True,
    ),
    "snr": Measure(
        "Signal to noise",
        "One stimulus, moving and still.",
        "snr",
        conditions=("scene", "stimulus"),
    ),
    "chromaticity": Measure(
        "Chromaticity",
        "Frames of the 24-patch chart, at several exposures.",
        "chromaticity",
        settings.Chromaticity,
        ("exposure_us",),
    ),
    "uniformity": Measure(
        "Spatial uniformity",
        "An edge that sweeps the region, for each transition and threshold.",
        "uniformity",
        conditions=("stimulus", "threshold"),
        live=True,
    ),
    "temporal-noise": Measure(
        "Temporal noise",
        "One scene, at several thresholds or light levels.",
        "temporal_noise",
        conditions=("stimulus", "threshold", "lux"),
    ),
    "achromatic": Measure(
        "Achromatic contrast",
        "Sweeps over edges between two grey levels.",
        "achromatic",
        conditions=("first_grey", "second_grey"),
    ),
    "chromatic": Measure(
        "Chromatic contrast",
        "Sweeps over an edge, with more and more of a colour added to one side.",
        "chromatic",
        conditions=("added_colour", "added"),
    ),
    "s-curve": Measure(
        "Contrast threshold",
        "An even light that steps up and down, by several contrasts.",
        "s_curve",
        settings.Steps,
        ("contrast", "threshold"),
    ),
    "background": Measure(
        "Background activity",
        "A long take of a still, even scene.",
        "background",
        settings.Background,
        ("lux", "threshold"),
        gives_mask=True,
    ),
    "latency": Measure(
        "Latency and jitter",
        "A light that steps, with its edges on the trigger input.",
        "latency",
        settings.Steps,
        ("lux", "contrast"),
    ),
    "frame-noise": Measure(
        "Frame noise",
        "Frames in the dark, and of an even light, at several exposures.",
        "frame_noise",
        settings.FrameNoise,
        ("light", "exposure_us"),
    ),
    "roc": Measure("Denoiser ROC", "A take with little noise.", "roc", settings.Roc),
    "advice": Measure(
        "Bias advice",
        "One stimulus, moving and still, at several settings.",
        "advice",
        settings.Advice,
        ("scene", "threshold"),
    ),
    "layout": Measure(
        "Colour layout",
        "A red edge on black in motion, or a flashing red light in the dark.",
        "layout",
    ),
}


def measure_named(name: str) -> Measure:
    if name not in MEASURES:
        raise InputError(f"There is no measure called {name}. {suggestion(name, MEASURES)}")
    return MEASURES[name]


def characterize(
    name: str,
    takes: Takes,
    settings: Parameters | None = None,
    scope: Scope = Scope(),
    progress: Progress = SILENT,
) -> Result:
    """A measure of some takes. Asked again, it comes from the cache."""
    measure, trials = measure_named(name), trials_of(takes)
    chosen = settings or measure.settings()
    if not trials:
        raise InputError(measure.no_takes)

    def work() -> Result:
        with noticing() as seen:
            result: Result = measure.part("measure")(trials, chosen, scope, progress)
        trim_cache()
        simulated = any(take.sensor.simulated for take in seen)
        warnings = dict.fromkeys(warning for take in seen for warning in take.warnings)
        return replace(
            result,
            values={"measure": name, "simulated": simulated, "takes": len(trials), **result.values},
            notes=(*result.notes, *warnings),
            sensors=tuple(dict.fromkeys(take.sensor for take in seen)),
            trials=trials,
            scope=scope,
            settings=chosen,
        )

    return kept((name, chosen, scope, [(identity(each), each.conditions) for each in trials]), work)
