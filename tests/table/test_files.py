import os

import pytest

from lawfit import InputError
from lawfit.files import check_writable, write_atomically


def test_an_interrupted_write_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "model.json"
    write_atomically(path, "old °")

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(path, b"new")
    assert path.read_text(encoding="utf-8") == "old °"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_links_and_modes_are_respected(tmp_path):
    path, link = tmp_path / "data.csv", tmp_path / "link.csv"
    path.touch(0o600)
    link.symlink_to(path)
    with pytest.raises(InputError, match="overwrite an input"):
        check_writable(link, inputs=["-", {"x": [1]}, path])
    write_atomically(link, "new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_bad_paths(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        check_writable(tmp_path)
    with pytest.raises(InputError, match="no folder"):
        write_atomically(tmp_path / "gone" / "model.json", "")
