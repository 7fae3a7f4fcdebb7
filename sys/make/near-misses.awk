# Warns of each variable that make does not read, and that is spelt nearly as one that it does.
# Usage: awk -v names='NAME…' -f near-misses.awk MAKE_DEF

BEGIN {
  count = split("CLASS NPROCS PRECISION TRANSPOSE BINDIR BUILD COMMIT V ARGS PREFIX DESTDIR SFILE " \
    "CC CFLAGS CPPFLAGS C_INC C_LIB CLINK CLINKFLAGS LDFLAGS LDLIBS AVX2_FLAGS AVX512_FLAGS " \
    "MPI MPICC CMPI_INC CMPI_LIB CUDA NVCC NVCCFLAGS CUDA_ARCH CUDA_HOME CUDA_PATH EMULATE_CUDA " \
    "HIP HIPCC HIPCCFLAGS HIP_ARCH HIP_PATH ROCM_PATH BLAS BLAS_INC BLAS_LIB " \
    "NCCL NCCL_HOME NCCL_ROOT NCCL_INC NCCL_LIB SIMULATED SMPICC RANKS PLATFORM " \
    "MINUTES OUT MPIRUN PYTHON", ours)
  # NPB's settings for Fortran and for its helper programs, and the usual ones for C++.
  foreign = "^(F.*|MPIF(C|77|90)|UC.*|CXXFLAGS|MPICXX)$"
}

# A variable that make.def itself reads is the user's own.
{
  sub(/#.*/, "")
  if ($1 ~ /^ifn?def$/) is_read[$2] = 1
  for (rest = $0; match(rest, /\$[({][A-Za-z0-9_]+/); rest = substr(rest, RSTART + RLENGTH))
    is_read[substr(rest, RSTART + 2, RLENGTH - 2)] = 1
}

END {
  for (i = 1; i <= count; i++) is_read[ours[i]] = 1
  for (n = split(names, given); n > 0; n--) {
    name = given[n]
    if (!(name in is_read) && name !~ foreign && (meant = nearest(name)) != "")
      printf "make: %s is not one of the variables that you can set; did you mean %s?\n", name, meant
  }
}

function nearest(name,    i, cost, least, best) {
  # Among short names, any two are near.
  least = length(name) < 4 ? 1 : length(name) < 7 ? 2 : 3
  for (i = 1; i <= count; i++) {
    cost = edits(toupper(name), ours[i])
    if (cost < least) { least = cost; best = ours[i] }
  }
  return best
}

# The program has this too, but make must warn before anything is compiled.
# How many letters must be added, dropped, changed or swapped with a neighbour.
function edits(a, b,    i, j, d) {
  for (i = 0; i <= length(a); i++) {
    for (j = 0; j <= length(b); j++) {
      if (!i || !j) { d[i, j] = i + j; continue }
      d[i, j] = min(min(d[i - 1, j], d[i, j - 1]) + 1, d[i - 1, j - 1] + (substr(a, i, 1) != substr(b, j, 1)))
      if (i > 1 && j > 1 && substr(a, i - 1, 2) == substr(b, j, 1) substr(b, j - 1, 1))
        d[i, j] = min(d[i, j], d[i - 2, j - 2] + 1)
    }
  }
  return d[length(a), length(b)]
}

function min(a, b) { return a < b ? a : b }
