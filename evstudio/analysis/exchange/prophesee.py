"""The boxes of Prophesee's detection datasets: a structured `.npy` array, in time order."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from evstudio.analysis.exchange.linking import linked, rows_by
from evstudio.analysis.exchange.take import Take
from evstudio.jobs.errors import InputError
from evstudio.jobs.mistakes import blame
from evstudio.recordings.formats.npy import HEADER_BYTES, read_header, write_header
from evstudio.recordings.labels import MAX_CLASSES, Labels
from evstudio.recordings.recording import Recording
from evstudio.recordings.safe_files import whole_file
from evstudio.recordings.tracks import Keyframe, Track

BOX_DTYPE = np.dtype(
    {
        "names": ["t", "x", "y", "w", "h", "class_id", "track_id", "class_confidence"],
        "formats": ["<i8", "<f4", "<f4", "<f4", "<f4", "<u4", "<u4", "<f4"],
        "offsets": [0, 8, 12, 16, 20, 24, 28, 32],
        "itemsize": 40,
    }
)
MAX_BOXES = 1_000_000
NAMES_SUFFIX = ".classes.json"
GAP_STEPS = 1.5
"""An object that has no box for more than so many usual steps is absent."""

_OLD_NAMES = {"ts": "t", "confidence": "class_confidence"}
_DATASET_NAMES = "label_map_dictionary.json"
_CLOCK_US = 2**32
"""Their event files count microseconds from the start of the recording, in 32 bits."""

Columns = dict[str, NDArray[Any]]


def write(take: Take, out: Path, overwrite: bool) -> int:
    runs, origin, count = take.moments(), _origin(take.recording), 0
    total, done = sum(map(len, runs)), 0
    if origin:
        take.notes.append(
            f"Times in {out.name} count from the first event, at {origin} µs, as Prophesee's tools "
            "expect a clock that starts near 0."
        )
    names_path = out.with_name(out.name + NAMES_SUFFIX)
    with (
        whole_file(out, overwrite) as draft,
        whole_file(names_path, overwrite) as names,
        draft.open("xb") as file,
    ):
        names.write_text(json.dumps(dict(enumerate(take.labels.classes))))
        write_header(file, BOX_DTYPE, 0)
        for times in runs:
            for t, boxes in take.boxes(times):
                take.progress.report(done / total)
                rows = np.zeros(len(boxes), BOX_DTYPE)
                rows[:] = [
                    (t - origin, left, top, width, height, number - 1, track_id, 1)
                    for track_id, number, left, top, width, height, _ in boxes
                ]
                file.write(rows.tobytes())
                done, count = done + 1, count + len(rows)
        file.seek(0)
        write_header(file, BOX_DTYPE, count)
    return count


def _origin(recording: Recording) -> int:
    """What the file's time 0 is on the recording's clock."""
    return 0 if 0 <= recording.t_first < _CLOCK_US else recording.t_first


def read(path: Path, recording: Recording) -> Labels:
    boxes = _columns(path)
    if not len(boxes["t"]):
        return Labels()
    if boxes["t"][-1] < recording.t_first or boxes["t"][0] > recording.t_last:
        boxes["t"] += _origin(recording)
    names = _class_names(path, np.unique(boxes["class_id"]).tolist())
    objects = _objects(boxes)
    steps = np.concatenate([np.diff(boxes["t"][rows]) for rows in objects])
    longest_us = GAP_STEPS * float(np.median(steps)) if len(steps) else 0
    ids = [int(boxes["track_id"][rows[0]]) for rows in objects]
    if min(ids) < 1 or len(set(ids)) < len(ids):
        ids = list(range(1, len(ids) + 1))
    tracks = (
        Track.model_validate(
            {
                "id": number,
                "class": names[int(boxes["class_id"][rows[0]])],
                "shape": "box",
                "keyframes": tuple(_keyframes(boxes, rows, longest_us)),
            }
        )
        for number, rows in zip(ids, objects, strict=True)
    )
    return Labels(classes=tuple(dict.fromkeys(names.values())), tracks=tuple(tracks))


def _columns(path: Path) -> Columns:
    """The boxes that have an area, in time order, under the newer names."""
    with path.open("rb") as file:
        header = read_header(file.read(HEADER_BYTES))
    if header is None:
        raise InputError("It is not a NumPy file, or its header is damaged.")
    shape, dtype = header.form
    fields = {_OLD_NAMES.get(name, name): name for name in dtype.names or ()}
    fields = {role: name for role, name in fields.items() if dtype[name].kind in "iuf"}
    if len(shape) != 1 or not set("txywh") <= set(fields):
        raise InputError("It holds no boxes: they need the fields t (or ts), x, y, w and h.")
    if shape[0] > MAX_BOXES:
        raise InputError(f"It has {shape[0]:,} boxes, and the limit is {MAX_BOXES:,}.")
    if path.stat().st_size < header.size + header.form.nbytes:
        raise InputError("It is cut off.")
    table = np.fromfile(path, dtype, shape[0], offset=header.size)
    boxes = {}
    for role in BOX_DTYPE.names or ():
        values = table[fields[role]] if role in fields else np.zeros(len(table))
        usable = np.abs(values.astype(float)) < 2.0**61
        if not usable.all():
            row = int(usable.argmin())
            raise InputError(f"Box {row + 1} has {fields[role]} = {values[row]}.")
        boxes[role] = values.astype(float if BOX_DTYPE[role].kind == "f" else np.int64)
    for role in "xywh":
        boxes[role] = boxes[role].round(3)  # More digits would be those of float32's rounding.
    kept = np.flatnonzero((boxes["w"] > 0) & (boxes["h"] > 0))
    kept = kept[np.argsort(boxes["t"][kept], kind="stable")]
    return {role: values[kept] for role, values in boxes.items()}


def _class_names(path: Path, used: list[int]) -> dict[int, str]:
    """From the file that an export leaves, or that of the dataset, or else as `class 0`."""
    if len(used) > MAX_CLASSES:
        raise InputError(f"It has {len(used):,} classes, and the limit is {MAX_CLASSES}.")
    places = [path.with_name(path.name + NAMES_SUFFIX)]
    places += [folder / _DATASET_NAMES for folder in path.resolve().parents[:2]]
    names: dict[int, str] = {}
    if listed := next(filter(Path.is_file, places), None):
        with blame(listed.name):
            names = TypeAdapter(dict[int, str]).validate_json(listed.read_bytes())
    return {number: names.get(number, f"class {number}") for number in sorted({*names, *used})}


def _objects(boxes: Columns) -> list[NDArray[np.intp]]:
    """The rows of each object: by id where ids tell objects apart, and else by overlap."""
    t, ids = boxes["t"], boxes["track_id"]
    one_for_each_row = len(np.unique(ids)) == len(ids)
    usable = ids.any() and not one_for_each_row
    left, top = boxes["x"], boxes["y"]
    corners = np.column_stack([left, top, left + boxes["w"], top + boxes["h"]])
    objects = []
    for of_class in rows_by(boxes["class_id"]):
        for part in rows_by(ids[of_class]) if usable else [np.arange(len(of_class))]:
            rows = of_class[part]
            if usable and np.diff(t[rows]).all():
                objects.append(rows)
            else:
                objects += [rows[own] for own in linked(t[rows], corners[rows])]
    return sorted(objects, key=lambda rows: (ids[rows[0]], rows[0]))


def _keyframes(boxes: Columns, rows: NDArray[np.intp], longest_us: float) -> Iterator[Keyframe]:
    columns = (boxes[name][rows].tolist() for name in (*"txywh", "class_confidence"))
    before = None
    for t, left, top, w, h, confidence in zip(*columns, strict=True):
        if before and t - before.t > longest_us:
            yield before.model_copy(update={"t": before.t + 1, "outside": True})
        x, y = round(left + w / 2 - 0.5, 4), round(top + h / 2 - 0.5, 4)
        before = Keyframe(t=t, x=x, y=y, w=w, h=h, by="model" if 0 < confidence < 1 else None)
        yield before
