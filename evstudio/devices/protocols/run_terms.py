"""What a folder was started with. A run goes on there only on the same terms."""

import hashlib
from collections.abc import Iterator
from typing import Any, Self

from evstudio.devices.protocols.plan import Plan
from evstudio.devices.protocols.protocol import Protocol
from evstudio.devices.protocols.run_folder import RunFolder
from evstudio.devices.rigs.profile import RigProfile
from evstudio.recordings.safe_files import whole_file
from evstudio.recordings.side_files import SideFile

# Files count by their content and the rig by its profile, so all of them may move.
_PLACES: dict[str, Any] = {
    "repeats": True,
    "rig": True,
    "images": True,
    "motion": {"gcode"},
    "display": {"plugin"},
    "stimuli": {"__all__": {"image"}},
}
_MAX_SHOWN = 60


class Terms(SideFile):
    """`files` holds the digest of the G-code and of each image. `lab` is None until one is used.

    A plan that needs no rig has no `profile`: it can go on with any rig, or with none.
    """

    protocol: Protocol
    profile: RigProfile | None
    files: dict[str, str]
    lab: str | None = None

    @classmethod
    def of_plan(cls, plan: Plan) -> Self:
        files = {"the G-code file": plan.protocol.motion.gcode} | {
            f"the image of {take.stimulus.full_name}": take.stimulus.image
            for take in plan.takes
            if take.stimulus
        }
        digests = {
            name: hashlib.sha256(path.read_bytes()).hexdigest()[:16]
            for name, path in sorted(files.items())
            if path and path.is_file()
        }
        profile = plan.profile if plan.needs_rig else None
        return cls(protocol=plan.protocol, profile=profile, files=digests)

    @classmethod
    def of_folder(cls, folder: RunFolder) -> Self | None:
        path = folder.own / "terms.json"
        return cls.read(path) if path.exists() else None

    def save(self, folder: RunFolder) -> None:
        # Not `write`, which leaves out each None, even where the default is another value.
        with whole_file(folder.own / "terms.json", overwrite=True) as draft:
            draft.write_text(self.model_dump_json(indent=1), encoding="utf-8")

    def differences(self, new: Self) -> Iterator[str]:
        """Why `new` cannot go on from these terms. More repeats can."""
        then, now = (
            terms.protocol.model_dump(mode="json", exclude=_PLACES) for terms in (self, new)
        )
        yield from _differences("", then, now)
        if new.protocol.repeats < self.protocol.repeats:
            yield from _differences("repeats", self.protocol.repeats, new.protocol.repeats)
        if self.profile and new.profile:
            yield from _differences("rig", self.profile.model_dump(), new.profile.model_dump())
        for name in self.files | new.files:
            if name not in self.files:
                yield f"{name} is new"
            elif self.files[name] != new.files.get(name):
                yield f"{name} {'has changed' if name in new.files else 'is gone'}"
        if self.lab and new.lab and self.lab != new.lab:
            yield f"it was recorded with {self.lab}, and this is {new.lab}"


def lab_words(virtual_camera: bool, virtual_rig: bool | None) -> str:
    """`virtual_rig` is None where no rig takes part."""
    camera, rig = ("virtual" if virtual else "real" for virtual in (virtual_camera, virtual_rig))
    return f"a {camera} camera " + ("with no rig" if virtual_rig is None else f"on a {rig} rig")


def _differences(field: str, then: object, now: object) -> Iterator[str]:
    if isinstance(then, list | tuple) and isinstance(now, list | tuple) and len(then) == len(now):
        then, now = dict(enumerate(then)), dict(enumerate(now))
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then | now:
            yield from _differences(f"{field}.{key}".lstrip("."), then.get(key), now.get(key))
    elif then != now:
        was, new = ("not set" if value is None else repr(value) for value in (then, now))
        brief = max(len(was), len(new)) <= _MAX_SHOWN
        yield f"{field} was {was}, and is now {new}" if brief else f"{field} has changed"
