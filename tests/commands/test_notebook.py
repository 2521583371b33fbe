"""The kernel that `python -m ridgeline install-kernel` adds, and its %%ridgeline."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

from profiler import ROOT, TIMEOUT_S, run, torch_python, wait_until

pytestmark = pytest.mark.usefixtures("commands_on_path")


class Notebook:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def run(self, code):
        """What the cell shows, by its MIME type; what it prints is "stdout", and what it raises is "error"."""
        shown = {}

        def collect(message):
            content = message["content"]
            shown.update(content.get("data", {}))
            if "text" in content:
                shown[content["name"]] = shown.get(content["name"], "") + content["text"]

        reply = self.client.execute_interactive(code, timeout=TIMEOUT_S, output_hook=collect, stop_on_error=False)
        if reply["content"]["status"] != "ok":
            shown["error"] = "{ename}: {evalue}".format(**reply["content"])
        return shown


@contextmanager
def notebook_of(kernel, monkeypatch):
    for variable in ("JUPYTER_PATH", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(variable, os.path.abspath("share/jupyter"))
    manager, client = start_new_kernel(kernel_name=kernel, startup_timeout=TIMEOUT_S)
    try:
        yield Notebook(manager, client)
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def test_cells_are_recorded_one_by_one(monkeypatch):
    installed = run(torch_python(), "-m", "ridgeline", "install-kernel", "--prefix", ".")
    assert installed.returncode == 0, installed.stderr
    with notebook_of("ridgeline", monkeypatch) as notebook:
        notebook.run("import torch\nx = torch.ones(3).cumprod(0)")
        for operator in ("cumsum", "softmax"):
            shown = notebook.run(f"%%ridgeline ops --by source\ny = x + 1\ny.{operator}(0)")
            assert (f"aten::{operator}" in shown["text/html"], "cumprod" in shown["text/plain"]) == (True, False)
            query = f"SELECT line FROM slices WHERE name = 'aten::{operator}'"
            assert notebook.run(f"print(ridgeline_trace.sql({query!r}).rows)")["stdout"] == "[{'line': 3}]\n"
        assert notebook.run("print(y.sum().item())")["stdout"] == "6.0\n"

        roofline = f"ridgeline.open('{ROOT}/examples/traces/slow.profdb.gz').roofline()"
        chart = notebook.run(f"import ridgeline\n{roofline}")["text/html"]
        assert ("<svg" in chart, "<table" in chart, "<script" in chart) == (True, True, False)

        assert notebook.run("%%ridgeline\n1 / 0")["error"].startswith("ZeroDivisionError")
        assert "The cell ran" in notebook.run("%%ridgeline ops --colour red\nx.exp()")["error"]

        # Only once the cell runs: an interrupt that lands between cells can cost the kernel its next reply.
        notebook.client.execute("%%ridgeline\nopen('running', 'w')\nwhile True: pass", stop_on_error=False)
        wait_until(Path("running").exists)
        notebook.manager.interrupt_kernel()
        assert notebook.client.get_shell_msg(timeout=TIMEOUT_S)["content"]["ename"] == "KeyboardInterrupt"
        assert "Trace complete" in notebook.run("%%ridgeline\nx.exp()")["text/html"]


def test_another_kernel_says_which_one_is_needed(monkeypatch):
    assert run(torch_python(), "-m", "ipykernel", "install", "--name", "plain", "--prefix", ".").returncode == 0
    with notebook_of("plain", monkeypatch) as notebook:
        notebook.run("%load_ext ridgeline")
        assert "install-kernel" in notebook.run("%%ridgeline\nran = True")["error"]
        assert notebook.run("ran")["error"].startswith("NameError")
