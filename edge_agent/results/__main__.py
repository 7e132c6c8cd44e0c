"""`python -m edge_agent.results SITE`: one round of mining for the agent, at the least priority."""

import logging
import os
import sqlite3
import sys
from contextlib import suppress
from pathlib import Path

from edge_agent.children import end_with_parent


def _yield_to_the_agent() -> None:
    if sys.platform != "win32":
        os.nice(19)
    with suppress(OSError):  # short of memory, Linux is to end this process and not the agent
        Path("/proc/self/oom_score_adj").write_text("1000")


def main(path: Path) -> None:
    _yield_to_the_agent()
    end_with_parent()
    logging.basicConfig(format="%(message)s")

    from edge_agent.errors import TrackwayError
    from edge_agent.results.rounds import mine_round
    from edge_agent.site import Site

    try:
        with Site(path) as site:
            mine_round(site)
    except (TrackwayError, sqlite3.Error, OSError) as error:
        sys.exit(f"Mining stopped: {error}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
