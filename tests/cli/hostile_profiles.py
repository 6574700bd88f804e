"""Writes small files that describe huge profiles, in the folder `hostile`."""

import gzip
import pathlib


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def head(long_text: bytes) -> bytes:
    """One sample type, and one location in a function named `long_text`."""
    strings = b"".join(field(6, text) for text in (b"", b"cpu", b"nanoseconds", long_text))
    return (field(1, field(1, 1) + field(2, 2)) + strings + field(5, field(1, 1) + field(2, 3))
            + field(4, field(1, 1) + field(4, field(1, 1))))


def repeated(start: bytes, piece: bytes, megabytes: int, level: int) -> bytes:
    return gzip.compress(start) + gzip.compress(piece * (2**20 // len(piece)), level) * megabytes


LONG = b"x" * 100_000
FILES: dict[str, bytes] = {
    "long_name_deep_stack": gzip.compress(head(LONG) + field(2, field(1, b"\1" * 60_000) + field(2, 1))),
    "many_labels": gzip.compress(
        head(LONG) + field(2, field(1, 1) + field(2, 1) + field(3, field(1, 3) + field(2, 3)) * 50_000)),
    "many_mappings": gzip.compress(head(LONG) + field(3, field(1, 1) + field(5, 3)) * 50_000),
    "empty_strings": repeated(head(b"f"), field(6, b""), 500, 9),
    "empty_strings_packed_lightly": repeated(head(b"f"), field(6, b""), 500, 1),
    "empty_samples": repeated(head(b"f"), field(2, b""), 500, 1),
    "one_huge_string": repeated(head(b"f") + b"\x32" + varint(500 << 20), b"x", 500, 1),
    "blank_lines": repeated(b"main 1\n", b"\n", 500, 9),
    "deep_perf_script": gzip.compress(b"app 1/1 1.000001: 1 cpu-clock:\n" + b"\t1000 f (/app)\n" * 1_000_000),
    "deep_folded": gzip.compress(b"f;" * 10_000_000 + b"f 1\n"),
}

pathlib.Path("hostile").mkdir()
for name, content in FILES.items():
    pathlib.Path("hostile", name).write_bytes(content)
