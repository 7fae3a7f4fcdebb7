# Fails if one of the C and CUDA files given includes from a layer that is not below its own.

BEGIN {
  # From the bottom up. Those that share a line do not include each other.
  layer("common/")
  layer("sp/problem/ sp/build_info.h")
  layer("sp/formulas/")
  layer("sp/kernels/")
  layer("sp/cpu/ sp/cuda/")
  layer("sp/solver/")
  layer("sp/strategies/ sp/exchange/")
  layer("verify/")
  layer("sp/run/")
  layer("sp/report/")
  layer("sp/main.c sp/methods.c")
  layer("verify/tests/")
}

function layer(paths,   list, n) {
  layers++
  for (n = split(paths, list); n > 0; n--) height[list[n]] = layers
}

function home(path,   start, best) {
  for (start in height) if (index(path, start) == 1 && length(start) > length(best)) best = start
  return best
}

function complain(what) {
  printf "%s:%d: %s; see sys/check-layers.awk\n", FILENAME, FNR, what
  failed = 1
}

FNR == 1 && !home(FILENAME) { complain("this file is in no layer") }

/^[ \t]*#[ \t]*include[ \t]*["<]/ {
  split($0, words, /["<>]/)
  own = home(FILENAME)
  other = home(words[2])
  if (words[2] ~ /(^|\/)\.\.?\//) complain("name " words[2] " from the top folder")
  else if (own && other && other != own && height[other] >= height[own]) complain(own " must not include " words[2])
}

END { exit failed }
