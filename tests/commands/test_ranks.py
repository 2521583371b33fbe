"""Who waits for whom."""

import itertools
import os
import random
import shutil
import socket
from pathlib import Path

import pytest

import ridgeline
from made_kineto import f32
from made_steps import MadeSteps
from profiler import PROF_ANALYZE, PROF_RUN, ROOT, Trace, built, record, run, torch_python


def job(extra_us, skipped=(0, 0, 0)):
    """Each of 20 steps computes for 1 ms and the rank's extra, then all-reduces. The hosts' clocks differ."""
    Path("job").mkdir()
    for rank, extra in enumerate(extra_us):
        made = MadeSteps(distributedInfo={"rank": rank})
        made.host_time = 7000 * rank
        transfers = random.Random(1).choices(range(100, 300), k=20)
        for step, transfer in list(enumerate(transfers))[skipped[rank] :]:
            with made.range(f"ProfilerStep#{step}"):
                made.kernel("compute", 1000 + extra)
                made.kernel("ncclDevKernel_AllReduce", transfer + max(extra_us) - extra)
                made.wait()
        made.trace().path.rename(f"job/{rank}.json")
    return Trace("job")


def test_the_slow_rank_is_named_and_the_others_waits_are_exact():
    trace = job([0, 500, 100])
    report = trace.report("ranks")
    assert [(row["rank"], row["wait_ns"], row["waits_for"]) for row in report["rows"]] == [
        (0, 10_000_000, 1),
        (1, 0, None),
        (2, 8_000_000, 1),
    ]
    assert {row["overlap"] for row in report["rows"]} == {0}
    assert report["totals"]["straggler"] == 1
    assert {row["rule"]: row["saving_ns"] for row in trace.rows("advice")}["straggler"] == pytest.approx(
        400_000, rel=0.1
    )


def test_each_collective_names_the_rank_that_came_last():
    rows = job([0, 500, 100]).rows("ranks", "--by", "collective")
    assert [(row["name"], row["last_rank"], row["caused_wait_ns"], row["ranks"]) for row in rows] == 20 * [
        ("ncclDevKernel_AllReduce", 1, 900_000, 3)
    ]


def test_a_time_that_begins_inside_a_collective_has_it_on_every_rank():
    Path("job").mkdir()
    for rank in range(2):
        rank_of_two(rank, f"job/{rank}.json", lambda made, length: made.kernel("ncclKernel_AllReduce", length))
    # Rank 0 waits in the fourth, which rank 1 has not reached.
    fourth = sorted(row["start_ns"] for row in Trace("job").rows("ranks", "--by", "collective"))[3]
    rows = Trace("job").rows("ranks", "--by", "collective", "--from", f"{fourth - 100_000}ns")
    assert [(row["last_rank"], row["caused_wait_ns"]) for row in rows] == 3 * [(1, 300_000)]
    assert min(row["start_ns"] for row in rows) == fourth


def test_even_ranks_have_no_straggler():
    assert job([0, 3, 1]).report("ranks")["totals"]["straggler"] is None


def test_of_two_equally_slow_ranks_neither_is_the_straggler():
    assert job([0, 500, 499]).report("ranks")["totals"]["straggler"] is None


def test_two_jobs_are_not_mixed():
    job([0, 0])
    shutil.copy("job/0.json", "job/again.json")
    result = run(PROF_ANALYZE, "ranks", "job")
    assert (result.returncode, "both hold rank 0" in result.stderr) == (2, True)


def test_collectives_on_the_host_count_beside_gpu_work():
    Path("job").mkdir()
    for rank, (computing, waiting) in enumerate([(100, 900), (900, 100)]):
        made = MadeSteps(distributedInfo={"rank": rank})
        for _ in range(10):
            made.kernel(length=computing)
            made.wait()
            made.work(waiting, "MPI_Allreduce")
        made.trace().path.rename(f"job/{rank}.json")
    rows = Trace("job").rows("ranks")
    assert [(row["compute_ns"], row["wait_ns"], row["overlap"]) for row in rows] == [(1e6, 8e6, 0), (9e6, 0, 0)]


def test_traces_that_start_at_different_steps_line_up():
    assert [row["wait_ns"] for row in job([0, 500, 100], skipped=(2, 0, 3)).rows("ranks")] == [
        17 * 500_000,
        0,
        17 * 400_000,
    ]


def test_saved_results_merge_into_the_same_report():
    whole = job([0, 500, 100]).report("ranks")
    for rank in range(3):
        assert run(PROF_ANALYZE, "ranks", f"job/{rank}.json", "-o", f"{rank}.ranks.json").returncode == 0
    assert run(PROF_ANALYZE, "ranks", "2.ranks.json", "0.ranks.json", "-o", "both.ranks.json").returncode == 0
    assert Trace("both.ranks.json").report("ranks", "1.ranks.json") == whole
    Path("bad.ranks.json").write_text("{}")
    assert "Make it again" in run(PROF_ANALYZE, "ranks", "bad.ranks.json").stderr


