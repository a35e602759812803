"""The plugin is loaded by every pytest run on the machine, and must leave other people's suites alone."""

import pytest

OWN_FLAG = """
    def pytest_addoption(parser):
        parser.addoption("--solution", action="store_true")
"""


@pytest.fixture
def shop(project):
    project.write("shop.py", "PRICE = 3")
    return project


def test_output_and_imports_are_as_without_the_plugin(shop):
    shop.write(
        "test_shop.py",
        """
        import builtins, sys, pytest, shop

        def test_state():
            print([type(finder).__name__ for finder in sys.meta_path], sys.path, builtins.open)
            print(type(shop.__loader__), sys.dont_write_bytecode)
            assert not {"jinja2", "psutil"} & set(sys.modules)

        @pytest.mark.parametrize("module", ["till"])
        def test_a_parameter_called_module(module):
            assert module == "till"
        """,
    )
    ours, plain = (shop.pytest("-qqs", *flags) for flags in ([], ["-p", "no:im_pytest"]))
    assert ours == plain
    assert ours.code == 0


def test_its_own_module_fixture_and_requires_marker(shop):
    shop.write("pytest.ini", "[pytest]\nmarkers = requires(service): needs a service")
    shop.write("conftest.py", "import pytest\n@pytest.fixture\ndef module(): return 'till'")
    shop.write(
        "test_shop.py",
        """
        import pytest

        @pytest.mark.requires("database")
        def test_with_fixture(module): assert module == "till"

        @pytest.mark.requires("database")
        def test_without(): pass
        """,
    )
    assert "2 passed" in shop.pytest().output


def test_its_own_requires_marker_that_it_never_registered(shop):
    shop.write(
        "test_shop.py",
        """
        import pytest, shop

        @pytest.mark.requires("database")
        def test_price(): assert shop.PRICE == 4
        """,
    )
    assert "1 failed" in shop.pytest().output


@pytest.mark.parametrize("imports", ["", "    import shop"], ids=["bare", "conftest-imports-the-code"])
def test_its_own_solution_flag(shop, imports):
    shop.write("conftest.py", imports + OWN_FLAG)
    shop.write(
        "test_shop.py",
        """
        import shop

        def test_price(pytestconfig):
            assert pytestconfig.getoption("--solution") and shop.PRICE == 3
        """,
    )
    code, output = shop.pytest("--solution")
    assert code == 0, output
