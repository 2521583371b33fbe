"""Makes operators of the Triton kernels that a program launches itself, and finds what their work depends on."""

from __future__ import annotations

import contextlib
import ctypes
import re
import weakref
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import ModuleType

UNKNOWN = -1
MOST_REMEMBERED = 4096


def mark_launches(
    torch: ModuleType,
    collector: ctypes.CDLL,
    after_import: Callable[[str, Callable[[ModuleType], None]], None],
    mark: Callable[..., None],
    is_dormant: ctypes.c_bool,
) -> None:
    enter = torch.autograd._record_function_with_args_enter
    leave = torch.autograd._record_function_with_args_exit
    profiler_is_on = torch.autograd._profiler_enabled
    recordable = (torch.Tensor, int, float)
    with_gil = ctypes.PyDLL(collector._name)
    begin_launch, end_launch = with_gil.ridgeline_torch_begin_launch, with_gil.ridgeline_torch_end_launch
    collector.ridgeline_torch_put_document.restype = ctypes.c_int64

    class MarkedLauncher:
        """Stands in for a compiled kernel's launcher, whose arguments begin with the grid and end with the kernel's."""

        def __init__(self, kernel: Any, launcher: Callable[..., Any]) -> None:
            self._launcher = launcher
            self._name = f"ridgeline.triton:triton::{kernel.name}"
            names = _argument_names(kernel.src)
            self._count = len(names)
            kinds = kernel.src.signature.values()
            taken = " ".join("-" if kind == "constexpr" else name for name, kind in zip(names, kinds))  # noqa: B905
            self._ir = collector.ridgeline_torch_put_document(f"{taken}\n{kernel.asm['ttir']}".encode())
            self._stated = _StatedWork(torch, kernel, names) if kernel.src.fn.launch_metadata else None

        def __getattr__(self, name: str) -> Any:
            return getattr(object.__getattribute__(self, "_launcher"), name)

        def __call__(self, *given: Any) -> Any:
            if is_dormant.value:
                return self._launcher(*given)
            is_early = begin_launch()
            call = None if is_early else self._enter(given)
            try:
                return self._launcher(*given)
            finally:
                if is_early:
                    try:
                        call = self._enter(given)
                    finally:
                        end_launch()
                if call is not None:
                    leave(call)

        def _enter(self, given: Sequence[Any]) -> Any:
            try:
                if profiler_is_on():
                    return None
                arguments = given[len(given) - self._count :]
                # A descriptor stands for its tensor.
                inputs = [each if isinstance(each, recordable) else getattr(each, "base", None) for each in arguments]
                stated = self._stated.of(given[:3], arguments) if self._stated else (UNKNOWN, UNKNOWN)
                return enter(self._name, *inputs, [self._ir, *given[:3], *stated])
            except Exception:
                return None

    def wrap_launchers(compiler: ModuleType) -> None:
        with contextlib.suppress(AttributeError):
            load = compiler.CompiledKernel._init_handles

            def init_handles(kernel: Any) -> None:
                if kernel.module is not None:
                    return
                load(kernel)
                with contextlib.suppress(Exception):
                    # Inductor's kernels are operators already.
                    if not kernel.src.fn.__module__.startswith("torch._inductor.runtime.compile_tasks"):
                        name = "_run" if "_run" in vars(kernel) else "run"
                        setattr(kernel, name, MarkedLauncher(kernel, vars(kernel)[name]))

            compiler.CompiledKernel._init_handles = init_handles

    after_import("triton.compiler.compiler", wrap_launchers)
    mark("triton.runtime.jit", ("JITFunction._do_compile", lambda _: ("ridgeline.compile:Triton (compiling)", ())))
    mark(
        "triton.runtime.autotuner",
        ("Autotuner._bench", lambda given: (f"ridgeline.autotune:{given[0].base_fn.__name__} (autotuning)", ())),
    )


def _argument_names(source: Any) -> list[str]:
    """Those that the launcher is given. Before Triton 3.3 that leaves out the constant ones."""
    return [source.fn.arg_names[name] if isinstance(name, int) else name for name in source.signature]


class _StatedWork:
    """What a kernel's launch_metadata function says. That may be slow, so it is asked once for each set of sizes."""

    def __init__(self, torch: ModuleType, kernel: Any, names: Sequence[str]) -> None:
        self._torch = torch
        self._ask = kernel.src.fn.launch_metadata
        self._metadata = kernel.metadata
        self._names = names
        self._known: dict[tuple[Any, ...], tuple[int, int]] = {}

    def of(self, grid: Sequence[int], arguments: Sequence[Any]) -> tuple[int, int]:
        sizes = (*grid, *(each if isinstance(each, int) else tuple(getattr(each, "shape", ())) for each in arguments))
        # It may wait for the GPU, which would end a capture.
        if sizes not in self._known and not _is_capturing(self._torch):
            if len(self._known) >= MOST_REMEMBERED:
                self._known.clear()
            self._known[sizes] = UNKNOWN, UNKNOWN
            with contextlib.suppress(Exception):
                said = self._ask(tuple(grid), self._metadata, dict(zip(self._names, arguments)))  # noqa: B905
                self._known[sizes] = _amount(said, r"flops\d*"), _amount(said, "bytes")
        return self._known.get(sizes, (UNKNOWN, UNKNOWN))


def _amount(said: dict[str, Any], keys: str) -> int:
    """A tensor among them depends on the data, so it would not hold for the next launch."""
    amounts = [amount for key, amount in said.items() if re.fullmatch(keys, key)]
    is_known = amounts and all(isinstance(amount, (int, float)) for amount in amounts)
    return round(sum(amounts)) if is_known and sum(amounts) < 2**63 else UNKNOWN


def _is_capturing(torch: ModuleType) -> bool:
    return bool(torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())


class BlockMasks:
    """Reads how much flex attention's block masks keep.

    Reading waits for the GPU. So a mask is read once, when it is used a second time, and one that every step makes anew
    is never read.
    """

    def __init__(self, torch: ModuleType) -> None:
        self._torch = torch
        self._seen: dict[int, tuple[weakref.ref[Any], int, int | None]] = {}

    def scores_kept(self, autotuner: Any, arguments: Sequence[Any]) -> int | None:
        """For each head of each sequence, on average. A block that is partly masked counts whole."""
        named = dict(zip(autotuner.fn.arg_names, arguments))  # noqa: B905
        partial, full = named.get("arg_KV_NUM_BLKS"), named.get("arg_FULL_KV_NUM_BLKS")
        settings = autotuner.inductor_meta.get("config_args", {})
        if partial is None or full is None or "SPARSE_Q_BLOCK_SIZE" not in settings:
            return None
        version = 0 if partial.is_inference() else partial._version
        reference, seen_version, scores = self._seen.get(id(partial), (lambda: None, 0, None))
        if reference() is not partial or seen_version != version:
            scores = None
        elif scores is None and not _is_capturing(self._torch):
            blocks = sum(sum(_flattened(counts.tolist())) for counts in (partial, full))
            area = settings["SPARSE_Q_BLOCK_SIZE"] * settings["SPARSE_KV_BLOCK_SIZE"]
            scores = min(blocks * area * partial.size(-1) // partial.numel(), 2**62)
        if len(self._seen) >= MOST_REMEMBERED:
            self._seen.clear()
        self._seen[id(partial)] = weakref.ref(partial), version, scores
        return scores


def _flattened(values: Any) -> list[int]:
    return [value for part in values for value in _flattened(part)] if isinstance(values, list) else [values]
