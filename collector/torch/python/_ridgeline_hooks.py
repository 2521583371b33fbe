"""Waits for a program to import PyTorch or CuPy. Every Python process loads this, so it imports next to nothing."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from ctypes import CDLL
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class ImportWatcher:
    """Calls functions just before and after a module is imported, and leaves the module's loader as it was."""

    def __init__(self) -> None:
        self._actions: dict[str, Callable[[ModuleType], None]] = {}
        self.preparations: dict[str, Callable[[], None]] = {}
        self._half_imported: list[tuple[str, Callable[[ModuleType], None]]] = []

    def after_import(self, name: str, action: Callable[[ModuleType], None]) -> None:
        if name not in sys.modules:
            self._actions[name] = action
        elif getattr(getattr(sys.modules[name], "__spec__", None), "_initializing", False):
            self._half_imported.append((name, action))
        else:
            action(sys.modules[name])

    def await_imports(self) -> None:
        """For late_start.cpp, whose thread may come while the program is importing one of the modules."""
        while self._half_imported:
            name, action = self._half_imported.pop()
            __import__(name)
            action(sys.modules[name])

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        # Taken out meanwhile, since another finder may ask all the others in turn.
        action = self._actions.pop(name, None)
        if action is None:
            return None
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next((spec for spec in specs if spec is not None), None)
        finally:
            self._actions[name] = action
        if spec is not None and hasattr(spec.loader, "exec_module") and not isinstance(spec.loader, type):
            self._watch(spec.loader)
        return spec

    def _watch(self, loader: object) -> None:
        attributes = getattr(loader, "__dict__", {})
        execute = loader.exec_module  # type: ignore[attr-defined]

        def exec_module(module: ModuleType) -> None:
            attributes.pop("exec_module", None)
            self.preparations.pop(module.__name__, lambda: None)()
            execute(module)
            action = self._actions.pop(module.__name__, None)
            if action is not None:
                action(module)

        attributes["exec_module"] = exec_module


def load_collector(name: str) -> CDLL:
    """Globally, so that PyTorch and the other collectors find its functions."""
    import ctypes

    folder = os.path.dirname(os.path.dirname(__file__))
    return ctypes.CDLL(os.path.join(folder, f"libridgeline_{name}.so"), ctypes.RTLD_GLOBAL)


def install() -> ImportWatcher:
    watcher = ImportWatcher()

    def import_ours(name: str = "_ridgeline_torch") -> ModuleType:
        from importlib import util

        if name in sys.modules:
            return sys.modules[name]
        # By its path, since this folder has left sys.path.
        path = os.path.join(os.path.dirname(__file__), f"{name}.py")
        spec = util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise ImportError(path)
        module = sys.modules[spec.name] = util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def start_for_cupy(_: ModuleType) -> None:
        try:
            if "torch" not in sys.modules:
                import_ours().follow_python_alone(load_collector("torch"))
        except Exception as problem:
            print(f"prof-run: CuPy's source lines are not recorded: {problem}", file=sys.stderr)

    def start(torch: ModuleType) -> None:
        try:
            ours = import_ours()
            ours.start(torch, load_collector("torch"), watcher.after_import, import_ours)
            if wants_memory:
                ours.hear_allocators(torch, load_collector("tensors"))
        except Exception as problem:
            print(f"prof-run: PyTorch's operators are not recorded: {problem}", file=sys.stderr)

    def prepare() -> None:
        try:
            # prof-run takes a process that has PyTorch without this library for one whose operators it misses.
            load_collector("torch")
            # PyTorch's allocators report to the first library that has their functions.
            if wants_memory:
                load_collector("tensors")
        except Exception:
            pass  # start() tries again, and says why

    wants_memory = "RIDGELINE_MEMORY" in os.environ
    watcher.preparations["torch"] = prepare
    watcher.after_import("torch", start)
    watcher.after_import("cupy", start_for_cupy)
    sys.meta_path.insert(0, watcher)
    return watcher
