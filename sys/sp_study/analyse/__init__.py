"""From records to samples, rankings and verdicts. Nothing here writes a file."""

# This is defined here because the command line needs it, and must not wait for SciPy to load.
SLOW_HOST_PERCENT = 10.0