def saved_and_direct_reports(*starts_us):
    """Of two files that state no rank. The first computes longer."""
    for number, start_us in enumerate(starts_us):
        made = MadeSteps()
        made.host_time = start_us
        for _ in range(6):
            made.kernel("compute", 400 - 300 * number)
            made.kernel("ncclDevKernel_AllReduce", 100 + 300 * number)
            made.wait()
        made.save(f"{number}.json")
    assert run(PROF_ANALYZE, "ranks", "0.json", "1.json", "-o", "job.ranks.json").returncode == 0
    return Trace("job.ranks.json").report("ranks"), Trace("0.json").report("ranks", "1.json")


def test_saved_ranks_are_numbered_by_position_and_not_by_their_starts():
    saved, direct = saved_and_direct_reports(1_700_000_000_000_500, 1_700_000_000_000_000)
    assert (saved, saved["totals"]["straggler"]) == (direct, 0)


def test_saved_results_are_read_where_only_one_file_has_a_wall_clock():
    saved, direct = saved_and_direct_reports(0, 1_700_000_000_000_000)
    assert saved == direct


def test_a_recorded_gloo_job_names_its_slow_rank():
    torchrun = [
        torch_python(),
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    trace = record([*torchrun, ROOT / "tests/programs/torch_ranks.py"], env={"GLOO_SOCKET_IFNAME": "lo"})
    assert "Rank 1 is the straggler" in trace.result.stderr
    report = trace.report("ranks")
    assert [row["rank"] for row in report["rows"]] == [0, 1]
    assert (report["totals"]["straggler"], report["rows"][0]["waits_for"]) == (1, 1)


def test_under_mpirun_each_rank_has_a_trace_and_one_prints_the_summary():
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "oob_tcp_if_include", "lo", "-n", 2]
    if shutil.which("mpirun") is None:
        pytest.skip("needs Open MPI")
    command = [*mpirun, PROF_RUN, "--", built("examples/opencl_sum")]
    result = run(*command)
    assert result.returncode == 0, result.stderr
    names = [f"opencl_sum.{socket.gethostname()}.rank{rank}.profdb" for rank in (0, 1)]
    assert sorted(path.name for path in Path().glob("*.profdb")) == names
    assert result.stderr.count("Trace complete") == 1
    assert "Next: prof-analyze ranks opencl_sum.*.rank*.profdb" in result.stderr
    assert [row["rank"] for row in Trace(names[1]).rows("ranks", names[0])] == [0, 1]


def test_a_later_job_does_not_share_the_names_of_an_earlier_one():
    Path("true.elsewhere.rank0.profdb").touch()
    os.utime("true.elsewhere.rank0.profdb", (0, 0))
    result = run(PROF_RUN, "--", "true", env={"RANK": 3, "WORLD_SIZE": 4})
    assert (result.returncode, result.stderr) == (0, "")
    assert Path(f"true-2.{socket.gethostname()}.rank3.profdb").exists()


@pytest.mark.usefixtures("commands_on_path")
def test_a_dask_cluster_gives_the_same_report_from_several_workers():
    distributed = pytest.importorskip("distributed")
    whole = job([0, 500, 100]).report("ranks")
    with distributed.Client(n_workers=3, threads_per_worker=1, dashboard_address=None) as client:
        result = ridgeline.ranks(Path("job").iterdir(), client)
    assert result.data == whole == ridgeline.ranks("job").data
    assert "Rank 1 is the straggler" in str(result)


@pytest.mark.usefixtures("commands_on_path")
def test_the_packages_result_has_the_commands_options_and_outlives_its_traces():
    part = job([0, 500, 100]).report("ranks", "--by", "collective", "--from", "15ms", "--to", "30ms")
    result = ridgeline.ranks("job", by="collective", from_="15ms", to="30ms")
    assert result.data == part != ridgeline.ranks("job", by="collective").data
    Path("job").rename("elsewhere")
    assert "Rank 1 is the straggler" in str(result)


def rank_of_two(rank, path, communicate, first_step=0, start_us=0, **members):
    """Rank 1 computes 300 us longer in each of six steps, which rank 0 spends waiting."""
    made = MadeSteps(**{"distributedInfo": {"rank": rank, "world_size": 2}, **members})
    made.host_time = made.gpu_time = start_us + rank
    for step in range(first_step, first_step + 6):
        with made.range(f"ProfilerStep#{step}"):
            made.kernel("compute", 200 + 300 * rank)
            communicate(made, 400 - 300 * rank)
            made.wait()
    save(made, path, 100 + rank)


