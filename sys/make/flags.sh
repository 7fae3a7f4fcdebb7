#!/bin/sh
# Finds the flags that a C compiler needs. Usage: flags.sh QUESTION COMPILER [USER_FLAGS]
set -fu
compiler=$2 user_flags=${3-}

if_accepted() {
  if sh -c "$compiler -Werror $1 -fsyntax-only -x c /dev/null" >/dev/null 2>&1; then echo "$1"; fi
}

# Intel's compilers warn of -fopenmp, at every file.
openmp() { if_accepted -qopenmp | grep . || echo -fopenmp; }

# icx reorders sums unless it is told not to, and no macro shows it. In Clang,
# -fno-unsafe-math-optimizations would also make exceptions strict, and stop vectorisation.
keep_order() {
  if sh -c "$compiler $user_flags -### -c -x c /dev/null" 2>&1 | grep -q '"-mreassociate"'; then
    echo -fno-fast-math
  fi
}

of_this_compiler() {
  # By default GCC copies the kernels' structs of vectors through memory, at twice the run time.
  if_accepted --param=sra-max-scalarization-size-Ospeed=2048
  # Clang and its relatives can be set to assume that NaN never occurs, and no macro shows it.
  if_accepted '-fhonor-nans -fhonor-infinities'
  # Some of them warn at every file that -ffp-contract overrides a part of the user's model.
  case "$compiler $user_flags" in *fp-model*) if_accepted -Wno-overriding-option ;; esac
}

# The user's flags that GCC or Clang would report as unused at every file. Those that serve the
# link are not among them.
unused() {
  LC_ALL=C sh -c "$compiler $user_flags -fsyntax-only -x c /dev/null" 2>&1 | sed -nE "/'-f(use-ld|lto)/d
    s/.* option '(.*)' is valid for .* but not for C.*/\1/p
    s/.* optimization flag '([^']*)' is not supported.*/\1/p
    s/.* argument unused during compilation: '(-f[^']*)'.*/\1/p"
}

"$1" </dev/null
