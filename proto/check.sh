#!/usr/bin/env bash
# Checks that the API is clean, that it breaks no client, and that the stubs are current.
# The API is compared with the commit given, else the last release, else its previous revision.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

buf lint
buf format --diff --exit-code

before_last_change() { git log -2 --format=%H -- 'proto/*.proto' | tail -1; }
base=${1:-$(git describe --tags --abbrev=0 --match 'v*' 2>/dev/null || before_last_change)}
mkdir "$scratch/base"
git archive "$base" buf.yaml proto | tar -x -C "$scratch/base"
buf breaking --against "$scratch/base"

proto/generate.sh "$scratch/stubs"
while read -r stub; do
  cmp "$scratch/stubs/$stub" "$stub" || { echo "$stub is stale: run proto/generate.sh" >&2; exit 1; }
done < <(cd "$scratch/stubs" && find . -type f)
