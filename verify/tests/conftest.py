from programs import strategies


def pytest_generate_tests(metafunc):
    if "strategy" in metafunc.fixturenames and metafunc.definition.path.parent.name == "tests":
        metafunc.parametrize("strategy", strategies())
