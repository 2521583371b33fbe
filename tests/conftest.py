import os

import pytest

pytest.register_assert_rewrite("profiler", "inspection", "manual")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, tmp_path_factory, monkeypatch):
    """Each test works in an empty folder, and its spools go to `scratch` inside it."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", os.fspath(tmp_path / "scratch"))
    monkeypatch.setenv("XDG_CACHE_HOME", os.fspath(tmp_path / "cache"))
    # Shared, or PoCL would compile the same kernels for each test.
    monkeypatch.setenv("POCL_CACHE_DIR", os.fspath(tmp_path_factory.getbasetemp() / "pocl"))
    for variable in ("COLUMNS", "RANK"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def commands_on_path(monkeypatch):
    """As for a user who has installed Ridgeline, with its Python package."""
    from profiler import BUILD, ROOT

    monkeypatch.setenv("PATH", os.fspath(BUILD / "bin"), prepend=":")
    monkeypatch.setenv("PYTHONPATH", os.fspath(ROOT / "packaging/python"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
