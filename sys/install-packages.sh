#!/bin/sh
# Installs the Debian packages that the tests and linters need, if any is missing.
set -eu
packages="gcc g++ make git python3 python3-venv clang-format clang-tidy libomp-dev shellcheck
  clang ccache libmpich-dev mpich libopenblas-dev pkg-config chromium texlive-latex-base texlive-latex-recommended
  poppler-utils hipcc libamdhip64-dev rocm-device-libs
  libopenmpi-dev openmpi-bin slurmctld slurmd slurm-client munge iproute2 qemu-user libsimgrid-dev"
if [ "$(uname -m)" = x86_64 ]; then
  packages="$packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross musl-tools
    gcc-arm-linux-gnueabihf libc6-dev-armhf-cross"
fi

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian. The tests need the equivalents of: $packages" >&2
  exit 0
fi

missing=
for package in $packages; do
  dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update
# shellcheck disable=SC2086 # one word for each package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $missing