def save(made, path, pid):
    for event in made.events:
        event["pid"] = event["pid"] and pid
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    made.trace().path.rename(path)


def all_reduce(made, length):
    made.kernel("ncclDevKernel_AllReduce", length)


def waits_in(folder):
    report = Trace(folder).report("ranks")
    return {row["rank"]: row["wait_ns"] for row in report["rows"]}, report["totals"]["straggler"]


@pytest.mark.parametrize(
    ("kernel", "communicates"),
    [
        ("void vllm::cross_device_reduce_2stage<half, 2>(int)", True),
        ("_ZN5aiter26cross_device_reduce_1stageIfLi2EEEvi", True),
        ("void (anonymous namespace)::one_shot_all_reduce_kernel<float, 16>(int)", True),
        ("void (anonymous namespace)::multimem_all_gather_kernel<16>(int)", True),
        ("void deep_ep::internode_ll::dispatch<true, 7168>(int)", True),
        ("void deep_ep::intranode::combine<float, 8>(int)", True),
        ("void flashinfer::trtllm_allreduce_fusion::allreduce_fusion_kernel_oneshot_lamport<2>(int)", True),
        ("void deep_ep::layout::get_dispatch_layout<256>(int)", False),
        ("triton_poi_fused_all_reduce_mul_0", False),
        ("void at::native::reduce_kernel<512, AllReduceOp>(int)", False),
        ("all_gather_matmul_kernel", False),
        ("small_gather_kernel", False),
        ("(anonymous namespace)::barrier_kernel(unsigned int**, int)", True),
        ("barrier_kernel(float*)", False),
        ("void block_all_reduce_sum_f32_kernel<256>(float*, int)", False),
    ],
)
def test_communication_of_any_library(kernel, communicates):
    for rank in (0, 1):
        rank_of_two(rank, f"job/{rank}.json", lambda made, length: made.kernel(kernel, length, grid=(8, 1, 1)))
    assert waits_in("job") == (({0: 1_800_000, 1: 0}, 1) if communicates else ({0: None, 1: None}, None))
    assert ("underfilled" in [row["rule"] for row in Trace("job").rows("advice")]) != communicates


@pytest.mark.parametrize("says", ["peers", "operators", "nothing"])
def test_a_send_meets_the_receive_of_its_peer_and_no_other(says):
    """Rank 0 sends to rank 1 and waits for it. Rank 2 sends to rank 3, for longer, and neither waits."""
    for rank, length in enumerate((400, 100, 900, 900)):
        made = MadeSteps(distributedInfo={"rank": rank, "world_size": 4})
        operation, key, operator = (
            ("recv", "Src Rank", "c10d::recv_") if rank % 2 else ("send", "Dst Rank", "c10d::send")
        )
        described = {"Collective name": operation, "Process Group Ranks": "[0, 1, 2, 3]"}
        for _ in range(6):
            with made.operator(operator, (f32(8),), None, rank ^ 1 if says == "operators" else None, 0):
                made.kernel(
                    "ncclDevKernel_SendRecv", length, **described, **({key: rank ^ 1} if says == "peers" else {})
                )
            made.wait()
        save(made, f"job/{rank}.json", 100 + rank)
    expected = [None] * 4 if says == "nothing" else [1_800_000, 0, 0, 0]
    assert waits_in("job")[0] == dict(enumerate(expected))


@pytest.mark.parametrize(
    ("ranks", "operation", "lines_up"), [(2, "coalesced", True), (4, "coalesced", False), (4, "all_to_allv", True)]
)
def test_batches_of_messages_line_up_only_if_it_is_known_who_takes_part(ranks, operation, lines_up):
    for rank in range(ranks):
        made = MadeSteps(distributedInfo={"rank": rank, "world_size": ranks})
        made.kernel("ncclDevKernel_SendRecv", 100 if rank else 400, **{"Collective name": operation})
        save(made, f"job/{rank}.json", 100 + rank)
    assert waits_in("job")[0][0] == (300_000 if lines_up else None)


def test_messages_on_the_host_are_communication():
    for rank, name in enumerate(("gloo:send", "gloo:recv")):
        made = MadeSteps(distributedInfo={"rank": rank, "world_size": 2})
        made.add("cpu_op", "aten::mm", 0, 10, {})
        made.add("user_annotation", name, 10, 40, {})
        save(made, f"job/{rank}.json", 100 + rank)
    assert [(row["communication_ns"], row["wait_ns"]) for row in Trace("job").rows("ranks")] == 2 * [(40_000, None)]


