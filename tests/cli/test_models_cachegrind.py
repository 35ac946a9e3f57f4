"""On real programs, the read misses of both levels are within 3% of cachegrind's."""
import random

import pytest

from soft_support import native, needs_translator
from support import need_program
from test_models_support import modelled

pytestmark = needs_translator

# With a small last level, a short run has misses there that are not just those of starting up. The two
# tools put the stack in different places, which alone moves the misses of a small cache of 4 ways by 14%.
GEOMETRIES = {"usual": ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"],
              "small": ["--I1=16384,4,64", "--D1=16384,32,64", "--LL=131072,8,64"]}
COMMANDS = {
    "gzip": ["gzip", "-c", "words"],
    "xz": ["xz", "-1", "-T1", "-c", "words"],
    "sqlite": ["sqlite3", ":memory:",
               "create table t as with r(x) as (select 1 union all select x + 1 from r where x < 5000)"
               "select x * 7919 % 10007 k, printf('%0100d', x) v from r; create index i on t(k);"
               "select sum(length(v)) from t where k > 100"],
}


def cachegrind(command, flags, folder):
    outcome = native(need_program("valgrind"), "--tool=cachegrind", "--cache-sim=yes", *flags,
                     "--cachegrind-out-file=out", *command, cwd=folder)
    assert outcome.status == 0, outcome.stderr
    fields = {line.split(":")[0]: line.split()[1:] for line in (folder / "out").read_text().splitlines()}
    outcome.counts = dict(zip(fields["events"], map(int, fields["summary"])))
    return outcome


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("name", COMMANDS)
def test_read_misses(name, geometry, tmp_path):
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(3000)]
    (tmp_path / "words").write_text(" ".join(chance.choices(words, k=30000)))
    command, flags = [need_program(COMMANDS[name][0]), *COMMANDS[name][1:]], GEOMETRIES[geometry]
    theirs = cachegrind(command, flags, tmp_path)
    ours = modelled(*command, events=["D1mr", "DLmr"], flags=flags, cwd=tmp_path)
    assert ours.stdout == theirs.stdout
    assert ours.counts == pytest.approx(theirs.only(ours.counts), rel=0.03)
