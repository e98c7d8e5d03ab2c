"""Default training on pcse-v0, from scratch, on five seeds that no setting was tuned on.

`python -m benchmarks.seeds [ALGORITHM...]` prints the table, and redraws the picture in docs/.
"""

import json
import sys
import tempfile
from statistics import median

import numpy as np
from matplotlib.figure import Figure

from benchmarks.measuring import WEATHER_FLAG, print_table, run
from tests.support import ROOT

SEEDS = (101, 102, 103, 104, 105)
STUDY_BEST = {"sac": 2802, "td3": 1406, "ddpg": 0}
RESULTS = ROOT / "build/seeds"


def train(algorithm, seed):
    with tempfile.TemporaryDirectory() as home:
        options = ["--scenario", "pcse-v0", *WEATHER_FLAG, "--algo", algorithm, "--seed", seed]
        trained = run(["train", *options, "--json"], cwd=home)
        profit = run(["evaluate", "pcse-v0", "--json"], cwd=home).result["mean_profit"]
    costs = {"seconds": trained.seconds, "megabytes": trained.megabytes}
    return {"profit": profit, "curve": trained.result["curve"], **costs}


def row(algorithm):
    runs = [train(algorithm, seed) for seed in SEEDS]
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / f"{algorithm}.json").write_text(json.dumps(runs))
    profits = [one["profit"] for one in runs]
    return [
        algorithm.upper(),
        *(f"{figure(profits):,.1f}" for figure in (median, min, max)),
        f"{STUDY_BEST[algorithm]:,}",
        f"{median(one['seconds'] for one in runs):.0f} s",
        f"{max(one['megabytes'] for one in runs):.0f} MB",
    ]


def draw():
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    panels = figure.subplots(1, len(STUDY_BEST), sharey=True)
    for panel, algorithm in zip(panels, STUDY_BEST, strict=True):
        for one in json.loads((RESULTS / f"{algorithm}.json").read_text()):
            steps, scores = np.transpose(one["curve"])
            panel.plot(steps / 1e6, scores, linewidth=0.8)
        for level, label in ((2802, "the study's best episode"), (2250, "the study's mean")):
            panel.axhline(level, color="0.3", linestyle="--", linewidth=0.8)
            panel.annotate(
                label, (0.98, level - 45), xycoords=panel.get_yaxis_transform(), ha="right"
            )
        panel.set(title=algorithm.upper(), xlabel="million simulated days", ylim=(2100, 2980))
    panels[0].set_ylabel("profit on pcse-v0, $/ha")
    figure.savefig(ROOT / "docs/learning-curves.png", dpi=110)


if __name__ == "__main__":
    headings = ["Mean profit, $/ha", "Median seed", "Worst", "Best", "The study's best episode"]
    print_table([*headings, "A run", "Memory"], map(row, sys.argv[1:] or STUDY_BEST))
    if all((RESULTS / f"{algorithm}.json").exists() for algorithm in STUDY_BEST):
        draw()
