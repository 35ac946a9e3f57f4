from support import tally


def test_unknown_command_suggests_the_nearest():
    assert "did you mean 'stat'?" in tally("stta", status=2).stderr


def test_version():
    assert tally("--version").stdout.startswith("tally version ")
