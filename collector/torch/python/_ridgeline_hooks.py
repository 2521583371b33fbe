"""Waits for a program to import PyTorch. Every Python process loads this, so it imports next to nothing."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class ImportWatcher:
    """Calls a function once a module has been imported, and leaves the module's loader as it was."""

    def __init__(self) -> None:
        self._actions: dict[str, Callable[[ModuleType], None]] = {}

    def after_import(self, name: str, action: Callable[[ModuleType], None]) -> None:
        if name in sys.modules:
            action(sys.modules[name])
        else:
            self._actions[name] = action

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
            execute(module)
            action = self._actions.pop(module.__name__, None)
            if action is not None:
                action(module)

        attributes["exec_module"] = exec_module


def install() -> None:
    watcher = ImportWatcher()

    def start(torch: ModuleType) -> None:
        try:
            from importlib import util

            # By its path, since this folder has left sys.path.
            path = os.path.join(os.path.dirname(__file__), "_ridgeline_torch.py")
            spec = util.spec_from_file_location("_ridgeline_torch", path)
            if spec is not None and spec.loader is not None:
                module = sys.modules[spec.name] = util.module_from_spec(spec)
                spec.loader.exec_module(module)
                module.start(torch, watcher.after_import)
        except Exception as problem:
            print(f"prof-run: PyTorch's operators are not recorded: {problem}", file=sys.stderr)

    watcher.after_import("torch", start)
    sys.meta_path.insert(0, watcher)
