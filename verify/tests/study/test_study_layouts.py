"""The resident layout as a factor of a study."""

import pytest
from study_helpers import records_in, sp_study, write_study


@pytest.fixture
def run(tmp_path, out, installed):
    def run_study(layouts, bindir=installed):
        study = write_study(tmp_path, {"strategies": ["none", "fused"], "layouts": layouts})
        return sp_study("run", study, "--out", out, "--bindir", bindir)

    return run_study


def test_a_study_without_layouts_goes_on_with_both_and_fused_joins_the_sweep(run, out):
    run(None)
    before = records_in(out)
    assert run(["Structs", "planar"]).status == 0
    assert before.items() < records_in(out).items()
    ran = {path.parent.name.split("-cpu-")[1]: r["layout"] for path, r in records_in(out).items()}
    assert ran.pop("fused-threads1") in ("bundles", "structs")
    assert ran == {
        "fused-threads1-structs": "structs",
        "fused-threads1-planar": "planar",
        "none-threads1": "structs",
        "none-threads1-planar": "planar",
    }


def test_a_misspelt_layout_stops_the_study(run, out):
    result = run(["planer"])
    assert (result.status, "Did you mean planar?" in result.err) == (2, True)
    assert not records_in(out)


def test_auto_is_the_case_that_a_study_without_layouts_has(run, out):
    run(None)
    before = records_in(out)
    assert run(["auto"]).status == 0
    assert records_in(out) == before
