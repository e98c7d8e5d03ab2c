#!/bin/sh
# Writes the pinned requirements from pyproject.toml. Needs uv (pip install uv).
# Pins that still fit are kept; pass --upgrade or --upgrade-package NAME to move them.
set -eu
cd "$(dirname "$0")/.."

pin() {
    file=requirements/$1.txt
    shift
    uv pip compile --quiet pyproject.toml --python-version 3.11 --no-annotate --output-file "$file" \
        --custom-compile-command requirements/update.sh --no-emit-package cropsteer "$@"
    # Each build of torch brings the GPU libraries that it needs, or none: leave them to pip.
    sed -E -i.old '/^(nvidia-|cuda-|triton==)/d; s/\+cpu$//' "$file"
    rm "$file.old"
}

echo 'torch==2.13.0' | pin dev --extra dev --constraints - "$@"
pin bench --extra bench --constraints requirements/dev.txt
pin trainer --extra trainer --constraints requirements/dev.txt
pin evaluator --extra evaluator --constraints requirements/dev.txt
pin server --constraints requirements/dev.txt
