#!/bin/sh
# Builds a tiny program that needs FEATURE. Prints nothing if that works, and else one line of cause.
# Usage: try.sh FEATURE COMPILE [LINK LIBRARIES PLAIN_LINK PLAIN_LIBRARIES]
#
# The plain link has the user's flags alone. Where even that fails, as when the flags name symbols
# of the real program, a failed link says nothing about the feature.
set -u
feature=$1 compile=$2 link=${3-} libraries=${4-} plain_link=${5-} plain_libraries=${6-}
work=$(mktemp -d) || { echo 'no temporary folder can be made; set TMPDIR' && exit; }
trap 'rm -rf "$work"' EXIT

program() {
  case $1 in
    c) echo '#ifdef __cplusplus
#error this is a C++ compiler
#endif
#include <omp.h>
int main(void) { return omp_get_max_threads(); }' ;;
    mpi) echo '#include <mpi.h>
int main(void) { return MPI_Init(0, 0); }' ;;
    regions) echo 'void sp_region_begin(const char *name);
int main(void) { sp_region_begin(""); }' ;;
    blas) echo '#include <cblas.h>
int main(void) { cblas_domatcopy(CblasRowMajor, CblasTrans, 0, 0, 1, 0, 1, 0, 1); }' ;;
    cuda) echo '#include <cmath>
__global__ void kernel(const __grid_constant__ int) {}
int main() { kernel<<<1, 1>>>(0); }' ;;
    hip) echo '#include <hip/hip_runtime.h>
__global__ void kernel(int) {}
int main() { kernel<<<1, 1>>>(0); }' ;;
    cublas) echo '#include <cublas_v2.h>
int main() { return cublasCreate(nullptr); }' ;;
    nccl) echo '#include <nccl.h>
int main() { return !ncclGetLastError(nullptr); }' ;;
  esac
}

attempt() { LC_ALL=C work=$work sh -c "$1" >"$work/log" 2>&1 </dev/null; }

# The first line that names a fault, without the place in the tiny program.
cause() {
  {
    grep -iE 'error|fatal|cannot|undefined|wrong format' "$work/log"
    grep . "$work/log"
    echo "it ended with status $1"
  } | sed -E "s,[^ ]*/trial\.[a-z]*[^ ]* ,,; q"
}

case $feature in
  cu* | hip | nccl) source=trial.cu ;;
  *) source=trial.c compile="$compile -w" ;; # with -Werror, a trial's missing profile would fail it
esac
program "$feature" >"$work/$source"
attempt "$compile -c \"\$work/$source\" -o \"\$work/trial.o\"" || { cause $? && exit; }
[ -n "$link" ] || exit 0
attempt "$link \"\$work/trial.o\" $libraries -o \"\$work/trial\"" && exit
link_cause=$(cause $?)
program c >"$work/plain.c"
if attempt "$plain_link \"\$work/plain.c\" $plain_libraries -o \"\$work/plain\""; then
  printf '%s\n' "$link_cause"
fi
