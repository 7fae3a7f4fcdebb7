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

function nearest(name,    i, near) {
  name = toupper(name)
  for (i = count; i > 0; i--) {
    if (name == ours[i]) return name
    if (length(name) > 3 && is_one_slip(name, ours[i])) near = ours[i]
  }
  return near
}

# Whether the names differ in one place: by a letter, a swap of two, or in a long name any two.
function is_one_slip(a, b,    most) {
  most = length(a) < 7 ? 1 : 2
  gsub(/_/, "", a); gsub(/_/, "", b)
  while (a != "" && substr(a, 1, 1) == substr(b, 1, 1)) { a = substr(a, 2); b = substr(b, 2) }
  while (a != "" && b != "" && substr(a, length(a)) == substr(b, length(b))) { sub(/.$/, "", a); sub(/.$/, "", b) }
  return (length(a) <= most && length(b) <= most) || (length(a) == 2 && b == substr(a, 2) substr(a, 1, 1))
}
