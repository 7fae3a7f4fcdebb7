#!/bin/sh
# Builds each sp line of a suite file. Usage: suite.sh FILE MAKE [ARGUMENT]...
set -eu
file=$1
shift
if [ ! -f "$file" ]; then
  echo "$file is missing: copy it from $file.template" >&2
  exit 2
fi
# Editors on Windows add a byte order mark and carriage returns.
LC_ALL=C sed '1s/^\xEF\xBB\xBF//' "$file" | tr '\r' '\n' | while read -r name class _ || [ -n "$name" ]; do
  [ -n "$class" ] || continue
  case $name in
    '#'*) ;;
    [sS][pP]) "$@" sp "CLASS=$class" </dev/null ;;
    *) echo "skipping '$name $class': this project has only sp" ;;
  esac
done
