#!/bin/sh
# Runs a program that was built for SimGrid's SMPI, with one rank on each node of a simulated cluster.
# Usage: simulate.sh PLATFORM RANKS PROGRAM [ARGUMENT...]
set -eu

refuse() {
  echo "simulate: $1" >&2
  exit 2
}

[ $# -ge 3 ] || refuse 'give a platform file, a number of ranks and a program'
platform=$1 ranks=$2 program=$3
shift 3
command -v smpirun >/dev/null || refuse "smpirun was not found; install SimGrid (Debian's libsimgrid-dev)"
[ -f "$platform" ] || refuse "the platform file '$platform' does not exist"
[ -f "$program" ] || refuse "the program '$program' does not exist"
case $ranks in
  '' | 0* | *[!0-9]*) refuse "'$ranks' is not a number of ranks" ;;
esac
case $* in
  *--cfg=*) refuse "set SimGrid's options in the platform file, so that the record tells the runs apart" ;;
esac
for argument; do
  case $argument in
    *[[:space:]]*) refuse "smpirun would split '$argument' at its blank" ;;
  esac
done

# The first link's figures are for the reader, as is whatever else may change the times. The
# checksum tells any two platforms apart.
elements=$(tr "\n\r\t'" '   "' <"$platform" | sed -E 's/<!--([^-]|-[^-])*-->//g')
first() { printf '%s\n' "$elements" | grep -oE " ($1) *= *\"[^\"]*" | sed -n '1s/.*"//p'; }
SP_NETWORK="$(first 'bw|bandwidth') $(first 'lat|latency')"
[ "$(first speed)" = 1Gf ] || SP_NETWORK="$SP_NETWORK speed $(first speed)"
case $elements in *'<config'*) SP_NETWORK="$SP_NETWORK configured" ;; esac
SP_NETWORK="$SP_NETWORK #$(cksum <"$platform" | cut -d ' ' -f 1)"
# This line marks the log of any program, and `sp-study import` reads it.
echo " SIMULATED network: $SP_NETWORK"

# SimGrid lets any option win over the platform's <config>, even one that smpirun adds by itself.
# So the platform's settings are given as options too, and come last.
settings=$(printf '%s\n' "$elements" | sed 's/<config/\n&/g; s/<\/config>/\n/g' | grep '^<config' |
  grep -oE '<prop [^>]*' | sed -E 's/.* id *= *"([^"]*)".*/&\n\1/; s/.* value *= *"([^"]*)".*\n(.*)/--cfg=\2:\1/') || :
if printf '%s\n' "$settings" | grep -q ' '; then
  refuse "smpirun would split a setting of <config> at its blank: $(printf '%s\n' "$settings" | grep -m 1 ' ')"
fi

# SMPI times only the thread that calls MPI, so the work of other threads would be free.
export SP_NETWORK SP_MPI=1 OMP_NUM_THREADS=1
# By default SMPI drops computations of under a microsecond, and scales latency and bandwidth to fit
# TCP on an old Ethernet. These options count all computing and take the links as they are written.
# The collectives are those with few messages, since SMPI's own choices are slow to simulate.
set -f
# shellcheck disable=SC2086 # each line is one option
exec smpirun -quiet -np "$ranks" -platform "$platform" --log=root.threshold:error \
  --cfg=smpi/host-speed:1Gf --cfg=smpi/cpu-threshold:0 \
  --cfg=network/model:CM02 --cfg=network/TCP-gamma:1e12 --cfg=network/crosstraffic:0 \
  --cfg=smpi/coll-selector:mpich --cfg=smpi/allgather:bruck --cfg=smpi/allreduce:rdb \
  --cfg=smpi/bcast:binomial_tree --cfg=smpi/reduce:binomial \
  $settings "$program" -- "$@"
