"""The compile cache, on a copy of the package that has one more entry, a very small one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from processes import PATIENCE, unprivileged

import laso
from laso.native import cache, machine, warmup

SMALL = """
from laso.constant import ANSWER
from laso.native.entry import locked_entry
from laso.native.struct import Struct

class Box(Struct):
    value: int

@locked_entry
def fill(box: Box) -> None:
    box.value = ANSWER

def answer():
    fill(box := Box())
    return box.value
"""
ASK = "print(small.answer(), 'numba' in sys.modules)"
COMPILED, FOUND = "42 True\n", "42 False\n"
NAME = f"entry-{32 * '0'}.o"


def start(image, script=ASK, **settings):
    """A process that runs the laso in `image`, with the cache there."""
    places = {"PYTHONPATH": str(image), "LASO_CACHE": str(image / "cache")}
    script = f"import os, sys\nfrom laso import small\n{script}"
    return subprocess.Popen(
        unprivileged([sys.executable, "-B", "-c", script]),
        env=os.environ | places | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process):
    with process:
        try:
            return process.communicate(timeout=PATIENCE)[0]
        finally:
            process.kill()


def lock(image):
    for path in [image, *image.rglob("*")]:
        path.chmod(0o555)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """An image whose cache four processes filled at once, and what they said."""
    image = tmp_path_factory.mktemp("first")
    package = shutil.copytree(
        Path(laso.__file__).parent, image / "laso", ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "small.py").write_text(SMALL)
    (package / "constant.py").write_text("ANSWER = 42")
    return image, [*map(finish, [start(image, "print(small.answer())") for _ in range(4)])]


@pytest.fixture
def image(first, tmp_path):
    """That image, at another path and with other file times."""
    return shutil.copytree(first[0], tmp_path / "image", copy_function=shutil.copy)


def test_four_processes_start_cold_at_once(first):
    image, answers = first
    assert answers == ["42\n"] * 4
    assert len([*(image / "cache" / "code").iterdir()]) == 1


def test_the_cache_hits_when_moved_read_only_and_among_numbas_settings(image):
    lock(image)
    assert finish(start(image, NUMBA_NUM_THREADS="1", NUMBA_CACHE_DIR=str(image))) == FOUND


def test_a_read_only_install_runs_without_a_cache_and_says_so(image):
    shutil.rmtree(image / "cache")
    lock(image)
    notice, answer = finish(start(image, NUMBA_DISABLE_JIT="1")).splitlines(keepends=True)
    assert ("set LASO_CACHE" in notice, answer) == (True, COMPILED)
    assert not (image / "cache").exists()


def test_an_upgrade_of_any_imported_source_is_noticed(image):
    (image / "laso" / "constant.py").write_text("ANSWER = 7")
    assert finish(start(image)) == "7 True\n"


def test_an_upgrade_under_a_running_process_mixes_no_versions(image):
    shutil.rmtree(image / "cache")
    upgrade = f"open({str(image / 'laso' / 'constant.py')!r}, 'w').write('ANSWER = 7')"
    assert finish(start(image, f"{upgrade}\n{ASK}")) == COMPILED
    assert not (image / "cache").exists()


def test_a_portable_cache_serves_every_processor(image):
    prelude = "from laso.native import machine, warmup\n"
    only_small = "warmup.specialisations = lambda: [small.fill.specialisation((small.Box,))]\n"
    assert finish(start(image, f"{prelude}{only_small}warmup.warm_up(portable=True)")) == ""
    for level in machine.LEVELS[: machine.LEVELS.index(machine.own_level()) + 1]:
        pretence = f"machine.own_level = lambda: {level!r}\n"
        assert finish(start(image, prelude + pretence + ASK)) == FOUND


def test_warmup_needs_no_extra(image):
    count = "from laso.native import warmup\nprint(len(warmup.specialisations()))"
    extras = ["distributed", "matplotlib", "pooch", "sklearn", "snowballstemmer"]
    found = finish(start(image, f"sys.modules |= dict.fromkeys({extras})\n{count}"))
    assert found == f"{len(warmup.specialisations()) + 1}\n"  # with the small one


def test_a_fork_while_another_thread_compiles(image):
    shutil.rmtree(image / "cache")
    script = """if True:
        import threading, time, warnings
        warnings.simplefilter("ignore")
        threading.Thread(target=small.answer).start()
        while "numba" not in sys.modules:
            time.sleep(0.001)
        if not os.fork():
            os._exit(small.answer())
        print(os.waitstatus_to_exitcode(os.wait()[1]))"""
    # A module that is imported while the fork waits may complain that it saw only half of it.
    assert finish(start(image, script)).splitlines()[-1] == "42"


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("LASO_CACHE", str(tmp_path))
    cache.write(NAME, b"code")
    assert cache.read(NAME) == b"code"
    return tmp_path / "code" / NAME


def test_a_damaged_or_renamed_file_is_ignored(file):
    shutil.copy(file, file.with_name("other.o"))
    assert cache.read("other.o") is None
    for content in file.read_bytes()[:-1], b"":
        file.write_bytes(content)
        assert cache.read(NAME) is None


def test_a_file_that_others_can_write_is_ignored_and_replaced(file):
    file.chmod(0o666)
    assert cache.read(NAME) is None
    cache.write(NAME, b"new")
    assert cache.read(NAME) == b"new"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_file_is_ignored(file):
    os.chown(file, 54321, -1)
    assert cache.read(NAME) is None


def test_writing_follows_no_link(file, tmp_path):
    (tmp_path / "precious").write_text("kept")
    file.unlink()
    file.symlink_to(tmp_path / "precious")
    cache.write(NAME, b"new")
    assert ((tmp_path / "precious").read_text(), cache.read(NAME)) == ("kept", b"new")


def test_past_its_limit_the_cache_drops_its_own_files_that_were_longest_unused(file, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 2 * file.stat().st_size)
    for name, used in (f"old{NAME}", 1000), (NAME, 2000), ("notes.txt", 0):
        file.with_name(name).write_bytes(file.read_bytes())
        os.utime(file.with_name(name), (used, 0))
    cache.write(f"new{NAME}", b"code")
    assert {path.name for path in file.parent.iterdir()} == {NAME, f"new{NAME}", "notes.txt"}
