"""The benchmarks of speed, in turn. Those of learning take an hour or more, and run by name."""

import subprocess
import sys

for name in ("engine", "evaluate", "registry", "updates", "serving", "commands"):
    print(f"## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
