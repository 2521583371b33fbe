"""Starts the operator collector, and tells it what PyTorch reports only to its own profiler."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import functools
import gc
import os
import sys
from types import CodeType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import ModuleType

    AfterImport = Callable[[str, Callable[[ModuleType], None]], None]
    # From a function's positional arguments, a name and inputs. The name may start with one of observers.cpp's
    # marks, or be empty to leave the call unmarked.
    Describe = Callable[[Sequence[Any]], tuple[str, Sequence[Any]]]

COLLECTORS = os.path.dirname(os.path.dirname(__file__))
COLLECTOR = os.path.join(COLLECTORS, "libridgeline_torch.so")
COMPILING = "ridgeline.compile:torch.compile (compiling)"
EXPORTING = "ridgeline.compile:torch.export (tracing)"
TRACING = "ridgeline.compile:make_fx (tracing)"


class _Integers(list):  # type: ignore[type-arg]  # Python 3.8 cannot say list[int] here
    """An input of our own. A program's lists may hold anything."""


def start(
    torch: ModuleType, collector: ctypes.CDLL, after_import: AfterImport, import_ours: Callable[[str], ModuleType]
) -> None:
    triton = import_ours("_ridgeline_triton")
    wants_operators = collector.ridgeline_torch_attach()
    with contextlib.suppress(AttributeError):
        _give_way_to_profiler(torch)
    after_import("torch.distributed.distributed_c10d", lambda module: _follow_process_group(module, collector))
    after_import("torch._dynamo.eval_frame", lambda module: _hide_from_dynamo(module, triton))
    if not wants_operators:
        return
    problem = _observe(torch, collector)
    if problem is None:
        # PyTorch may be a checkout, outside any site-packages.
        if callback := _follow_python(torch.__file__, torch.nn.Module._wrapped_call_impl.__code__):
            gc.callbacks.append(ctypes.cast(callback, ctypes.py_object).value)
        is_dormant = ctypes.c_bool.in_dll(collector, "ridgeline_torch_is_dormant")
        mark = _marker(torch, after_import, is_dormant)
        triton.mark_launches(torch, collector, after_import, mark, is_dormant)
        _mark_compiler(mark, triton.BlockMasks(torch))
        _mark_phases(torch, mark)
        import_ours("_ridgeline_servers").mark_steps(mark)
        after_import("threading", lambda module: _name_threads(module, collector))
        if collector.ridgeline_torch_wants_beats():
            after_import("torch.optim.optimizer", lambda module: _announce_optimizers(module.Optimizer, collector))
    else:
        version = getattr(torch, "__version__", "")
        collector.ridgeline_torch_report(f"PyTorch {version} cannot be read safely: {problem}.".encode())


def _name_threads(threading: ModuleType, collector: ctypes.CDLL) -> None:
    """A thread notes its own id as it starts."""
    with contextlib.suppress(AttributeError):
        note_id = threading.Thread._set_native_id

        def set_native_id(thread: Any) -> None:
            note_id(thread)
            with contextlib.suppress(Exception):
                if thread.name != "MainThread":
                    collector.ridgeline_torch_name_thread(thread.name.encode(errors="replace"))

        threading.Thread._set_native_id = set_native_id


def _announce_optimizers(optimizer: Any, collector: ctypes.CDLL) -> None:
    """Or --steps could take a loop that comes before training for the steps."""
    make = optimizer.__init__

    @functools.wraps(make)
    def make_and_announce(*arguments: Any, **keywords: Any) -> None:
        make(*arguments, **keywords)
        collector.ridgeline_torch_announce_optimizer()

    optimizer.__init__ = make_and_announce


def follow_python_alone(collector: ctypes.CDLL) -> None:
    """Gives source lines to the calls of CUDA's libraries, in a program without PyTorch."""
    if collector.ridgeline_torch_attach():
        _follow_python(None, follow_python_alone.__code__)


def hear_allocators(torch: ModuleType, listener: ctypes.CDLL) -> None:
    """After the collector's own tensors are gone."""
    with contextlib.suppress(Exception):
        torch.UntypedStorage(1, device="cpu")
    settings = os.environ.get("PYTORCH_CUDA_ALLOC_CONF", os.environ.get("PYTORCH_ALLOC_CONF", ""))
    listener.ridgeline_tensors_start("backend:cudaMallocAsync" in settings.replace(" ", ""))


def _hide_from_dynamo(eval_frame: ModuleType, triton: ModuleType) -> None:
    """Or it would try to compile our wrappers, when a compiled function calls what they wrap."""

    def hide(code: CodeType) -> None:
        eval_frame.skip_code(code)
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                hide(constant)

    with contextlib.suppress(Exception):
        for maker in (_follow_process_group, _give_way_to_profiler, _marker, _mark_phases, _mark_compiler, _marked):
            hide(maker.__code__)
        hide(triton.mark_launches.__code__)


