#!/bin/bash
# Builds the three images with buildah, and runs each one's job as its own user: the trainer
# publishes a policy, the evaluator promotes it, and the server answers with it.
# Run it as root. It needs no container engine, and no image but these:
#   BASE_IMAGE    a base that buildah holds already. By default debootstrap makes one of Debian.
#   TORCH_WHEELS  a folder with torch's CPU wheel. By default it comes from PyTorch's index.
set -euo pipefail
cd "$(dirname "$0")/.."
export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=${STORAGE_DRIVER:-vfs}
MAX_SERVER_MB=250

work=$(mktemp -d)
prefix=localhost/cropsteer-check-$$
containers=() images=() server_process=
clean_up() {
    [ -z "$server_process" ] || kill "$server_process" || true
    [ ${#containers[@]} = 0 ] || buildah rm "${containers[@]}" >/dev/null
    [ ${#images[@]} = 0 ] || buildah rmi "${images[@]}" >/dev/null
    rm -rf "$work"
}
trap clean_up EXIT
fail() { echo "FAILED: $*" >&2; exit 1; }

# Sets $container and $root.
unpack() {
    container=$(buildah from --pull-never "$1")
    containers+=("$container")
    root=$(buildah mount "$container")
}

megabytes() { du -s --block-size=1000000 "$root" | cut -f1; }

make_base() {
    unpack scratch
    debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$root"
    rm "$root"/var/cache/apt/archives/*.deb
    buildah commit --quiet --disable-compression "$container" "$BASE_IMAGE"
    images+=("$BASE_IMAGE")
}

build() {
    local certificates=/etc/ssl/certs/ca-certificates.crt
    local options=(--build-arg "BASE_IMAGE=$BASE_IMAGE" --volume "$certificates:$certificates:ro")
    if [ "$1" = trainer ] && [ -n "${TORCH_WHEELS:-}" ]; then
        options+=(--volume "$TORCH_WHEELS:/wheels:ro" --build-arg TORCH_SOURCE=--find-links=/wheels)
    fi
    [ "$1" = server ] || options+=(--target "$1")
    buildah build --pull-never "${options[@]}" --tag "$prefix-$1" . >&2
    images+=("$prefix-$1")
    unpack "$prefix-$1"
    added_mb=$(($(megabytes) - base_mb))
    echo "$1: adds $added_mb MB to its base" | tee -a "$work/summary"
    # `buildah run` ignores the image's entry point and command.
    read -ra entry_point < <(setting "$1" Entrypoint)
    read -ra default_command < <(setting "$1" Cmd)
    mkdir -m 1777 "$work/tmp-$1"
    mounts=(--volume "$work/tmp-$1:/tmp" --volume "$work/registry:/registry:$2")
    [ "$(run id -u)" = 10001 ] || fail "$1 does not run as its own user"
    run sh -c '! test -w "$HOME"' || fail "$1 has a writable home"
    touch "$work/started"
}

setting() { buildah inspect --format "{{range .OCIv1.Config.$2}}{{.}} {{end}}{{println}}" "$prefix-$1"; }
run() { buildah run "${mounts[@]}" "$container" -- "$@"; }
cropsteer() { run "${entry_point[@]}" "$@"; }

lacks() {
    for package; do
        [ -z "$(find "$root/app/lib" -maxdepth 3 -name "$package")" ] || fail "the image holds $package"
    done
}

wrote_nothing() {
    written=$(find "$root" -user 10001 -newer "$work/started")
    [ -z "$written" ] || fail "written outside /tmp and the registry: $written"
}

if [ -z "${BASE_IMAGE:-}" ]; then
    BASE_IMAGE=$prefix-base
    make_base >&2
fi
unpack "$BASE_IMAGE"
base_mb=$(megabytes)
install -d -o 10001 -g 10001 "$work/registry"
chmod 755 "$work"

build trainer rw
lacks nvidia
cropsteer "${default_command[@]}" --algo sac --steps 20000
wrote_nothing

build evaluator rw
lacks torch
cropsteer "${default_command[@]}"
cropsteer promote chamber@1
cropsteer show chamber --json | grep -q mean_profit || fail "the evaluator stored no score"
wrote_nothing

build server ro
lacks torch numba pcse
[ "$added_mb" -lt $MAX_SERVER_MB ] || fail "the server adds $added_mb MB"
head -c 24 /dev/urandom | base64 >"$work/tmp-server/token"
buildah run "${mounts[@]}" "$container" -- sh -c 'echo $$ >/tmp/pid; exec "$@"' - \
    "${entry_point[@]}" "${default_command[@]}" --registry /registry --token-file /tmp/token \
    --host 127.0.0.1 --port 0 --metrics-port 0 2>"$work/server.log" &
for _ in {1..120}; do
    port=$(sed -n '/"serving"/s/.*"port": *\([0-9]*\).*/\1/p' "$work/server.log")
    [ -z "$port" ] || break
    sleep 0.5
done
server_process=$(cat "$work/tmp-server/pid")
[ -n "$port" ] || fail "the server did not start: $(cat "$work/server.log")"
for policy in builtin:chamber chamber; do
    cropsteer act --server "127.0.0.1:$port" --token-file /tmp/token --policy $policy \
        DVS=0.5 LAI=2 TAGP=3000 TWSO=0 TWLV=1500 TWST=1500 TWRT=800 TRA=0.2 RD=60 SM=0.35 WWLOW=60
done
kill "$server_process"
server_process=
wait $! || fail "the server did not stop cleanly"
wrote_nothing

cat "$work/summary"
echo "All three images work."
