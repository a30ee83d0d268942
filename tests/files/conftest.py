import pytest
import toy

import laso
from laso.formats import pairs, read

X, TAGS, Y = toy.tagged(60)


@pytest.fixture(scope="session")
def tagger():
    return laso.Tagger(epochs=2).fit(X, Y)


@pytest.fixture
def folder(tagger, tmp_path, monkeypatch):
    """The working folder, with the model `m`. Even a small file is read in many pieces."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(read, "_PIECE", 300)
    monkeypatch.setattr(pairs, "_PIECE", 20)
    tagger.save("m")
    return tmp_path


@pytest.fixture
def run(folder, capsys):
    """The exit status, the output and the errors of a command line."""
    from laso.cli import main

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, *capsys.readouterr()

    return run
