"""Files that are a header and then a run of records, with nothing to say where they end."""

from abc import ABC

from evstudio.recordings.formats.decoder import Decoder, Place
from evstudio.recordings.formats.reader import BLOCK_EVENTS


class RecordDecoder(Decoder, ABC):
    """A place is an offset, then any state."""

    def find_records(
        self, offset: int, record_bytes: int, state: Place = (), time_bits: int = 0
    ) -> None:
        """Set where they start and end. One record of zeros is data, and more are padding."""
        self.start, self._record_bytes = (offset, *state), record_bytes
        self._end = self.file.records_end(offset, record_bytes, time_bits)
        spare = self.file.size - self._end
        if spare == record_bytes:
            self._end = self.file.size
        elif spare > record_bytes:
            self.warn("end", f"ends in {spare:,} bytes of zeros: the events before them are read.")
        elif spare:
            self.warn("end", "is cut off: the events before the cut are read.")

    def records(self, place: Place) -> bytes:
        """The whole records of the piece at `place`. An event takes at least about 4 bytes."""
        size = min(BLOCK_EVENTS * max(self._record_bytes, 4), self._end - place[0])
        return self.file.read_exactly(place[0], size)

    def after(self, place: Place, data: bytes, state: Place = ()) -> Place | None:
        offset = place[0] + len(data)
        return (offset, *state) if offset < self._end else None
