"""Mine the tracks of tagged bikes and collared animals. This is the one import to rely on.

    import trackway

    data = trackway.read("collars.csv")
    for stay in trackway.stays(data, radius="200m", min_duration="20min"):
        print(stay["subject"], stay["start"], stay["lat"], stay["lon"])

Each function takes the options of the command of the same name, as keywords.
"""

from edge_agent.dataset import Dataset
from edge_agent.errors import TrackwayError
from edge_agent.table import Table
from trackway._functions import MiningFunction, mining_function, read, write

# Each is made when it is first used, so that a program imports only the methods that it calls.
inspect: MiningFunction
observations: MiningFunction
stays: MiningFunction
places: MiningFunction
periods: MiningFunction
graph: MiningFunction
routes: MiningFunction
next_station: MiningFunction
ranges: MiningFunction
stopovers: MiningFunction
groups: MiningFunction
associations: MiningFunction

__all__ = [
    "Dataset",
    "Table",
    "TrackwayError",
    "associations",
    "graph",
    "groups",
    "inspect",
    "next_station",
    "observations",
    "periods",
    "places",
    "ranges",
    "read",
    "routes",
    "stays",
    "stopovers",
    "write",
]


def __getattr__(name: str) -> MiningFunction:
    if name not in __all__:
        raise AttributeError(f"module 'trackway' has no attribute {name!r}")
    function = globals()[name] = mining_function("next" if name == "next_station" else name)
    return function


def __dir__() -> list[str]:
    return __all__