def _follow_process_group(c10d: ModuleType, collector: ctypes.CDLL) -> None:
    """Workers that a program starts itself have their rank in no environment variable."""
    update = getattr(c10d, "_update_default_pg", None)
    if update is None:
        return

    def report() -> None:
        with contextlib.suppress(Exception):
            # A group of one says nothing about the job.
            if c10d.is_initialized() and c10d.get_world_size() > 1:
                collector.ridgeline_torch_join_group(c10d.get_rank(), c10d.get_world_size())

    @functools.wraps(update)
    def update_and_report(*arguments: Any, **keywords: Any) -> Any:
        result = update(*arguments, **keywords)
        report()
        return result

    vars(c10d)["_update_default_pg"] = update_and_report
    report()


def _follow_python(package_file: str | None, module_call: CodeType) -> int | None:
    """Returns the address of a function for gc.callbacks."""
    collector = ctypes.PyDLL(COLLECTOR)
    atexit.register(collector.ridgeline_torch_leave_python)
    homes = [getattr(os, "__file__", None), package_file, __file__]
    folders = [os.fsencode(os.path.dirname(home) + os.sep) for home in homes if home]
    if "TORCHINDUCTOR_CACHE_DIR" in os.environ:
        folders.append(os.fsencode(os.path.abspath(os.environ["TORCHINDUCTOR_CACHE_DIR"]) + os.sep))
    follow = collector.ridgeline_torch_follow_python
    follow.restype = ctypes.c_void_p
    objects = map(ctypes.py_object, (module_call, _command_globals()))
    callback: int | None = follow((ctypes.c_char_p * len(folders))(*folders), len(folders), *objects)
    # A frame has a cell in the place of a variable that a closure shares.
    if callback and "self" not in module_call.co_cellvars:
        _probe_frames(functools.partial(collector.ridgeline_torch_learn_frames, ctypes.py_object(module_call)))
    return callback


def _command_globals() -> dict[str, Any] | None:
    """Those of `python -c`, unless multiprocessing wrote the command."""
    main = vars(sys.modules["__main__"])
    is_generated = any(word.startswith("from multiprocessing.") for word in getattr(sys, "orig_argv", ()))
    return main if getattr(sys, "argv", [])[:1] == ["-c"] and not is_generated else None


def _probe_frames(look: Callable[[], None]) -> None:
    """stack_fingerprint.cpp looks for these two frames, and for what changes between the two calls."""

    def inner(self: object) -> None:
        look()
        look()

    def outer(self: object) -> None:
        inner(object())

    outer(object())


def _observe(torch: ModuleType, collector: ctypes.CDLL) -> str | None:
    """Returns why it could not start."""

    @ctypes.CFUNCTYPE(None)  # type: ignore[untyped-decorator]
    def make_probe() -> None:
        with contextlib.suppress(Exception):
            _make_probe(torch)

    @ctypes.CFUNCTYPE(None)  # type: ignore[untyped-decorator]
    def overflow() -> None:
        with contextlib.suppress(Exception):
            torch.empty(2, dtype=torch.int64, device="cpu").fill_(1 << 63)

    with contextlib.suppress(Exception):
        if (2, 3) <= tuple(map(int, torch.__version__.split(".")[:2])) < (2, 9):
            collector.ridgeline_torch_tolerate_large_integers(overflow)
    collector.ridgeline_torch_start.restype = ctypes.c_char_p
    tensor = None
    with contextlib.suppress(Exception):
        tensor = torch.empty(0, device="cpu")
    problem: bytes | None = collector.ridgeline_torch_start(make_probe)
    # A thread's next operator takes a lock to learn of observers, which must not wait until after a fork. PyTorch
    # shows this one to none.
    with contextlib.suppress(Exception):
        torch.ops.aten.is_complex.default(tensor)
    return None if problem is None else problem.decode()


def _make_probe(torch: ModuleType) -> None:
    """layout.h has these values too."""
    small = torch.empty_strided((2, 3, 5), (100, 20, 2), dtype=torch.float64, device="cpu")
    large = torch.empty((2, 1, 3, 1, 1, 2), dtype=torch.int16, device="cpu")
    inputs = (small, large, small.data_ptr(), 0.25, True, [11, 13])
    torch.autograd._record_function_with_args_exit(torch.autograd._record_function_with_args_enter("probe", *inputs))


def _give_way_to_profiler(torch: ModuleType) -> None:
    """CUPTI serves one profiler at a time, and the program's own comes first."""
    profile = torch.autograd.profiler.profile
    prepare = profile._prepare_trace

    @functools.wraps(prepare)
    def prepare_trace(self: Any) -> Any:
        # The CUDA collector is loaded if the profiler found a GPU.
        with contextlib.suppress(OSError, AttributeError):
            if torch.autograd.ProfilerActivity.CUDA in self.kineto_activities:
                cuda = ctypes.CDLL(os.path.join(COLLECTORS, "libridgeline_cuda.so"), os.RTLD_NOLOAD)
                _finish_gpu_work(torch)
                cuda.ridgeline_cuda_give_way()
        return prepare(self)

    profile._prepare_trace = prepare_trace


