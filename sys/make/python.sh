#!/bin/sh
# Prints the command of a Python 3.MINOR or later, or else one line of cause on standard error.
# Usage: python.sh MINOR WHO_NEEDS_IT [GIVEN_PYTHON]
set -u
minor=$1 user=$2 given=${3-}

serves() { $1 -c "import sys; sys.exit(sys.version_info < (3, $minor))" 2>/dev/null; }

if [ -n "$given" ]; then
  serves "$given" && echo "$given" && exit
else
  # An older system keeps its own python3, and installs newer ones beside it.
  for python in python3 $(seq -f 'python3.%g' "$minor" 30); do
    serves "$python" && echo "$python" && exit
  done
fi
found=$(${given:-python3} --version 2>&1) || found='not there'
echo "$user needs Python 3.$minor or later, and ${given:-python3} is $found; load a newer one, or name it with PYTHON=" >&2
exit 2
