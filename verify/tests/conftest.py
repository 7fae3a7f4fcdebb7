import subprocess

import pytest
from programs import ROOT, strategies


def pytest_generate_tests(metafunc):
    if "strategy" in metafunc.fixturenames and metafunc.definition.path.parent.name != "study":
        metafunc.parametrize("strategy", strategies())


@pytest.fixture(scope="session")
def preload(tmp_path_factory):
    library = tmp_path_factory.mktemp("pretend") / "pretend.so"
    source = ROOT / "verify/tests/harness/pretend.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", source, "-o", library], check=True)
    return {
        "LD_PRELOAD": library,
        "ASAN_OPTIONS": "detect_leaks=0:exitcode=99:verify_asan_link_order=0",
    }


@pytest.fixture
def pretend(preload, tmp_path):
    """Gives the environment in which the machine seems to have these files."""

    def with_files(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        return preload | {"PRETEND_FILES": tmp_path}

    return with_files
