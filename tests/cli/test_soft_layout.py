"""A program gets the same addresses on every run, in a container or out of one."""
import resource

import pytest

from probes import need
from soft_support import NO_LEAK_CHECK, native, needs_translator, translated
from support import PROGRAMS, SANITIZED, TALLY, need_program

pytestmark = needs_translator

ADDRESSES = PROGRAMS / "addresses"
CONTAINER = PROGRAMS / "forbid_tracing"


def outcome_under(*launcher):
    outcome = translated(ADDRESSES, launcher=[*launcher, TALLY], env=NO_LEAK_CHECK)
    assert outcome.status == 0 and not outcome.partial and b"0xffffffffffffffff" not in outcome.stdout
    return outcome.stdout, outcome.counts


def test_a_container_has_the_addresses_of_the_outside():
    outside = outcome_under()
    for _ in range(20):
        assert outcome_under(CONTAINER) == outside


@pytest.mark.parametrize("flag, limit, value", [
    ("-s", resource.RLIMIT_STACK, "unlimited"),
    ("-s", resource.RLIMIT_STACK, "1000000"),
    ("-v", resource.RLIMIT_AS, "4000000"),
])
def test_so_it_has_under_a_limit(flag, limit, value):
    if resource.getrlimit(limit)[1] != resource.RLIM_INFINITY:
        pytest.skip("a resource limit or sandbox is in the way: a hard limit is set")
    if SANITIZED and limit == resource.RLIMIT_AS:
        pytest.skip("not in a sanitized build: it needs terabytes of address space")
    limited = ["sh", "-c", f'ulimit {flag} {value}; exec "$@"', "sh"]
    outside = outcome_under(*limited)
    for _ in range(5):
        assert outcome_under(*limited, CONTAINER) == outside


def test_so_it_has_where_mappings_grow_upwards():
    legacy = [need_program("setarch"), "--addr-compat-layout"]
    need("personality")
    assert outcome_under(*legacy, CONTAINER) == outcome_under(*legacy)


def test_thread_sanitizer_accepts_the_addresses_in_a_container(tmp_path):
    program = tmp_path / "sanitized"
    built = native(need_program("cc"), "-fsanitize=thread", "-xc", "-", "-o", program, stdin=b"int main() {}")
    if built.status or native(program).status:
        pytest.skip("a resource limit or sandbox is in the way: ThreadSanitizer cannot run")
    outcome = translated(program, launcher=[CONTAINER, TALLY], env=NO_LEAK_CHECK)
    assert outcome.status == 0 and not outcome.partial, outcome.stderr


def test_a_gate_in_a_container_has_one_layout(tmp_path):
    """An exact profile needs so much address space that a random mapping is often in its way."""
    script = f"for i in $(seq 60); do {ADDRESSES}; done > addresses"
    outcome = native(CONTAINER, TALLY, "check", "--soft", "--save", "b.json", "--", "sh", "-c", script,
                     env=NO_LEAK_CHECK, cwd=tmp_path)
    assert outcome.status == 0, outcome.stderr
    lines = (tmp_path / "addresses").read_text().splitlines()
    assert lines and lines == lines[:len(lines) // 60] * 60
