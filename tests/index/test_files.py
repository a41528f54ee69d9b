import os

import pytest

from siftwell.errors import InputError
from siftwell.index.files import list_folder


def listed(root, include=(), exclude=()):
    return sorted(list_folder(root, include, exclude).stamps)


def test_each_file_that_is_left_out_has_its_reason(tmp_path, write):
    read = ["A.MD", "Makefile", "README", "app.log.2.gz", "docs/secrets.md", "secrets.py", "tokenizer.json"]
    reasons = {
        "hidden": [".b.md", ".cache/", "~$d.docx"],
        "image": ["sub/f.PNG"],
        "type": ["film.mkv", "all.tar.gz"],
        "secrets": ["id_rsa", "prod.env", "db/credentials.json", "Chrome Passwords.csv", "secrets.prod.yaml", "a.pem"],
        "lock file": ["package-lock.json", "Cargo.lock", "go.sum"],
        "minified": ["app.min.js"],
        "installed": ["node_modules/"],
    }
    left_out = {path: word for word, paths in reasons.items() for path in paths}
    write({path + "x.md" * path.endswith("/"): "x" for path in [*read, *left_out]})
    listing = list_folder(tmp_path)
    assert sorted(listing.stamps) == read
    assert listing.skipped.keys() == left_out.keys()
    assert [path for path, word in left_out.items() if word not in listing.skipped[path]] == []


@pytest.mark.parametrize(
    ("include", "expected"),
    [
        (["*.json", "*.js"], ["a.json"]),
        (["*"], ["a.json", "scan.png"]),
        (["*.min.js", "credentials.json", "*.dat"], ["a.min.js", "b.dat", "credentials.json"]),
    ],
)
def test_only_a_glob_that_names_its_kind_brings_in_an_unwanted_file(tmp_path, write, include, expected):
    write(dict.fromkeys(["a.json", "credentials.json", "a.min.js", "scan.png", "b.dat"], "x"))
    assert listed(tmp_path, include) == expected


def test_the_scripts_of_web_pages_are_left_out_and_those_of_a_program_are_not(tmp_path, write):
    write(dict.fromkeys(["app/a.html", "app/main.js", "app/a_files/b.js", "site/theme.js"], "x"))
    write({f"site/{number}.html": "x" for number in range(20)})
    assert listed(tmp_path / "app") == ["a.html", "main.js"]
    assert list(list_folder(tmp_path / "site").skipped) == ["theme.js"]


def test_nested_ignore_files_work_as_in_git(tmp_path, write):
    write(dict.fromkeys(["top.md", "a.draft.md", "build/x.md", "sub/top.md", "sub/b.draft.md", "sub/own.md"], "x"))
    write({".gitignore": "\ufeff/top.md\r\n*.draft.md\r\nbuild/\r\n!\r\n", "sub/.gitignore": "!b.draft.md\n/own.md\n"})
    assert listed(tmp_path) == ["sub/b.draft.md", "sub/top.md"]


@pytest.mark.parametrize("pattern", ["*", "[ab]*.md", "a?.md  ", "\\a1.md", "**/a1.*", "/a[0-9].md", "*1*"])
def test_any_kind_of_pattern_ignores(tmp_path, write, pattern):
    write({"a1.md": "x", ".gitignore": f"# A remark\nother\n{pattern}\n"})
    assert listed(tmp_path) == []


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


def test_links_are_followed_once_and_only_to_what_would_be_read(tmp_path, write):
    private = ["notes/.own/a.md", "notes/ignored.md", "notes/drafts/a.md", "notes/id_rsa", "disk/.ssh/a.txt"]
    write(dict.fromkeys(["notes/z/a.md", "disk/docs/b.md", "disk/passwords.txt", "other/c.md", *private], "x"))
    write({"notes/.gitignore": "/ignored.md"})
    notes = tmp_path / "notes"
    inside = {f"to{number}.md": tmp_path / path for number, path in enumerate(private)} | {"own": ".own"}
    outside = {"words.txt": "../disk/passwords.txt", "ssh": "../disk/.ssh", "other": "../other", "up": ".."}
    usual = {"z/loop": notes, "alias": "z", "b.md": "z/a.md", "out": "../disk/docs", "dead.md": "no", "me.md": "me.md"}
    for name, target in (inside | outside | usual | {"../disk/docs/on.md": "../../other/c.md"}).items():
        (notes / name).symlink_to(target)
    os.mkfifo(notes / "pipe.md")
    assert listed(notes, exclude=["drafts/"]) == ["b.md", "z/a.md"]
    listing = list_folder(notes, exclude=["drafts/"], link_targets=[tmp_path / "disk"])
    assert sorted(listing.stamps) == ["b.md", "out/b.md", "z/a.md"]
    assert sorted(listing.unreadable) == ["dead.md", "me.md", "pipe.md"]
    links = {path.rstrip("/") for path, reason in listing.skipped.items() if "link" in reason}
    assert links == {*inside, *outside, "out/on.md"}


def test_the_copies_beside_a_built_sphinx_site_are_left_out_unless_asked_for(tmp_path, write):
    write(dict.fromkeys(["site/searchindex.js", "site/_sources/a.md", "_sources/b.md"], "x"))
    assert listed(tmp_path) == ["_sources/b.md"]
    assert listed(tmp_path, ["site/_sources/"]) == ["site/_sources/a.md"]
