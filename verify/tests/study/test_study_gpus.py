"""Studies of the GPU back ends, under the emulator."""

import json
import shutil
from pathlib import Path

import pytest
from programs import ENVIRONMENT, binary
from study_helpers import records_in, sp_study, write_study


@pytest.fixture
def study(tmp_path, out, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", ENVIRONMENT["ASAN_OPTIONS"])

    def with_variant(variant, matrix, *command, **site):
        # Alone in a folder: other classes beside it may be left from an earlier commit.
        bindir = tmp_path / variant
        bindir.mkdir(exist_ok=True)
        shutil.copy(binary(variant), bindir)
        site["bindir"] = str(bindir)
        file = write_study(tmp_path, {"backends": ["auto"]} | matrix, site)
        return sp_study(*command or ["run"], file, "--out", out)

    return with_variant


def test_each_gpu_runs_in_turn(study, out, monkeypatch):
    monkeypatch.setenv("EMULATED_GPUS", "2")
    result = study("emulated", {"devices": [0, 1], "isas": ["baseline"]})
    assert result.status == 0, result.out + result.err
    ran = {path.parent.name: r["placement"][0]["gpu"] for path, r in records_in(out).items()}
    assert ran == {f"8x8x8-steps2-dt0.015-cuda-none-gpu{n}": n for n in (0, 1)}


def test_a_gpu_that_is_too_small_stops_the_study_first(study, out, monkeypatch):
    monkeypatch.setenv("EMULATED_FREE_BYTES", "100000000")
    result = study("emulated", {"grids": [8, 200]})
    assert result.status == 2
    assert "of memory on its GPU, and 0.1 GB is available" in result.err
    assert not (out / "runs").exists()


def test_a_binary_for_amd_runs_hip(study, out):
    assert study("emulated-hip", {}).status == 0
    assert [record["backend"] for record in records_in(out).values()] == ["hip"]


def test_a_job_for_hip_asks_for_an_amd_gpu(study):
    result = study("emulated-hip", {}, "submit", "--scheduler=lsf", "--dry-run", gpus_per_node=2)
    script = Path(result.out.strip())
    assert script.name == "hip-ranks1-threads1.lsf.sh"
    assert '#BSUB -gpu "num=1:j_exclusive=yes:gvendor=amd"' in script.read_text()


def test_only_several_gpus_have_messages_and_only_cpus_an_instruction_set(study, out):
    matrix = {"grids": [12], "backends": ["cpu", "cuda"], "ranks": [1, 2]}
    settings = {"messages": "nccl", "isas": "baseline"}
    result = study("emulated", matrix | settings, "submit", "--scheduler=slurm", "--dry-run")
    assert result.status == 0, result.err
    cases = json.loads((out / "study.json").read_text())["cases"]
    kept = [(case["isa"], case["messages"]) for case in cases]
    assert kept == [("baseline", None), ("baseline", None), (None, None), (None, "nccl")]


def test_buffers_are_swept_between_gpus_only(study, out, monkeypatch):
    monkeypatch.setenv("EMULATED_CUDA_AWARE", "1")
    result = study("emulated", {"grids": [12], "ranks": [1, 2], "buffers": ["stage", "direct"]})
    assert result.status == 0, result.out + result.err
    ran = [(r["case"]["buffers"], bool(r["staging_bytes"])) for r in records_in(out).values()]
    assert sorted(ran, key=str) == [("direct", False), ("stage", True), (None, False)]
