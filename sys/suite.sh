#!/bin/sh
# Builds each sp line of a suite file. Usage: suite.sh FILE MAKE [ARGUMENT]...
set -eu
file=$1
shift
if [ ! -f "$file" ]; then
  echo "$file is missing: copy it from config/suite.def.template" >&2
  exit 2
fi
if [ "$(tr -cd '\0' <"$file" | wc -c)" -gt 0 ]; then
  echo "$file is UTF-16, or not text: save it as UTF-8" >&2
  exit 2
fi
# Editors on Windows add a byte order mark and carriage returns.
LC_ALL=C sed '1s/^\xEF\xBB\xBF//' "$file" | tr '\r' '\n' | sed 's/#.*//' | {
  built=
  while read -r name class ranks _ || [ -n "$name" ]; do
    # After the class, NPB 3.3 has the number of ranks, and later versions the name of a variant.
    case $ranks in *[!0-9]*) ranks= ;; esac
    case $name:$class in
      :) ;;
      [sS][pP]:) echo "$file: skipping '$name', which names no class; write 'sp S', for example" >&2 ;;
      [sS][pP]:*)
        "$@" sp "CLASS=$class" ${ranks:+"NPROCS=$ranks"} </dev/null
        built=yes
        ;;
      *) echo "skipping '$name $class': this project has only sp" ;;
    esac
  done
  if [ -z "$built" ]; then
    echo "$file has no line with sp and a class, such as 'sp S', so nothing was built" >&2
    exit 2
  fi
}
