"""How many points a LAS or LAZ file really has. A crashed writer leaves too few in the header."""

from pathlib import Path

import laspy
import lazrs

from ..errors import BareEarthError

POINTWISE = 1  # LASzip's first compressor, which has no chunks


def laszip_record(header: laspy.LasHeader) -> bytes:
    records = header.vlrs.get("LasZipVlr")
    return bytes(records[0].record_data) if header.are_points_compressed and records else b""


def is_pointwise(header: laspy.LasHeader) -> bool:
    return int.from_bytes(laszip_record(header)[:2], "little") == POINTWISE


def has_even_chunks(header: laspy.LasHeader) -> bool:
    return not (
        is_pointwise(header) or lazrs.LazVlr(laszip_record(header)).uses_variable_size_chunks()
    )


def true_count(path: Path, header: laspy.LasHeader) -> int:
    stated = header.point_count
    if not header.are_points_compressed:
        later = header.start_of_waveform_data_packet_record, header.start_of_first_evlr
        end = min(at for at in (*later, path.stat().st_size) if at >= header.offset_to_point_data)
        room, rest = divmod(end - header.offset_to_point_data, header.point_format.size)
        if room > stated and rest == 0 and not _is_padding(path, header, end):
            return room
    elif not is_pointwise(header):
        record = lazrs.LazVlr(laszip_record(header))
        with path.open("rb") as file:
            file.seek(header.offset_to_point_data)
            counts = [count for count, size in lazrs.read_chunk_table(file, record) if size]
        # With chunks of one size, the last may be nearly empty.
        least = (
            sum(counts)
            if record.uses_variable_size_chunks()
            else sum(counts[:-1]) + (len(counts) > 1)
        )
        if stated < least:
            raise BareEarthError(
                f"The header of {path} counts {stated:,} points, but it holds at least {least:,}. "
                "Export it again, or repair it with: lasinfo -repair"
            )
    return stated


def _is_padding(path: Path, header: laspy.LasHeader, end: int) -> bool:
    with path.open("rb") as file:
        file.seek(end - header.point_format.size)
        return not any(file.read(header.point_format.size))
