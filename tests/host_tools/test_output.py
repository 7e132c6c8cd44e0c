import io
import sys

import pytest

from edge_agent.progress import steps
from host_tools import progress
from tests.edge_agent.formats.reading import saved
from tests.rig import wait_for

READS = "tag,station,time\n鹿,\x1b[2Jgate,2026-03-14T09:00Z\nbike,B,2026-03-14T09:00Z\n"


def test_rows_go_to_stdout_in_columns_and_notes_to_stderr(run, tmp_path):
    result = run("observations", saved(tmp_path, READS))
    assert result.stdout.splitlines() == [
        "subject  station   enter                 leave                 reads",
        "bike     B         2026-03-14T09:00:00Z  2026-03-14T09:00:00Z      1",
        "鹿       ?[2Jgate  2026-03-14T09:00:00Z  2026-03-14T09:00:00Z      1",
    ]
    assert result.stderr == "Read 2 rows from 1 file: 2 used.\n"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--format", "parquet"], "add -o FILE"),
        (["-o", "data.csv"], "would overwrite the input"),
        (["-o", ".", "--format", "csv"], "is a folder"),
        (["--format", "gpx"], "holds tracks"),
    ],
)
def test_a_wrong_destination_is_refused(run, tmp_path, monkeypatch, options, said):
    monkeypatch.chdir(tmp_path)
    path = saved(tmp_path, READS)
    result = run("observations", path, *options, exit_code=2)
    assert said in result.stderr
    assert (result.stdout, path.read_text()) == ("", READS)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_long_work_shows_progress_and_clears_it(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(progress, "_PATIENCE_S", 0.01)
    with progress.showing_progress():
        for number in steps("Reading file", [1, 2], 2):
            wait_for(lambda n=number: f"Reading file {n} of 2" in sys.stderr.getvalue())
    assert sys.stderr.getvalue().endswith(" \r")
