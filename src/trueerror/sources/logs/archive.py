"""The JSON files inside an Inspect ``.eval`` archive, which is a zip with Deflate or Zstandard entries."""

from __future__ import annotations

import json
import struct
import zipfile
import zlib
from typing import IO, Any

from trueerror.io.formats.files import check_unpacked

# zipfile reads this method only from Python 3.14.
_ZSTANDARD = 93
# An entry's local header, which ends with the lengths of the two fields between it and the data.
_LOCAL_HEADER = struct.Struct("<26xHH")


class Archive:
    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name, self._zip = file, name, zipfile.ZipFile(file)
        # A sample that was run again is written again under the same name, and the last one counts.
        self.names = list(dict.fromkeys(self._zip.namelist()))

    def read(self, name: str) -> Any:
        entry = self._zip.getinfo(name)
        check_unpacked(entry.file_size, self._name)
        return json.loads(
            self._unpacked(entry) if entry.compress_type == _ZSTANDARD else self._zip.read(entry)
        )

    def _unpacked(self, entry: zipfile.ZipInfo) -> bytes:
        import zstandard

        self._file.seek(entry.header_offset)
        self._file.seek(sum(_LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))), 1)
        packed = self._file.read(entry.compress_size)
        try:
            with zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True) as stream:
                data = stream.read(entry.file_size)
        except zstandard.ZstdError as error:
            raise zipfile.BadZipFile(str(error)) from error
        if zlib.crc32(data) != entry.CRC:
            raise zipfile.BadZipFile(f"wrong checksum for {entry.filename}")
        return data
