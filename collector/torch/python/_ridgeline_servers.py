"""Gives the steps of vLLM and SGLang the names that those servers use only under their own profilers.

It reads nothing but the scheduler's numbers on the host. A release that keeps them elsewhere gets no names.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence


class _Lengths:
    """Sums over requests, each of which has new tokens (its queries) and tokens in all (its keys)."""

    def __init__(self) -> None:
        self.requests = self.queries = self.keys = self.squares = self.products = 0

    def add(self, queries: int, keys: int) -> None:
        self.requests += 1
        self.queries += queries
        self.keys += keys
        self.squares += queries * queries
        self.products += queries * keys

    def as_vllm_writes(self) -> str:
        return f"{self.requests}(sq{self.queries}sk{self.keys}sqsq{self.squares}sqsk{self.products})"

    def as_sglang_writes(self, kind: str) -> str:
        return f" {kind}_sq={self.queries} {kind}_sk={self.keys} {kind}_sqsq={self.squares} {kind}_sqsk={self.products}"


def _describe_vllm_step(given: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    scheduled = given[1]
    running = scheduled.scheduled_cached_reqs
    new = {request.req_id: request.num_computed_tokens for request in scheduled.scheduled_new_reqs}
    earlier = {name: running.num_computed_tokens[position] for position, name in enumerate(running.req_ids)}
    context, generation = _Lengths(), _Lengths()
    for name, tokens in scheduled.num_scheduled_tokens.items():
        kind = context if name in new or running.is_context_phase(name) else generation
        kind.add(tokens, tokens + (new[name] if name in new else earlier[name]))
    total = context.queries + generation.queries
    step = f"execute_{total}_context_{context.as_vllm_writes()}_generation_{generation.as_vllm_writes()}"
    return step if total else "", ()


def _describe_sglang_step(given: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    runner, batch = given[:2]
    mode = batch.forward_mode.name
    if runner.is_draft_worker or mode not in ("EXTEND", "MIXED", "DECODE", "TARGET_VERIFY"):
        return "", ()
    name = f"step[{mode} bs={batch.batch_size}"
    lengths = _Lengths()
    if mode in ("EXTEND", "MIXED"):
        for position, tokens in enumerate(batch.extend_seq_lens_cpu):
            lengths.add(tokens, tokens + batch.extend_prefix_lens_cpu[position])
        name += lengths.as_sglang_writes("c")
    elif mode == "DECODE" and batch.seq_lens_cpu is not None:
        for keys in batch.seq_lens_cpu.tolist():
            lengths.add(1, keys)
        name += lengths.as_sglang_writes("g")
    return name + "]", ()


def mark_steps(mark: Callable[..., None]) -> None:
    mark("vllm.v1.worker.gpu_worker", ("Worker.execute_model", _describe_vllm_step))
    mark("sglang.srt.model_executor.model_runner", ("ModelRunner.forward", _describe_sglang_step))