def test_two_runs_in_one_folder_are_not_mixed():
    for attempt in (0, 1):
        made = MadeSteps(distributedInfo={"rank": 0, "world_size": 2}, baseTimeNanoseconds=10**12 * (attempt + 1))
        made.kernel()
        save(made, f"log/{attempt}.json", 100 + attempt)
    result = run(PROF_ANALYZE, "log")
    assert (result.returncode, "different runs" in result.stderr) == (2, True)


def test_the_size_of_a_group_is_read_whatever_inputs_follow_it():
    for later_inputs in ([], [True]):
        made = MadeSteps()
        with made.operator("c10d::allreduce_", (f32(1000),)):
            made.call("record_param_comms", *[None] * 9, 8, *later_inputs, kernel="ncclDevKernel_AllReduce", length=1)
        assert made.trace().rows("roofline")[0]["bus_bytes_per_s"] == pytest.approx(4e9 * 2 * 7 / 8)


def test_profiling_cycles_of_one_process_are_one_rank():
    for rank, cycle in itertools.product((0, 1), (1, 0)):
        rank_of_two(rank, f"log/run/{rank}.{1 - cycle}.json", all_reduce, 10 * cycle, 500_000 * cycle)
    assert waits_in("log") == ({0: 3_600_000, 1: 0}, 1)
    trace = Trace("log")
    steps = trace.rows("steps")
    assert [row["rank"] for row in steps] == 12 * [0] + 12 * [1]
    assert max(row["span_ns"] for row in steps) < 700_000
    assert (trace.totals()["devices"], trace.totals()["gpu_idle_ns"]) == (2, None)
    assert len(trace.rows("sql", "SELECT * FROM processes")) == 2


def test_cycles_without_a_rank_get_none():
    for cycle in (0, 1):
        rank_of_two(0, f"log/{cycle}.json", all_reduce, 10 * cycle, 500_000 * cycle, distributedInfo={})
    assert [row["rank"] for row in Trace("log").rows("steps")] == 12 * [None]
    assert [row["kernel_ns"] for row in Trace("log").rows("ranks")] == [12 * 600_000]


@pytest.mark.parametrize("members", [{}, {"distributedInfo": {}}], ids=["stated", "by position"])
def test_a_front_end_is_no_rank(members):
    front = MadeSteps()
    with front.operator("aten::empty"):
        front.work(5)
    save(front, "job/a_front_end.json", 50)
    for rank in (0, 1):
        rank_of_two(rank, f"job/rank{rank}.json", all_reduce, **members)
    assert waits_in("job") == ({0: 1_800_000, 1: 0}, 1)
    ranks = Trace("job").rows("sql", "SELECT pid, rank FROM processes ORDER BY pid")
    assert [tuple(row.values()) for row in ranks] == [(50, None), (100, 0), (101, 1)]


def test_with_ranks_missing_no_straggler_is_named():
    for rank in (0, 1):
        rank_of_two(rank, f"job/{rank}.json", all_reduce, distributedInfo={"rank": 2 * rank, "world_size": 6})
    trace = Trace("job")
    report = trace.report("ranks")
    [warning] = report["warnings"]
    assert (warning["code"], warning["count"], report["totals"]["straggler"]) == ("ranks_missing", 4, None)
    assert warning["message"].endswith("Missing: 1, 3 to 5.")
    assert trace.warnings() == {"ranks_missing": 4}
    assert "straggler" not in [row["rule"] for row in trace.rows("advice")]
    trace.export()
    assert Trace("export.json").warnings() == {"ranks_missing": 4}


@pytest.mark.parametrize("first", ["job/0.json", "job/a/0.json"])
def test_ranks_in_subfolders_are_read(first):
    rank_of_two(0, first, all_reduce)
    rank_of_two(1, "job/b/deeper/1.json", all_reduce)
    assert waits_in("job") == ({0: 1_800_000, 1: 0}, 1)


def test_runs_in_subfolders_are_not_mixed():
    for rank in (0, 1):
        rank_of_two(rank, f"logs/job/{rank}.json", all_reduce)
    shutil.copytree("logs/job", "logs/other")
    result = run(PROF_ANALYZE, "logs")
    assert (result.returncode, "different runs" in result.stderr) == (2, True)
    Path("logs/other").rename("logs/job/older")
    assert Trace("logs/job").totals()["kernels"] == 24


def test_a_time_means_the_same_for_every_file():
    for rank in (0, 1):
        rank_of_two(rank, f"job/{rank}.json", all_reduce, start_us=2000 * rank)
    trace = Trace("job")
    kernels = trace.rows("sql", "SELECT sum(duration_ns) AS ns FROM kernels WHERE start_ns < 3e6 GROUP BY rank")
    assert [row["kernel_ns"] for row in trace.rows("ranks", "--to", "3ms")] == [row["ns"] for row in kernels]
