"""The library's example, which runs a command on the software PMU for its branch stacks."""
import re
import shutil
from collections import Counter

from sampling import HOT_SPOTS
from soft_support import needs_translator
from support import BUILD, need_program, run


@needs_translator
def test_chains_and_branches_lie_in_the_mapped_program(tmp_path):
    for program in [BUILD / "examples" / "example_sample_command", BUILD / "tally-soft"]:
        shutil.copy(program, tmp_path)
    text = run(tmp_path / "example_sample_command", "-b", HOT_SPOTS, "split", 20_000_000).stdout
    offset, start = (int(word, 16) for word in re.search(r"hot_spots\+(\w+) at (\w+)", text).groups())
    functions = {name: range(int(address, 16), int(address, 16) + int(size, 16)) for address, size, name in
                 re.findall(r"(\w+) (\w+) t (\w+)", run(need_program("nm"), "-S", HOT_SPOTS).stdout)}

    def busiest(pattern):
        address = Counter(re.findall(pattern, text)).most_common(1)[0][0]
        return [name for name, span in functions.items() if int(address, 16) - start + offset in span]

    assert busiest(r"branch (\w+) ->") == busiest(r"thread \d+ at (\w+)") == ["heavy"]
    assert busiest(r"at \w+\n  called from (\w+)") == ["outer"]
    assert text.endswith("\n0 samples were lost\n")
