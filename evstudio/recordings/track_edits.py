"""Edits that change a track's course in time."""

from itertools import zip_longest

from evstudio.jobs.errors import InputError
from evstudio.recordings.labels import Labels
from evstudio.recordings.tracks import Keyframe, Track


def keyframe_at(track: Track, t: int) -> Keyframe:
    """A person's keyframe for where the track is at `t`, or where it was nearest in time."""
    return (track.at(t) or track.nearest(t)).placed(t)


def steered(track: Track, keyframe: Keyframe, since: int) -> Track:
    """With this keyframe in place of all that lie after `since` and up to it."""
    kept = [other for other in track.keyframes if not since < other.t < keyframe.t]
    return track.with_keyframes(kept or [keyframe]).with_keyframe(keyframe)


def retimed(track: Track, old_t: int, new_t: int) -> Track:
    """With one keyframe moved in time, as far as its neighbours allow."""
    moved = track.nearest(old_t)
    for other in track.around(moved.t, moved.t):
        if other.t < moved.t:
            new_t = max(new_t, other.t + 1)
        elif other.t > moved.t:
            new_t = min(new_t, other.t - 1)
    new = moved.model_copy(update={"t": new_t, "by": "person", "doubt": None})
    return track.with_keyframes(new if other is moved else other for other in track.keyframes)


def with_absence_switched(track: Track, t: int) -> Track:
    """The object leaves at `t` if it is in view then, and otherwise comes back.

    It stays away until the next keyframe that the tracker must keep.
    """
    here = keyframe_at(track, t)
    if track.at(t) is None:
        return _with_gap_to(track, t).with_keyframe(here)
    back = next((other.t for other in track.keyframes if other.t > t and other.fixed), None)
    kept = [
        other for other in track.keyframes if other.t < t or (back is not None and other.t >= back)
    ]
    return track.with_keyframes((*kept, here.model_copy(update={"outside": True})))


def with_occlusion_switched(track: Track, t: int) -> Track:
    """From `t` until the next keyframe that the tracker must keep."""
    here = keyframe_at(track, t)
    flag = {"occluded": None if here.occluded else True}
    keyframes = [other for other in track.keyframes if other.t < t]
    keyframes.append(here.model_copy(update=flag))
    reached = False
    for later in (other for other in track.keyframes if other.t > t):
        reached |= later.fixed
        keyframes.append(later if reached else later.model_copy(update=flag))
    return track.with_keyframes(keyframes)


def split(labels: Labels, track: Track, t: int) -> Labels:
    """The part from `t` on becomes a track of its own, with the next id."""
    if not track.span[0] < t < track.span[1]:
        raise InputError("A track is split between its first keyframe and its last.")
    early = [keyframe for keyframe in track.keyframes if keyframe.t < t]
    late = [keyframe for keyframe in track.keyframes if keyframe.t > t]
    if track.at(t):
        if early[-1].t < t - 1 and not early[-1].outside:
            early.append(keyframe_at(track, t - 1))
        late.insert(0, keyframe_at(track, t))
    elif track.nearest(t).t == t:
        early.append(track.nearest(t))
    rest = track.with_keyframes(late).model_copy(update={"id": labels.next_id()})
    labels = labels.with_track(track.with_keyframes(early))
    return (
        labels.with_proposals([rest]) if labels.is_proposal(track.id) else labels.with_track(rest)
    )


def merged(labels: Labels, kept: Track, other: Track) -> Labels:
    """One track of the two. It is absent between them, and where both are, `kept` holds."""
    if kept.shape != other.shape:
        raise InputError(f"A {kept.shape} and a {other.shape} cannot be one track.")
    start, stop = kept.span
    before = [keyframe for keyframe in other.keyframes if keyframe.t < start]
    after = [keyframe for keyframe in other.keyframes if keyframe.t > stop]
    whole = _with_gaps_filled(kept, other)
    if other.span[1] < start:
        before += _exit(other, start)
    elif after and not other.at(stop):
        whole += _exit(kept, after[0].t)
    if not labels.is_proposal(other.id) and labels.is_proposal(kept.id):
        labels = labels.accepted(kept.id)  # Or what `other` labels would be labelled no more.
    return labels.without_tracks(other.id).with_track(
        kept.with_keyframes((*before, *whole, *after))
    )


def _with_gaps_filled(track: Track, other: Track) -> tuple[Keyframe, ...]:
    """The track's keyframes, and the other's wherever the track has a gap."""
    keyframes: list[Keyframe] = []
    for keyframe, following in zip_longest(track.keyframes, track.keyframes[1:]):
        keyframes.append((keyframe.outside and other.at(keyframe.t)) or keyframe)
        if keyframe.outside:
            until = following.t if following else keyframe.t + 1
            keyframes += [each for each in other.keyframes if keyframe.t < each.t < until]
            if keyframe.t <= other.span[1] < until and not keyframes[-1].outside:
                keyframes += _exit(other, until)
    return tuple(keyframes)


def _with_gap_to(track: Track, t: int) -> Track:
    """So that a keyframe at `t`, beyond its end, is not joined to the others."""
    if t > track.span[1]:
        return track.with_keyframes(track.keyframes + _exit(track, t))
    return track


def _exit(track: Track, until: int) -> tuple[Keyframe, ...]:
    """What opens a gap after the track's end, if there is room for one."""
    last = track.keyframes[-1]
    if last.outside or until - last.t < 2:
        return ()
    return (last.model_copy(update={"t": last.t + 1, "outside": True, "doubt": None}),)
