import functools
import hashlib
import http.server
import json
import re
import shutil
import sys
import threading
import zipfile
from xml.etree import ElementTree

import pytest

from laso.errors import DataError
from laso.experiments import data, report, slides


@pytest.fixture
def server(tmp_path, sample, monkeypatch):
    """A loopback server whose archives hold the bundled sample. It lists the paths asked for."""
    served, asked = tmp_path / "served", []
    served.mkdir()
    for member in data.MEMBERS.values():
        archive, name = member.split("/")
        content = (sample / name).read_bytes() if archive == "conll2000" else b"the\nC\xf4te\n"
        with zipfile.ZipFile(served / f"{archive}.zip", "a") as zipped:
            zipped.writestr(member, content)

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

        def log_error(self, *_):
            pass

    listener = http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=served)
    )
    threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
    sums = {path.stem: hashlib.sha256(path.read_bytes()).hexdigest() for path in served.iterdir()}
    monkeypatch.setattr(data, "ADDRESS", f"http://127.0.0.1:{listener.server_port}/")
    monkeypatch.setattr(data, "CHECKSUMS", sums)
    monkeypatch.setattr(data, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.delenv("LASO_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield asked
    listener.shutdown()
    listener.server_close()


def test_each_archive_is_downloaded_once(server, sample):
    first = data.get_data()
    assert data.get_data() == first
    assert sorted(server) == sorted(f"/{name}.zip" for name in data.CHECKSUMS)
    assert first.train.read_bytes() == (sample / "train.txt").read_bytes()
    assert [entries.count("the") for entries in first.lists] == [2, 3, 1]


def test_what_laso_data_has_is_not_downloaded(server, sample, tmp_path, monkeypatch):
    shutil.copytree(sample, tmp_path / "mine" / "conll2000")
    monkeypatch.setenv("LASO_DATA", str(tmp_path / "mine"))
    assert data.get_data().test == tmp_path / "mine" / "conll2000" / "test.txt"
    assert "/conll2000.zip" not in server


def test_a_changed_or_missing_archive_is_refused_and_leaves_nothing(server, tmp_path):
    archive = tmp_path / "served" / "conll2000.zip"
    archive.write_bytes(archive.read_bytes() + b" ")
    with pytest.raises(DataError, match=r"conll2000\.zip: the download does not match"):
        data.locate("conll2000/train.txt")
    archive.unlink()
    with pytest.raises(DataError, match=r"the download failed .* LASO_DATA"):
        data.locate("conll2000/train.txt")
    assert not [*(tmp_path / "cache").iterdir()]


def test_the_report_holds_the_figures_and_needs_no_other_file(
    server, command, tmp_path, monkeypatch
):
    monkeypatch.setattr(slides, "QUICK", slides.Scale(25, 10, 2))
    page, chart = tmp_path / "report.html", tmp_path / "chart.svg"
    assert command("reproduce", "--quick", "-o", page, "--chart", chart) == ""
    html, figures = page.read_text(), json.loads((tmp_path / "report.json").read_text())
    runs = {(run["update"], run["beam"]): run for run in figures["chunking"]}
    assert {(update, beam) for update in slides.UPDATES for beam in (1, 5, 25, None)} == {*runs}
    for beam in slides.CHART_BEAMS:
        run, n = runs["alma", beam], figures["beams"].index(beam)
        assert figures["tables"]["chunking"][n][n] == run["chunk_f1"]
        assert run["curve"][-1]["chunk_f1"] == pytest.approx(run["chunk_f1"])
    for run in figures["chunking"] + figures["joint"] + figures["joint_few"]:
        assert f"<td>{run['chunk_f1']:.2f}</td>" in html
    assert all(f">{x:.1f}</td>" in html for t in figures["tables"].values() for r in t for x in r)
    assert "only part of the data" in html
    assert not re.search(r'<script|<link|src=|href="[^#]|url\([^#]', html)
    assert "exact" in "".join(ElementTree.parse(chart).getroot().itertext())


def test_the_traits_of_the_slides_table():
    assert report.traits(slides.PUBLISHED) == pytest.approx((0.2, 3.0, 6.0))


def test_a_missing_extra_is_named(server, command, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "needs matplotlib: install the extra laso[plot]" in command("reproduce")


def test_outputs_are_checked_before_any_download(server, command, tmp_path):
    assert "different names" in command("reproduce", "-o", tmp_path / "report.json")
    assert "does not exist" in command("reproduce", "--chart", tmp_path / "no" / "chart.svg")
    assert not server
