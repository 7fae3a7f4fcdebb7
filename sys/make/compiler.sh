#!/bin/sh
# Answers one question about a compiler's command line. Usage: compiler.sh QUESTION COMMAND…
set -fu

exists() { command -v -- "${1%% *}" >/dev/null; }

# The words before the compiler, such as `ccache` or `scorep --user`. A shell, or variables alone,
# belong to the command that they start.
prefix() {
  first=${1%% *} words='' before='' programs=0
  case ${first##*/} in sh | bash) return ;; esac
  for word in $1; do
    case $word in
      -* | env | */env) ;;
      *) if exists "$word"; then before=$words programs=$((programs + 1)); fi ;;
    esac
    words=${words:+$words }$word
  done
  [ "$programs" -gt 1 ] || { [ -n "$before" ] && ! exists "$first"; } || return 0
  # An argument of a compiler may name a program too.
  sh -c "$first -dM -E -x c /dev/null" 2>/dev/null | grep -q __STDC__ || printf '%s\n' "$before"
}

# The command, with a C++ compiler replaced by the C compiler of its family.
for_c() {
  for word in $1; do
    sibling=$(printf '%s\n' "$word" | sed -E '/^-/q
      s,(clang|nvc|xlc)\+\+([^/]*)$,\1\2,; s,g\+\+([^/]*)$,gcc\1,; s,(c\+\+|cxx|CC)([^/]*)$,cc\2,
      s,icp([cx][^/]*)$,ic\1,')
    if exists "$sibling"; then word=$sibling; fi
    printf '%s\n' "$word"
  done
}

# The variable by which an MPI wrapper is told its compiler: Open MPI's, MPICH's, Intel MPI's or
# HPE MPT's.
wrapper_variable() {
  OMPI_CC='echo =OMPI_CC=' MPICH_CC='echo =MPICH_CC=' I_MPI_CC='echo =I_MPI_CC=' MPICC_CC='echo =MPICC_CC=' \
    sh -c "$1 -E -x c /dev/null" 2>&1 | sed -n '/=[A-Z_]*_CC=/ { s/.*=\([A-Z_]*_CC\)=.*/\1/p; q; }'
}

shown() { sh -c "$1 -show" 2>/dev/null; }
called_by() { shown "$1" | sed 's/ -.*//; q'; }

# By what it does, since a wrapper may have any name.
is_wrapper() { [ -n "$(wrapper_variable "$1")" ] || shown "$1" | grep -q ' -l[a-z]*mpi'; }

# The command, with an MPI wrapper replaced by the compiler that it calls. conda's wrappers name
# one that need not be installed.
unwrapped() {
  is_wrapper "$1" || { printf '%s\n' "$1" && return; }
  programs=${1%% -*}
  flags=$(printf '%s\n' "${1#"$programs"}" | sed 's/ -cc=[^ ]*//')
  for compiler in "$(called_by "$1")" cc gcc clang; do
    if exists "$compiler" && ! is_wrapper "$compiler"; then
      printf '%s\n' "$compiler$flags"
      return
    fi
  done
}

# The same for two names of one compiler, such as cc and gcc.
identity() { sh -c "$(unwrapped "$1") -dM -E -x c /dev/null" 2>/dev/null | grep ' __VERSION__ '; }

note() { printf 'make: %s\n' "$*" >&2; }

lacks_compiler() { is_wrapper "$1" && called=$(called_by "$1") && [ -n "$called" ] && ! exists "$called"; }

# CC or MPICC, whichever names the compiler of the kernels, with a note wherever the user may expect
# the other. Usage: meant CC ORIGIN_OF_CC GIVEN_MPICC DEFAULT_MPICC
meant() {
  cc=$1 origin=$2 given=$3 wrapper=$3 choice=$1 reason=
  case $origin:$cc in
    default:*) reason='CC is not set' wrapper=${given:-$4} ;;
    'file:gcc -g' | 'file:cc -g') reason="NPB-MPI's 'CC = $cc' is for its helper programs" ;;
  esac
  if lacks_compiler "$cc"; then
    note "compiling with $(unwrapped "$cc"), because '$cc' calls $called, which is not installed"
  elif [ -z "$wrapper" ] || ! exists "$wrapper"; then
    :
  elif lacks_compiler "$wrapper"; then
    [ -z "$reason" ] || note "compiling with $cc, because '$wrapper' calls $called, which is not installed"
  elif other=$(identity "$wrapper") && [ "$other" != "$(identity "$cc")" ]; then
    compiler=$(unwrapped "$wrapper")
    if [ -n "$given" ] && [ -n "$reason" ]; then
      choice=$wrapper
      note "compiling with $compiler, the compiler of MPICC='$wrapper', because $reason"
    else
      note "compiling with CC='$cc', and not with $compiler, the compiler of '$wrapper'; set CC='$compiler' for that"
    fi
  fi
  printf '%s\n' "$choice"
}

# The command that links a program without MPI. It is CLINK only if that is a compiler of its own,
# and no wrapper. Usage: linker COMPILER CLINK CC MPICC
linker() {
  if [ -z "$2" ] || [ "$2" = "$3" ] || [ "$2" = "$4" ] || is_wrapper "$2"; then
    printf '%s\n' "$1"
  else
    printf '%s\n' "$2"
  fi
}

"$@" </dev/null
