#!/usr/bin/env bash
# Writes the Python stubs into the checkout, or under the folder given.
set -euo pipefail
cd "$(dirname "$0")/.."
root=${1:-.}
python=${PYTHON:-python}
plugin=$("$python" -c 'import sysconfig; print(sysconfig.get_path("scripts"))')/protoc-gen-mypy

generate() {
  mkdir -p "$root/$2"
  "$python" -m grpc_tools.protoc --proto_path=proto --plugin="$plugin" \
    --python_out="$root/$2" --mypy_out="quiet:$root/$2" "$1"
}

generate cropsteer/v1/policy_service.proto core
# Only the server loads these: they would collide with tritonclient's copy in a client's process.
generate inference/open_inference.proto server/cropsteer_server
