"""pyarrow's CSV reader, with its threads: bare, or told the dates' spelling and then sorting."""

import sys

import pyarrow.csv

from host_tools.bench.stopwatch import timed


def read_sorted(path: str) -> pyarrow.Table:
    spellings = [pyarrow.csv.ISO8601, "%d.%m.%Y %H:%M:%S"]
    options = pyarrow.csv.ConvertOptions(timestamp_parsers=spellings)
    table = pyarrow.csv.read_csv(path, convert_options=options)
    return table.sort_by([(table.column_names[0], "ascending"), ("time", "ascending")])


if __name__ == "__main__":
    read = {"bare": pyarrow.csv.read_csv, "sorted": read_sorted}[sys.argv[1]]
    print(len(timed(lambda: read(sys.argv[2]))))
