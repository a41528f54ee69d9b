import os

import pytest

from siftwell.errors import InputError
from siftwell.index.files import list_folder


def listed(root, include=(), exclude=()):
    return sorted(list_folder(root, {".md"}, include, exclude).stamps)


def test_hidden_files_are_left_out_and_other_types_counted(tmp_path, write):
    write(dict.fromkeys(["A.MD", ".b.md", ".cache/c.md", "~$d.md", "e.png", "sub/f.PNG", "Makefile"], "x"))
    listing = list_folder(tmp_path, {".md"}, (), ())
    assert list(listing.stamps) == ["A.MD"]
    assert listing.skipped == {".png": 2, "": 1}


def test_nested_ignore_files_work_as_in_git(tmp_path, write):
    write(dict.fromkeys(["top.md", "a.draft.md", "build/x.md", "sub/top.md", "sub/b.draft.md", "sub/own.md"], "x"))
    write({".gitignore": "\ufeff/top.md\r\n*.draft.md\r\nbuild/\r\n!\r\n", "sub/.gitignore": "!b.draft.md\n/own.md\n"})
    assert listed(tmp_path) == ["sub/b.draft.md", "sub/top.md"]


def test_the_repository_above_counts_unless_it_ignores_the_named_folder(tmp_path, write):
    write(dict.fromkeys(["docs/a.md", "docs/secret.md", "docs/mine.md", "build/html/b.md"], "x"))
    write({".gitignore": "docs/secret.md\nbuild/\n", ".git/info/exclude": "mine.md\n"})
    assert listed(tmp_path / "docs") == ["a.md"]
    assert listed(tmp_path / "build" / "html") == ["b.md"]


@pytest.mark.parametrize(
    ("include", "exclude", "expected"),
    [
        (["api/"], [], ["api/Old.md", "api/v2/b.md"]),
        (["./api/*.md"], [], ["api/Old.md"]),
        (["*.md"], ["old*", "v2"], ["a.md"]),
        ([], ["api/**"], ["a.md"]),
    ],
)
def test_globs(tmp_path, write, include, exclude, expected):
    write(dict.fromkeys(["a.md", "api/Old.md", "api/v2/b.md"], "x"))
    assert listed(tmp_path, include, exclude) == expected


def test_a_bad_glob_is_named(tmp_path):
    with pytest.raises(InputError, match="not a glob"):
        listed(tmp_path, ["!"])


def test_links_are_followed_once_and_odd_files_are_named(tmp_path, write):
    write({"notes/z/a.md": "x", "elsewhere/b.md": "x"})
    notes = tmp_path / "notes"
    for name, target in {
        "z/loop": notes,
        "alias": "z",
        "out": "../elsewhere",
        "dead.md": "no",
        "me.md": "me.md",
    }.items():
        (notes / name).symlink_to(target)
    os.mkfifo(notes / "pipe.md")
    listing = list_folder(notes, {".md"}, (), ())
    assert sorted(listing.stamps) == ["out/b.md", "z/a.md"]
    assert sorted(listing.unreadable) == ["dead.md", "me.md", "pipe.md"]


def test_the_copies_beside_a_built_sphinx_site_are_left_out_unless_asked_for(tmp_path, write):
    write(dict.fromkeys(["site/searchindex.js", "site/_sources/a.md", "_sources/b.md"], "x"))
    assert listed(tmp_path) == ["_sources/b.md"]
    assert listed(tmp_path, ["site/_sources/"]) == ["site/_sources/a.md"]
