"""Default training for an open field, beside its baselines, on each site's test years.

`python -m benchmarks.fields [WEATHER_FILE...]`. By default, Wageningen and two reference files.
"""

import sys
import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks.measuring import print_table, run
from tests.support import SHARED


def row(weather):
    with tempfile.TemporaryDirectory() as home:
        site = ["--weather", weather] if weather else []
        seconds = run(["train", "--scenario", "field", *site], cwd=home).seconds
        result = run(["evaluate", "field", "--json"], cwd=home).result
    by_year = {**result["baselines"], "policy": result["deterministic"]["profit_by_year"]}
    means = {name: fmean(profits.values()) for name, profits in by_year.items()}
    return [
        weather.stem if weather else "Wageningen",
        *(f"{means[name]:,.1f} ({min(by_year[name].values()):,.0f})" for name in COLUMNS),
        f"{means['policy'] / means['hindsight']:.1%}",
        f"{seconds:.0f} s",
    ]


COLUMNS = ("no inputs", "tuned rule", "policy", "hindsight")

if __name__ == "__main__":
    files = [Path(name).resolve() for name in sys.argv[1:]]
    headings = ["Mean (worst year), $/ha", *map(str.capitalize, COLUMNS), "Share", "Training"]
    print_table(headings, map(row, files or [None, *sorted(SHARED.glob("weather/power_*.csv"))]))
