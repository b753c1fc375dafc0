"""Prophesee's `.raw`: the sensor's words as they came."""

from evstudio.recordings.formats.decoder import Piece, Place, Room
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.prophesee.header import Header, read_header
from evstudio.recordings.formats.prophesee.words import EVT2, EVT3, EVT21, EVT21_LEGACY, Encoding
from evstudio.recordings.formats.records import RecordDecoder
from evstudio.recordings.meta import Meta

_ENCODINGS = {"evt2": EVT2, "2.0": EVT2, "evt21": EVT21, "2.1": EVT21, "evt3": EVT3, "3.0": EVT3}
_EVT3_SYSTEMS = (30, 40, 46, 48, 49, 50)
"""Where a header names no encoding, these systems wrote EVT3 and the others EVT2."""

_FIRST_LITTLE_ENDIAN_SYSTEM = 55
_TRIAL_WORDS = 256


class RawDecoder(RecordDecoder):
    def __init__(self, file: FileBytes, meta: Meta) -> None:
        super().__init__(file, meta)
        header, self.sensor = read_header(self)
        self._encoding = encoding = self._encoding_of(header)
        self._t0, self.wrap_us = header.t0, encoding.wrap_us
        self.find_records(header.size, encoding.word_bytes, encoding.start)
        if not encoding.fits(file.read(header.size, _TRIAL_WORDS * encoding.word_bytes)):
            raise self.error(f"does not hold the {encoding.name} words that its header promises.")

    def read(self, place: Place, room: Room) -> Piece:
        data = self.records(place)
        events, triggers, state = self._encoding.decode(data, place[1:], room, self)
        if self._t0:
            events.t[:] += self._t0
            triggers["t"] += self._t0
        return Piece(events, self.after(place, data, state), triggers=triggers)

    def _encoding_of(self, header: Header) -> Encoding:
        name, system = (
            header.fields["format"] or header.fields.get("evt"),
            header.number("system_id"),
        )
        if not name:
            if not header.camera:
                raise self.error("names neither its encoding nor a camera in its header.")
            return EVT3 if system in _EVT3_SYSTEMS else EVT2
        encoding = _ENCODINGS.get(name) or _ENCODINGS.get(name.replace(".", "").rstrip("0"))
        if encoding is None:
            raise self.error(f"is in {name.upper()[:20]}: evstudio reads EVT2, EVT2.1 and EVT3.")
        older = 0 < (system or 0) < _FIRST_LITTLE_ENDIAN_SYSTEM
        order = header.fields.get("endianness", "legacy" if older else "little")
        return EVT21_LEGACY if encoding is EVT21 and order == "legacy" else encoding
