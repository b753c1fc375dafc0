"""From a protocol to its takes: their order, their places in the dataset, and what they cost."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import PurePosixPath

from pydantic import JsonValue

from evstudio.devices.naming import SUFFIX
from evstudio.devices.protocols.conditions import Combination, combination_count, combinations
from evstudio.devices.protocols.estimates import estimate
from evstudio.devices.protocols.image_folder import folder_stimuli
from evstudio.devices.protocols.plan import Plan, PlannedTake
from evstudio.devices.protocols.protocol import Protocol, Split, Stimulus
from evstudio.devices.protocols.splits import repeat_splits, stimulus_splits
from evstudio.devices.rigs.profile import RigProfile
from evstudio.devices.rigs.profiles import read_profile
from evstudio.devices.rigs.route import Route
from evstudio.jobs.errors import InputError
from evstudio.jobs.mistakes import blame
from evstudio.recordings.names import digest, safe_names

MAX_TAKES = 200_000


@dataclass(frozen=True)
class _Subject:
    """A stimulus, with what it is called in a condition and, below its split, in a path."""

    stimulus: Stimulus | None
    words: tuple[str, ...]
    stem: str
    split: Split | None


def make_plan(protocol: Protocol, profile: RigProfile | None = None) -> Plan:
    """Every take, checked against the profile, which is the protocol's `rig` unless given.

    The message of a mistake begins with its field.
    """
    if profile is None:
        with blame("rig"):
            profile = read_profile(protocol.rig)
    _check_files(protocol)
    subjects = _subjects(protocol, _stimuli(protocol))
    crossed = combinations(protocol, profile)
    takes = [
        take
        for subject, combination in _listed(protocol, subjects, crossed)
        for take in _repeats(protocol, subject, combination)
    ]
    if protocol.order == "shuffled":
        takes.sort(key=lambda take: digest("order", protocol.seed, take.path))
    seconds, size = estimate(protocol, profile, crossed)
    rounds = len(subjects) * protocol.repeats
    return Plan(protocol, profile, tuple(takes), seconds * rounds, size * rounds)


def within(plan: Plan, limits: RigProfile) -> Plan:
    """The same takes, checked against a connected rig's `limits` and timed by them."""
    protocol = plan.protocol
    if limits == plan.profile:
        return plan
    field = "motion.gcode" if protocol.motion.kind == "gcode" else "motion.speed"
    crossed = combinations(protocol, plan.profile)
    for route in {id(each.route): each.route for each in crossed}.values():
        with blame("motion"):
            for place in route.points:
                Route(place).check(limits)
        try:
            route.check(limits)
        except InputError as error:
            raise InputError(
                f"{'factors.speed' if protocol.factors.speed else field}: {error} That limit is "
                "the board's. Give a lower speed, or raise it in the board's settings."
            ) from error
    seconds, size = estimate(protocol, limits, crossed)
    rounds = len(plan.takes) // len(crossed)
    return replace(plan, seconds=seconds * rounds, bytes=size * rounds)


def _check_files(protocol: Protocol) -> None:
    display = protocol.display
    if display.by == "plugin" and display.plugin is None:
        raise InputError("display.plugin: Give the Python file that shows the stimuli.")
    files = {f"stimuli[{number}].image": s.image for number, s in enumerate(protocol.stimuli, 1)}
    for field, path in (files | {"display.plugin": display.plugin}).items():
        with blame(field):
            if path and not path.is_file():
                raise InputError(f"There is no file {path}.")


def _stimuli(protocol: Protocol) -> list[Stimulus]:
    """The listed ones, then the folder's."""
    stimuli, each = list(protocol.stimuli), combination_count(protocol) * protocol.repeats
    with blame("images"):
        if protocol.images:
            stimuli += folder_stimuli(protocol.images, most=MAX_TAKES // each + 1)
        elif protocol.needs_images:
            raise InputError("Give the folder of images to record, as --images DIR or in the form.")
    if max(len(stimuli), 1) * each > MAX_TAKES:
        field = "images" if protocol.images else "repeats" if protocol.repeats > 1 else "factors"
        raise InputError(
            f"{field}: Stimuli × factors × repeats is over the limit of {MAX_TAKES:,} takes."
        )
    return stimuli


def _subjects(protocol: Protocol, stimuli: list[Stimulus]) -> list[_Subject]:
    if not stimuli:
        return [_Subject(None, (), "take", None)]
    splits = stimulus_splits(protocol, stimuli)
    folders = safe_names({s.class_ for s in stimuli if s.class_}, folders=True)
    names = defaultdict(list)
    for stimulus in stimuli:
        names[stimulus.class_].append(stimulus.name)
    stems = {class_: safe_names(members) for class_, members in names.items()}
    namesakes = Counter(stimulus.name for stimulus in stimuli)
    sides: dict[str, list[Split | None]] = defaultdict(list)
    subjects: list[_Subject] = []
    for stimulus, split in zip(stimuli, splits, strict=True):
        name, class_ = stimulus.name, stimulus.class_
        stem = f"{folders[class_]}/{stems[class_][name]}" if class_ else stems[None][name]
        if sides[stem] and (split is None or None in sides[stem] or split in sides[stem]):
            listed = len(subjects) < len(protocol.stimuli)
            field = f"stimuli[{len(subjects) + 1}].name" if listed else "images"
            raise InputError(f"{field}: Two stimuli of one class and split are called {name!r}.")
        sides[stem].append(split)
        if namesakes[name] > 1:
            name = stimulus.full_name
        subjects.append(_Subject(stimulus, (name,), stem, split))
    return subjects


def _listed(
    protocol: Protocol, subjects: list[_Subject], crossed: list[Combination]
) -> list[tuple[_Subject, Combination]]:
    """The light is outermost, unless stimuli are put up by hand and that would ask for more."""
    lights = [list(group) for _, group in groupby(crossed, key=lambda each: each.lux)]
    display = protocol.display
    by_hand = display.by == "operator" or (
        display.by == "screen" and not all(stimulus.has_picture for stimulus in protocol.stimuli)
    )
    if by_hand and (display.plugin or len(subjects) <= len(lights)):
        lights = [crossed]
    return [(subject, each) for light in lights for subject in subjects for each in light]


def _repeats(protocol: Protocol, subject: _Subject, combination: Combination) -> list[PlannedTake]:
    stimulus = subject.stimulus
    condition = ", ".join(subject.words + combination.words) or protocol.name
    factors: dict[str, JsonValue] = (
        {"stimulus": stimulus.name, **stimulus.stated} if stimulus else {}
    )
    if stimulus and stimulus.class_:
        factors["class"] = stimulus.class_
    factors |= combination.factors
    stem = f"{subject.stem}_{combination.tag}" if combination.tag else subject.stem
    splits = [subject.split] * protocol.repeats if subject.split else repeat_splits(protocol, stem)
    takes = []
    for repeat, split in enumerate(splits, 1):
        path = f"{split}/{stem}_{repeat:03}{SUFFIX}" if split else f"{stem}_{repeat:03}{SUFFIX}"
        takes.append(
            PlannedTake(
                path=PurePosixPath(path),
                condition=condition,
                repeat=repeat,
                factors=factors,
                stimulus=stimulus,
                split=split,
                route=combination.route,
                settings=combination.settings,
                threshold=combination.threshold,
                lux=combination.lux,
                seed=digest(protocol.seed, path) % 2**31,
            )
        )
    return takes
