"""tally gpci, on buffers that Python's struct packs."""
import json
import struct
import subprocess

import pytest
from support import machine, need_program, tally

POWER = ("--machine", machine("power10"))
ISSUED = "system_tlbie_count_and_time_tlbie_instructions_issued"
SPENT = "system_tlbie_count_and_time_time_spent_issuing_tlbies"


def pack(elements, request=0xF4, count=None, size=None, detail=0):
    return struct.pack(">IIHHIHBB12x", request, 0xFFFFFFFF, 0,
                       len(elements) if count is None else count, detail,
                       len(elements[0]) if size is None else size, 8, 8) + b"".join(elements)


# Rows of zeroes make dumps abbreviate, and the last element reads as hex in their text column.
VALUES = [(33280, 2**64 - 1), (0, 0), (0, 0), (0, 0), (0x3030303030303030, 0x6162206364206566)]
BUFFER = pack([struct.pack(">QQ", *pair) for pair in VALUES])
EXPECTED = {"counters": [{"name": name, "element": element, "value": str(value)}
                         for element, pair in enumerate(VALUES)
                         for name, value in zip((ISSUED, SPENT), pair)]}


@pytest.fixture(name="gpci")
def fixture_gpci(tmp_path):
    def decode(content, *options, status=0):
        (tmp_path / "buffer").write_bytes(content.encode() if isinstance(content, str) else content)
        result = tally("gpci", "--json", *options, tmp_path / "buffer", status=status)
        return result.stderr if status else json.loads(result.stdout)
    return decode


def test_names_come_from_sysfs(gpci):
    assert gpci(BUFFER, *POWER) == EXPECTED
    assert gpci(BUFFER.ljust(4096, b"\xee"), *POWER) == EXPECTED


def test_text_from_standard_input():
    lines = tally("gpci", *POWER, "-", input=BUFFER.hex()).stdout.splitlines()
    assert "request 0xf4" in lines[0] and "5 elements of 16 bytes" in lines[0]
    assert lines[3].split() == ["0", "33280", ISSUED]


def test_events_with_a_parameter(gpci):
    found = gpci(pack([struct.pack(">QQQ", 7, 11, 13)], request=0x100), *POWER)["counters"]
    assert [(each["name"].split("_and_time_")[1], each["value"]) for each in found] == [
        ("instructions_performed", "11"), ("time_collected", "13")]


@pytest.mark.parametrize("length", range(1, 9))
@pytest.mark.parametrize("offset", [0, 3])
def test_every_length_with_high_bits(gpci, length, offset):
    elements = [bytes(range(0xF1, 0xFC)), b"\xff" * 11, b"\x80\0\0" * 3 + b"\x80\0"]
    found = gpci(pack(elements), "--machine", machine("vm"), "--offset", offset, "--length", length)
    assert [each["value"] for each in found["counters"]] == [
        str(int.from_bytes(element[offset:offset + length], "big")) for element in elements]


@pytest.mark.parametrize("text", [
    BUFFER.hex(), BUFFER.hex(" ").upper() + "\n", BUFFER.hex(":"), BUFFER.hex("-"),
    "\ufeff# saved on Windows\r\n\r\n" + BUFFER.hex("\n", 16).replace("\n", " # row\r\n"),
    ", ".join(hex(byte) for byte in BUFFER), "0x" + BUFFER.hex(" ", 4).replace(" ", "\t0X"),
    BUFFER.hex(" ").replace(" ", "\xa0"), BUFFER.hex(" ").encode("utf-16"),
], ids=range(9))
def test_hex_as_people_write_it(gpci, text):
    assert gpci(text, *POWER) == EXPECTED


@pytest.mark.parametrize("command", ["xxd", "xxd -a", "xxd -p", "xxd -g1 -c8", "hexdump -C",
                                     "od -tx1", "od -Ax -tx1z", "od -An -v -tx1"])
def test_dumps(gpci, command):
    program, *options = command.split()
    dump = subprocess.check_output([need_program(program), *options], input=BUFFER)
    assert gpci(dump, *POWER) == EXPECTED


@pytest.mark.parametrize("size", [0, 1, 31, 32, 47, len(BUFFER) - 1])
def test_cut_short(gpci, size):
    assert "cut short" in gpci(BUFFER[:size], *POWER, status=2)
    assert "cut short" in gpci(BUFFER[:size].hex(), *POWER, status=2)


@pytest.mark.parametrize("content, options, cause", [
    (BUFFER.hex() + "0", POWER, "odd number of digits"),
    ("00 00\n00 zz", POWER, "buffer:2: 'zz' is not hex"),
    ("00000000: 0000 00f4\n00000010: 0000", POWER, "offset is 00000010"),
    ("000000 00 01\n*\nffffffff", POWER, "limit of 4096"),
    (BUFFER.ljust(4097, b"\0"), POWER, "limit of 4096"),
    (pack([], count=65535, size=65535), POWER, "4064"),
    (pack([bytes(8)]), POWER, "does not fit in an element of 8"),
    (pack([bytes(8)], request=0x77), POWER, "request 0x77"),
    (BUFFER, ("--machine", machine("vm")), "no hv_gpci"),
    (BUFFER, ("--offset", 9, "--length", 8), "does not fit"),
    (BUFFER, ("--offset", 2**64 - 4, "--length", 8), "does not fit"),
    (BUFFER, ("--offset", 0, "--length", 9), "from 1 to 8"),
    (BUFFER, ("--offset", 0, "--length", 0), "from 1 to 8"),
    (BUFFER, ("--offset", 0), "go together"),
], ids=range(14))
def test_bad_input(gpci, content, options, cause):
    assert cause in gpci(content, *options, status=2)


def test_no_elements_and_a_detail_code():
    result = tally("gpci", *POWER, "--json", "-", input=pack([], size=0, detail=0x301).hex())
    assert json.loads(result.stdout) == {"counters": []}
    assert "0x301" in result.stderr
