"""Records of earlier releases, in today's form. The stored files stay as they are."""

from typing import Any

Content = dict[str, Any]

RELEASED_ROUTES = {"none", "naive", "tiled", "blas"}


def upgraded(content: Content) -> Content:
    """Adds the keys that older records lack. It does not validate, which is left to the caller."""
    build, case, phases = (content.get(key) for key in ("build", "case", "phases"))
    added: Content = {}
    parts = str(content.get("transpose")).split(",")
    routes = parts * 3 if len(parts) == 1 else parts
    has_routes = content.get("routes") == routes or set(routes) <= RELEASED_ROUTES
    added["routes"] = routes if len(routes) == 3 and has_routes else None
    if case is None or isinstance(case, dict):
        released = _released_case(content)
        had_structs = added["routes"] or content.get("transpose") == "chained"
        implied = {
            "buffers": _buffers(content, released),
            "layout": "structs" if had_structs and not content.get("program") else None,
        }
        added["case"] = implied | released | (case or {})
    if isinstance(build, dict) and build.get("nvcc_version") == "emulated":
        added["emulated"] = True
    if isinstance(phases, list):
        one_copy = {"copy_gb_per_s": content.get("copy_gb_per_s")}
        added["phases"] = [one_copy | p if isinstance(p, dict) else p for p in phases]
    return content | added


def contradiction(content: Content) -> str | None:
    """Names an option that the record's `case` and its other keys give different values."""
    case = content.get("case")
    repeated = {key: content[key] for key in ("layout", "grid", "steps", "dt") if key in content}
    flat = _released_case(content) | repeated
    shared = (key for key in flat if key in case) if isinstance(case, dict) else ()
    return next((key for key in shared if content["case"][key] != flat[key]), None)


def _released_case(content: Content) -> Content:
    """Returns the options that older records kept outside `case`."""
    has_ranks, is_own = content.get("ranks") != 1, not content.get("program")
    machine, rank_grid = content.get("machine"), content.get("rank_grid")
    case = {
        "backend": content.get("backend"),
        "transpose": content.get("transpose") if is_own else None,
        "tile": content.get("tile") or None,
        "variant": content.get("variant")
        or ("plain" if content.get("transpose") == "fused" else None),
        "tune": content.get("tuning") is not None,
        "isa": (machine.get("isa") or None) if isinstance(machine, dict) else None,
        **dict.fromkeys(["ranks", "exchange", "messages"]),
    }
    if has_ranks and is_own:
        case |= {"exchange": content.get("exchange"), "messages": content.get("messages") or "mpi"}
    if has_ranks and isinstance(rank_grid, list):
        case["ranks"] = "x".join(map(str, rank_grid))
    return case


def _buffers(content: Content, case: Content) -> str | None:
    if case["backend"] == "cpu" or case["messages"] != "mpi":
        return None
    return "direct" if content.get("staging_bytes") == 0 else "stage"
