import os
import subprocess
import sys

import pytest

from laso import atomic


@pytest.fixture(params=["nameless", "named"])
def old(request, tmp_path, monkeypatch):
    """A file to replace, on a system with or without drafts that have no name."""
    if request.param == "named":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    (tmp_path / "old").write_bytes(b"old")
    return tmp_path / "old"


def test_links_and_permissions_stay(old):
    old.chmod(0o640)
    (link := old.with_name("link")).symlink_to(old)
    atomic.write_atomically(link, b"new")
    assert link.is_symlink()
    assert (old.read_bytes(), old.stat().st_mode & 0o777) == (b"new", 0o640)
    assert {*old.parent.iterdir()} == {old, link}


def test_an_interrupt_leaves_the_old_file_and_no_draft(old):
    def save():
        with atomic.replacing(old) as stream:
            stream.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        save()
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_checking_changes_nothing(old):
    atomic.check_writable(old)
    atomic.check_writable(old.with_name("new"))
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a draft needs a name")
def test_a_kill_leaves_the_old_file_and_no_draft(tmp_path):
    (tmp_path / "old").write_bytes(b"old")
    script = """if True:
        import os, laso.atomic
        with laso.atomic.replacing("old") as stream:
            stream.write(bytes(100_000))
            os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
