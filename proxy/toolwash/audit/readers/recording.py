"""What `--record` writes."""

import msgspec

from ..containers.record import Record
from ..record import VERSION, Line
from .items import Reader, Recorded


class Recording(Reader):
    name = "toolwash recording"

    def read(self, record: Record) -> list[Recorded] | None:
        if "toolwash_recording" not in record.value:
            return None
        if record.value["toolwash_recording"] != VERSION:
            record.damage = f"it is not a recording of version {VERSION}; read it with the toolwash that wrote it"
            return []
        try:
            line = msgspec.convert(record.value, Line)
        except msgspec.ValidationError:
            record.damage = "it lacks a field of a recording"
            return []
        return [Recorded(line.conversations, line.others, line.time)]
