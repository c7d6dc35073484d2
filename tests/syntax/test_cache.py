"""The cache gives what was stored, and whatever is wrong with it costs only time."""

import re
import sys

import pytest

from pyopt.syntax.cache import cached
from pyopt.syntax.regexes import compile_regex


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


@pytest.mark.parametrize("pattern", [r"(%\w++) = (?>\d+|x)(?m:$)", r"(?:(a)|(b))\s*\Z", r"\w"])
def test_a_cached_regex_matches_as_a_fresh_one(folder, pattern):
    texts = ["%a = 12\n%b", "%a = 12 ", "b  ", "a", "é"]
    for _ in "stored", "loaded":
        regex, fresh = compile_regex.__wrapped__(pattern), re.compile(pattern, re.ASCII)
        assert [repr(regex.match(text)) for text in texts] == [repr(fresh.match(text)) for text in texts]
        assert regex.groups == fresh.groups
    assert len(list((folder.parent / "regexes").iterdir())) == 1


def test_a_regex_is_compiled_as_usual_if_the_private_functions_are_gone(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "_sre", object())
    assert compile_regex.__wrapped__(r"(\d+)x").match("12x")[1] == "12"
