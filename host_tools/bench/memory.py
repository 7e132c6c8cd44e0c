"""Whether the agent and the mining of ten million fixes fit together in a Pi Zero 2."""

from pathlib import Path
from tempfile import TemporaryDirectory

from edge_agent.dataset import Dataset
from edge_agent.observations import Observations
from edge_agent.site.importing import import_data
from host_tools.bench import fleet
from host_tools.bench.measure import time_process, trackway, used_so_far
from host_tools.bench.table import figure, heading, line
from host_tools.bench.tracks import commuter, to_records
from hw_sim.broker import HOST, free_port

_SUBJECTS, _FIXES = 100, 100_000
_LIMIT_MB = 350
_METHODS = ("stays", "places", "routes", "periods", "ranges", "stopovers", "groups")


def main() -> None:
    goal = f"Within {_LIMIT_MB} MB"
    print(
        heading("Method", "Wall", "CPU", "Rows", "Its memory", "Agent and page", goal), flush=True
    )
    page = f"{HOST}:{free_port()}"
    with TemporaryDirectory() as folder, fleet.running_gateway(Path(folder), page) as gateway:
        subjects = (Observations(commuter(number, _FIXES)) for number in range(_SUBJECTS))
        import_data(gateway.site, Dataset.of(*subjects))
        fleet.deliver(gateway, to_records(commuter(0, 10_000)), per_frame=10)
        for method in _METHODS:
            output, cost = time_process(trackway(method, gateway.site.path, "--format=csv"))
            _, agent_mb = used_so_far(gateway.agent_pid)
            times = (f"{figure(each_s)} s" for each_s in (cost.wall_s, cost.cpu_s))
            sizes = (f"{each_mb:.0f} MB" for each_mb in (cost.peak_mb, agent_mb))
            verdict = "met" if cost.peak_mb + agent_mb <= _LIMIT_MB else "**missed**"
            rows = f"{len(output.splitlines()) - 1:,}"
            print(line(method, *times, rows, *sizes, verdict), flush=True)
