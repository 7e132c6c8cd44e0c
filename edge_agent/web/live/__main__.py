"""A site's page as the agent's child."""

import logging
import os
import signal
import sys
from pathlib import Path

from edge_agent.children import end_with_parent
from edge_agent.errors import TrackwayError
from edge_agent.site.settings import read_settings
from edge_agent.web.live.access import PASSWORD_FILE, Access
from edge_agent.web.live.server import serve


def main(site: Path) -> None:
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the agent
    end_with_parent()
    if sys.platform != "win32":
        os.nice(5)
    try:
        settings = read_settings(site)
        if settings.page:
            access = Access.of(settings.page, settings.page_hosts, site / PASSWORD_FILE)
            tiles, landmarks = (
                each and site / each for each in (settings.tiles, settings.landmarks)
            )
            serve(site, access, tiles, landmarks)
    except (TrackwayError, OSError) as error:
        sys.exit(f"The agent gathers on without its page. {error}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
