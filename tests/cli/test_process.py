"""The command as a process: what it imports, and how it meets signals, pipes and bad outputs."""

import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys

import pytest
import toy
from processes import LASO, PATIENCE, imported, unprivileged

from laso.cli import main
from laso.tasks import TASKS

TRAIN = "train train.txt --epochs 2 -o"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    (folder / "train.txt").write_text(toy.as_columns(*toy.tagged(60)))
    for line in f"{TRAIN} m", "predict m train.txt -o labelled.txt":
        subprocess.run([*LASO, *line.split()], cwd=folder, check=True)
    return folder


@pytest.fixture(autouse=True)
def folder(original, tmp_path, monkeypatch):
    """The working folder, with `train.txt`, the model `m` and its output `labelled.txt`."""
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "work"))
    return tmp_path / "work"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def shell(line, **how):
    command = unprivileged(["bash", "-c", f"{shlex.join(LASO)} {line}"])
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **how)


def refusal(line, capsys, status=1):
    with pytest.raises(SystemExit) as stop:
        main(shlex.split(line))
    [message] = capsys.readouterr().err.splitlines()
    assert stop.value.code == status
    return message


@pytest.mark.parametrize("line", ["--help", "score labelled.txt", "inspect m"])
def test_some_commands_never_compile(line, tmp_path, monkeypatch):
    monkeypatch.setenv("LASO_CACHE", str(tmp_path / "cold"))
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = shell(line)
    assert done.returncode == 0
    assert {"click", "numba"} & imported(done.stderr) == {"click"}


def test_predict_loads_only_its_own_task_and_no_compiler():
    script = "import sys, laso.cli\ntry: laso.cli.main()\nfinally: print(*sys.modules)"
    line = "predict m train.txt -o out"
    modules = subprocess.check_output([sys.executable, "-c", script, *line.split()], text=True)
    tasks = {f"laso.tasks.{module}" for module, *_ in TASKS.values()}
    heavy = {"numba", "distributed", "matplotlib", "laso.custom"}
    assert (tasks | heavy) & {*modules.split()} == {"laso.tasks.tagging"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian", "'trian'; see laso --help"),
        ("train train.txt", "--output"),
        ("predict m --bem 3", "--beam"),
        ("predict m --beam wide", "see laso predict --help"),
        ("inspect m --top -1", "--top"),
    ],
)
def test_a_usage_error_is_one_line(line, message, capsys):
    assert message in refusal(line, capsys, status=2)


@pytest.mark.parametrize(
    ("words", "offered"),
    [("pre", "plain,predict"), ("train --task ch", "plain,chunk"), ("eval m t", "file,t")],
)
def test_completion(words, offered, monkeypatch):
    monkeypatch.setenv("_LASO_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"laso {words}")
    monkeypatch.setenv("COMP_CWORD", str(len(words.split())))
    assert shell("").stdout.split() == [offered]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        (".", "this is a folder"),
        ("absent/", "this is a folder"),
        ("absent/m", "its folder does not exist"),
        ("m/m", "Not a directory"),
        ("m" * 300, "too long"),
        ("symbolic", "would replace an input"),
        ("hard", "would replace an input"),
        ("../work/junk", "would replace an input"),
    ],
)
def test_a_bad_output_is_found_before_the_input_is_read(path, message, folder, capsys):
    (folder / "junk").write_bytes(b"\xff\x00")
    (folder / "symbolic").symlink_to("junk")
    (folder / "hard").hardlink_to("junk")
    assert message in refusal(f"train junk -o {path}", capsys)


@pytest.mark.parametrize(("locked", "message"), [(".", "Permission denied"), ("m", "read-only")])
def test_an_unwritable_output_is_found_before_training(locked, message, folder):
    (folder / locked).chmod(0o555)
    before, done = contents(folder), shell(f"{TRAIN} m --seed 1")
    [line] = done.stderr.splitlines()
    assert line.startswith("laso: m: ")
    assert (message in line, done.returncode, contents(folder)) == (True, 1, before)


@pytest.mark.parametrize(
    "line",
    [
        "predict m train.txt >> train.txt",
        "predict m < train.txt >> train.txt",
        "predict m -o train.txt < train.txt",
        "inspect m >> m",
    ],
)
def test_the_shell_cannot_tie_an_output_to_an_input(line, folder):
    before, done = contents(folder), shell(line)
    assert "would replace an input" in done.stderr
    assert (done.returncode, contents(folder)) == (1, before)


def test_output_to_a_file_that_the_shell_opened_is_added_to_it(folder):
    once = (folder / "labelled.txt").read_text()
    shell("predict m train.txt -o /dev/stdout >> labelled.txt")
    assert (folder / "labelled.txt").read_text() == 2 * once


@pytest.mark.parametrize("line", [f"{TRAIN} m --seed 1", "predict m train.txt -o labelled.txt"])
def test_a_disk_that_fills_leaves_the_old_file(line, folder):
    before = contents(folder)
    done = shell(line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)))
    assert done.stderr.splitlines()[-1].endswith(": File too large")
    assert (done.returncode, contents(folder)) == (1, before)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no /dev/full")
def test_a_full_standard_output_is_an_error():
    done = shell("inspect m > /dev/full")
    assert (done.returncode, done.stderr) == (1, "laso: No space left on device\n")


@pytest.mark.parametrize("line", ["predict m train.txt", "inspect m", "--help"])
def test_a_closed_pipe_ends_a_command_quietly(line):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*LASO, *line.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_training_needs_no_standard_streams(folder):
    assert shell(f"{TRAIN} new <&- >&- 2>&-").returncode == 0
    assert (folder / "new").read_bytes() == (folder / "m").read_bytes()


DEAF_COMPILER = """
import signal, sys, threading, types, laso.cli
def compile_objects(*_):
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    print("compiling", flush=True)
    threading.Event().wait()
sys.modules["laso.native.compiler"] = types.SimpleNamespace(compile_objects=compile_objects)
laso.cli.main()
"""


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.parametrize("line", [f"{TRAIN} m", "predict m train.txt -o labelled.txt"])
def test_a_signal_does_not_wait_for_the_compiler(line, number, status, folder, monkeypatch):
    monkeypatch.setenv("LASO_CACHE", str(folder.parent / "cold"))
    before, command = contents(folder), [sys.executable, "-c", DEAF_COMPILER, *line.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"compiling\n"
            process.send_signal(number)
            assert b"Traceback" not in process.communicate(timeout=PATIENCE)[1]
        finally:
            process.kill()
    assert (process.returncode, contents(folder)) == (status, before)
