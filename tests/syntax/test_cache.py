"""The cache gives what was stored, and whatever is wrong with it costs only time."""

import pytest

from pyopt.syntax.cache import cached


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "pyopt" / "words"


def test_a_value_is_made_once_for_each_key(folder):
    assert [cached("words", key, lambda n=n: n, 8) for n, key in enumerate("aba")] == [0, 1, 0]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-1], lambda data: data.replace(b"old", b"odd")]
)
def test_a_damaged_file_is_made_again(folder, damage):
    cached("words", "key", lambda: "old", 8)
    [file] = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert cached("words", "key", lambda: "new", 8) == "new"


def test_a_folder_that_cannot_be_made_does_no_harm(folder):
    folder.parent.write_text("a file is in the way")
    assert cached("words", "key", lambda: "made", 8) == "made"


def test_it_does_not_grow_for_ever(folder):
    for number in range(30):
        cached("words", str(number), str, 8)
    assert 0 < len(list(folder.iterdir())) <= 8