def _finish_gpu_work(torch: ModuleType) -> None:
    with contextlib.suppress(RuntimeError):
        if torch.cuda.is_initialized() and not torch.cuda.is_current_stream_capturing():
            torch.cuda.synchronize()


def _marker(torch: ModuleType, after_import: AfterImport, is_dormant: ctypes.c_bool) -> Callable[..., None]:
    """Returns a function that puts annotations around functions of a module, once that is imported."""

    def mark(module_name: str, *functions: tuple[str, Describe]) -> None:
        def mark_all(module: ModuleType) -> None:
            for path, describe in functions:
                owner_name, _, name = path.rpartition(".")
                owner = getattr(module, owner_name, None) if owner_name else module
                # Each release has only some of them.
                if hasattr(owner, name) and not hasattr(getattr(owner, name), "_ridgeline_marked"):
                    setattr(owner, name, _marked(torch, getattr(owner, name), describe, is_dormant))

        after_import(module_name, mark_all)

    return mark


def _mark_phases(torch: ModuleType, mark: Callable[..., None]) -> None:
    def describe_save(given: Sequence[Any]) -> tuple[str, Sequence[Any]]:
        # Pickling a tensor saves its storage, as when one is sent to another process.
        is_pickled = given and isinstance(given[0], (torch.UntypedStorage, torch.storage.TypedStorage))
        return "" if is_pickled else "torch.save (saving)", ()

    mark("torch.serialization", ("save", describe_save))
    vars(torch)["save"] = torch.serialization.save
    mark("safetensors.torch", ("save_file", lambda _: ("safetensors (saving)", ())))
    mark("torch.distributed.checkpoint.state_dict_saver", ("save", lambda _: ("distributed checkpoint (saving)", ())))
    # It skips the optimiser's own step when gradients overflow.
    mark("torch.amp.grad_scaler", ("GradScaler.step", lambda _: ("GradScaler.step", ())))
    mark("torch.nn.modules.module", ("Module.eval", lambda _: ("Module.eval", ())))


def _mark_compiler(mark: Callable[..., None], masks: Any) -> None:
    def kernel_name(autotuner: Any) -> str:
        return str(autotuner.inductor_meta.get("kernel_name", "triton kernel"))

    def describe_run(given: Sequence[Any]) -> tuple[str, Sequence[Any]]:
        name = kernel_name(given[0])
        kept = masks.scores_kept(given[0], given[1:]) if "flex_attention" in name else None
        return f"ridgeline.kernel:{name}", given[1:] if kept is None else (*given[1:], _Integers([kept]))

    mark("torch._dynamo.convert_frame", ("_compile", lambda _: (COMPILING, ())))
    mark(
        "torch.export._trace",
        ("_export", lambda _: (EXPORTING, ())),
        ("_export_for_training", lambda _: (EXPORTING, ())),
    )
    mark("torch.fx.experimental.proxy_tensor", ("_MakefxTracer.trace", lambda _: (TRACING, ())))
    # A backward graph is compiled when it first runs.
    mark("torch._inductor.compile_fx", ("fx_codegen_and_compile", lambda _: (COMPILING, ())))
    for home in ("torch._inductor.codecache", "torch._inductor.output_code"):
        mark(home, ("CompiledFxGraph.__call__", lambda _: ("ridgeline.kernel:Call CompiledFxGraph", ())))
    mark(
        "torch._inductor.runtime.triton_heuristics",
        ("CachingAutotuner.run", describe_run),
        ("CachingAutotuner.precompile", lambda _: (COMPILING, ())),
        (
            "CachingAutotuner.bench",
            lambda given: (f"ridgeline.autotune:{kernel_name(given[0])} (autotuning)", given[2:]),
        ),
    )


def _marked(
    torch: ModuleType, function: Callable[..., Any], describe: Describe, is_dormant: ctypes.c_bool
) -> Callable[..., Any]:
    enter = torch.autograd._record_function_with_args_enter
    leave = torch.autograd._record_function_with_args_exit
    profiler_is_on = torch.autograd._profiler_enabled
    recordable = (torch.Tensor, int, float, _Integers)

    @functools.wraps(function)
    def marked(*arguments: Any, **keywords: Any) -> Any:
        call = None
        try:
            # PyTorch then reports these itself, and its trace should hold nothing of ours.
            if not is_dormant.value and not profiler_is_on():
                name, inputs = describe(arguments)
                recorded = [value if isinstance(value, recordable) else None for value in inputs]
                call = enter(name, *recorded) if name else None
        except Exception:
            call = None
        try:
            return function(*arguments, **keywords)
        finally:
            if call is not None:
                leave(call)

    marked.__dict__["_ridgeline_marked"] = True
    return marked
