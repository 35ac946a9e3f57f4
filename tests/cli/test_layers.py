"""The check of the layers, on small trees."""
import pytest

from support import ROOT, run

TABLE = """# lowest first
src/base
src/left src/right

src/top  # a comment
src/apart only src/base
cli
"""


def check(root, includes):
    """What the checker says of a tree with one file.h in each folder, which holds these lines."""
    for name, text in {"scripts/layers.txt": TABLE, "src/base/file.h": "", "src/left/file.h": "",
                       **{f"{folder}/file.h": line for folder, line in includes.items()}}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    result = run(ROOT / "scripts/layers.py", root, status=None)
    assert (result.returncode, result.stderr) == (bool(result.stdout), "")
    return result.stdout.splitlines()


def test_includes_that_point_up_the_table_pass(tmp_path):
    assert not check(tmp_path, {"src/top": '#include <stdio.h>\n#include "left/file.h"\n#include "file.h"',
                                "src/apart": '#include "base/file.h"', "cli": '#include "top/file.h"'})


@pytest.mark.parametrize("folder, line", [
    ("src/base", '#include "left/file.h"'),
    ("src/right", '#include "left/file.h"'),
    ("src/apart", '#include "left/file.h"'),
    ("src/base", '#include "../left/file.h"'),
    ("src/base", " # include <left/file.h>"),
])
def test_others_are_named(tmp_path, folder, line):
    assert check(tmp_path, {folder: f"\n{line}"}) == [f"{folder}/file.h:2: {folder} may not use src/left"]


@pytest.mark.parametrize("folder", ["src/new", "src/left/inner", "cli/new"])
def test_a_folder_must_be_in_the_table(tmp_path, folder):
    assert check(tmp_path, {folder: ""}) == [f"{folder}: this folder is not in scripts/layers.txt"]


def test_a_circle_by_way_of_others_is_spelled_out(tmp_path):
    *_, last = check(tmp_path, {"src/top": '#include "left/file.h"', "src/left": '#include "base/file.h"',
                                "src/base": '#include "top/file.h"'})
    folders = last.removeprefix("a circle of includes: ").split(" -> ")
    assert set(zip(folders, folders[1:])) == {
        ("src/top", "src/left"), ("src/left", "src/base"), ("src/base", "src/top")}
