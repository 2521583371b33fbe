"""One program, as each of several profilers would write it. Each step uploads 4 kB and runs two kernels."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

STEP_NS = 1_000_000
ORIGIN_NS = 5_000_000_000
UPLOAD = "upload"
# A name, and its call's start, its own start and its length within the step.
WORK = [(UPLOAD, 10_000, 20_000, 30_000), ("_Z5scalePf", 30_000, 60_000, 200_000), ("blur", 50_000, 260_000, 600_000)]
CALL_NS = 5_000
AGENT = {"product_name": "AMD Instinct MI300X", "cu_count": 304, "gfx_target_version": 90402, "wave_front_size": 64}


def step_starts(steps):
    return range(ORIGIN_NS, ORIGIN_NS + steps * STEP_NS, STEP_NS)


def all_work(steps):
    """Yields a number, the position in WORK, and the times of the call and of the work."""
    number = 0
    for step in step_starts(steps):
        for position, (_, call, start, length) in enumerate(WORK):
            number += 1
            yield number, position, (step + call, step + call + CALL_NS), (step + start, step + start + length)


def saved(path, content):
    Path(path).write_text(json.dumps(content))
    return Path(path)


def rocprofv3(path, steps):
    def record(kind, operation, number, times):
        timed = {"start_timestamp": times[0], "end_timestamp": times[1]}
        return {"kind": kind, "operation": operation, "correlation_id": {"internal": number}, "thread_id": 8, **timed}

    gpu, cpu = {"handle": 22}, {"handle": 21}
    records = {"kernel_dispatch": [], "hip_api": [], "marker_api": [], "memory_copy": []}
    for number, position, call, times in all_work(steps):
        records["hip_api"].append(record(1, min(position, 1), number, call))
        if position == 0:
            ends = {"src_agent_id": cpu, "dst_agent_id": gpu, "bytes": 4096}
            records["memory_copy"].append({**record(3, 1, number, times), **ends})
            continue
        sizes = {"grid_size": {"x": 1024, "y": 1, "z": 1}, "workgroup_size": {"x": 256, "y": 1, "z": 1}}
        dispatch = {"agent_id": gpu, "kernel_id": position, **sizes}
        records["kernel_dispatch"].append({**record(4, 0, number, times), "dispatch_info": dispatch})
    first_range = steps * len(WORK) + 1
    for number, start in enumerate(step_starts(steps), first_range):
        records["marker_api"].append(record(2, 0, number, (start, start + STEP_NS)))
    kinds = {
        "NONE": [],
        "HIP_RUNTIME_API": ["hipMemcpyAsync", "hipLaunchKernel"],
        "MARKER_CORE_RANGE_API": ["roctxThreadRangeA"],
        "MEMORY_COPY": ["MEMORY_COPY_NONE", "MEMORY_COPY_HOST_TO_DEVICE"],
    }
    process = {
        "metadata": {"pid": 8, "command": ["/bin/filter"], "node": {"hostname": "node"}},
        "agents": [{"id": cpu, "type": 1}, {"id": gpu, "type": 2, "gpu_index": 0, **AGENT}],
        "strings": {
            "buffer_records": [{"kind": kind, "operations": names} for kind, names in kinds.items()],
            "marker_api": [{"key": first_range + step, "value": "step"} for step in range(steps)],
        },
        "kernel_symbols": [{"kernel_id": i, "kernel_name": f"{WORK[i][0]}.kd", "arch_vgpr_count": 32} for i in (1, 2)],
        "buffer_records": records,
    }
    return saved(path, {"rocprofiler-sdk-tool": [process]})


class Rocpd:
    """With `has_tracks`, times and places are in tables of their own, as in version 4.0 of the schema."""

    def __init__(self, database, has_tracks):
        self.database, self.has_tracks, self.tracks = database, has_tracks, {}

    def add(self, table, **values):
        name = f"rocpd_{table}_0a1b_2c"
        columns = ", ".join(f'"{column}"' for column in values)
        self.database.execute(f"CREATE TABLE IF NOT EXISTS {name} (id INTEGER PRIMARY KEY, {columns})")
        marks = ", ".join("?" * len(values))
        return self.database.execute(f"INSERT INTO {name} ({columns}) VALUES ({marks})", [*values.values()]).lastrowid

    def event(self, table, number, times, category, message="", **values):
        extra = json.dumps({"message": message})
        values["event_id"] = self.add("event", stack_id=number, category_id=category, extdata=extra)
        place = {"tid": 1, "agent_id": 2, "stream_id": 0}
        if not self.has_tracks:
            return self.add(table, start=times[0], end=times[1], **place, **values)
        if table not in self.tracks:
            self.tracks[table] = self.add("track", **place)
        start, end = (self.add("timestamp", value=time) for time in times)
        return self.add(table, start_id=start, end_id=end, track_id=self.tracks[table], **values)


def rocpd(path, steps, has_tracks=False):
    with closing(sqlite3.connect(path)) as database, database:
        file = Rocpd(database, has_tracks)
        file.add("info_node", hostname="node")
        file.add("info_process", pid=8, command="/bin/filter --fast")
        file.add("info_thread", tid=8)
        file.add("info_agent", type="CPU", type_index=0, product_name="", extdata="{}")
        file.add("info_agent", type="GPU", type_index=0, product_name=AGENT["product_name"], extdata=json.dumps(AGENT))
        for name, *_ in WORK[1:]:
            file.add("info_kernel_symbol", kernel_name=f"{name}.kd", arch_vgpr_count=32, accum_vgpr_count=0)
        texts = "HIP_RUNTIME_API_EXT MARKER_CORE_RANGE_API hipMemcpyAsync hipLaunchKernel MEMORY_COPY_HOST_TO_DEVICE"
        hip, marker, copy_call, launch, upload = (file.add("string", string=text) for text in texts.split())
        sizes = {f"{kind}_size_{axis}": 1 for kind in ("grid", "workgroup") for axis in "xyz"}
        sizes.update(grid_size_x=1024, workgroup_size_x=256, group_segment_size=0, private_segment_size=0)
        for number, position, call, times in all_work(steps):
            file.event("region", number, call, hip, name_id=launch if position else copy_call)
            if position:
                file.event("kernel_dispatch", number, times, None, kernel_id=position, **sizes)
            else:
                file.event(
                    "memory_copy", number, times, None, name_id=upload, size=4096, src_agent_id=1, dst_agent_id=2
                )
        for start in step_starts(steps):
            file.event("region", 0, (start, start + STEP_NS), marker, "step", name_id=marker)
    return Path(path)


def rocpd_with_tracks(path, steps):
    return rocpd(path, steps, has_tracks=True)


def rocprof(path, steps):
    def event(name, pid, tid, times, **more):
        timed = {"ts": str(times[0] // 1000), "dur": str((times[1] - times[0]) // 1000)}
        given = {"BeginNs": str(times[0]), "EndNs": str(times[1]), **more}
        return {"ph": "X", "name": name, "pid": str(pid), "tid": str(tid), **timed, "args": given}

    events = [{}]
    events += [event("step", 0, 8, (start, start + STEP_NS)) for start in step_starts(steps)]
    for number, position, call, times in all_work(steps):
        events.append(event("hipLaunchKernel" if position else "hipMemcpyAsync", 2, 8, call, args="()"))
        events.append(event(WORK[position][0] if position else "CopyHostToDevice", 6, 0, times, **{"dev-id": "0"}))
        arrow = {"cat": "DataFlow", "id": number, "name": "dep"}
        events.append({**arrow, "ph": "s", "ts": call[1] // 1000, "pid": 2, "tid": 8})
        events.append({**arrow, "ph": "t", "ts": times[0] // 1000, "pid": 6, "tid": 0})
    return saved(path, {"traceEvents": events})


def in_microseconds(name, pid, tid, times, **arguments):
    timed = {"ts": times[0] // 1000, "dur": (times[1] - times[0]) // 1000}
    return {"ph": "X", "name": name, "pid": pid, "tid": tid, **timed, "args": arguments}


def onnx_runtime(path, steps):
    events = [{"cat": "Session", **in_microseconds("model_loading_uri", 8, 8, (0, 1000))}]
    shapes = {"input_type_shape": [{"float": [8, 16]}, {"float": [16, 4]}], "output_type_shape": [{"float": [8, 4]}]}
    for _, position, call, times in all_work(steps):
        operator = ["MemcpyFromHost", "Add", "MatMul"][position]
        node = f"/head/{operator}_kernel_time"
        given = {"op_name": operator, "provider": "CUDAExecutionProvider", **shapes}
        events.append({"cat": "Node", **in_microseconds(node, 8, 8, call, **given)})
        sizes = {f"{kind}_{axis}": "1" for kind in ("grid", "block") for axis in "xyz"}
        given = {"op_name": operator, "parent_name": node, "stream": "7", **sizes, "grid_x": "4", "block_x": "256"}
        name = WORK[position][0] if position else "MemcpyHostToDevice"
        events.append({"cat": "Kernel", **in_microseconds(name, -1, -1, times, **given)})
    for start in step_starts(steps):
        events.append({"cat": "Session", **in_microseconds("model_run", 8, 8, (start, start + STEP_NS))})
    return saved(path, events)


def xprof_events(steps):
    """Yields whether it is on the GPU, a name, its times and its stats."""
    for number, start in enumerate(step_starts(steps)):
        yield False, "train", (start, start + STEP_NS), {"step_num": number, "_r": 1}
    for number, position, call, times in all_work(steps):
        name = WORK[position][0] if position else "MemcpyH2D"
        yield False, name, call, {"correlation_id": number}
        shape = "regs:32 static_shared:0 dynamic_shared:0 grid:4,1,1 block:256,1,1"
        copy = "kind_src:pinned kind_dst:device size:4096 dest:0 async:1"
        stats = {"kernel_details": shape, "hlo_op": "fusion.3"} if position else {"memcpy_details": copy}
        yield True, name, times, {"correlation_id": number, **stats}


def xprof_json(path, steps):
    rows = [("process_name", 1, 0, "/device:GPU:0"), ("thread_name", 1, 13, "Stream #13(Compute)")]
    rows += [("process_name", 701, 0, "/host:CPU"), ("thread_name", 701, 8, "python")]
    events = [
        {"ph": "M", "name": kind, "pid": pid, "tid": tid, "args": {"name": name}} for kind, pid, tid, name in rows
    ]
    for on_gpu, name, times, stats in xprof_events(steps):
        place = (1, 13) if on_gpu else (701, 8)
        events.append(in_microseconds(name, *place, times, **{key: str(value) for key, value in stats.items()}))
    return saved(path, {"displayTimeUnit": "ns", "traceEvents": [*events, {}]})


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def plane(name, line_id, line_name, events):
    """Each event is a name, its times and its stats."""
    kinds, stat_kinds, encoded = {}, {}, []
    for kind, (start, end), stats in events:
        event = field(1, kinds.setdefault(kind, len(kinds) + 1)) + field(2, 1000 * start)
        for key, value in stats.items():
            stat = field(1, stat_kinds.setdefault(key, len(stat_kinds) + 1))
            event += field(4, stat + field(4 if isinstance(value, int) else 5, value))
        encoded.append(field(4, event + field(3, 1000 * (end - start))))
    content = field(2, name) + field(3, field(1, line_id) + field(2, line_name) + b"".join(encoded))
    for number, table in ((4, kinds), (5, stat_kinds)):
        content += b"".join(field(number, field(1, i) + field(2, field(2, text))) for text, i in table.items())
    return field(1, content)


def plane_of_program(name, instructions):
    """Each instruction is a name and an opcode, in the order in which they run."""
    numbered = list(enumerate(instructions, 1))
    shape = field(3, field(2, 11) + field(3, 4))
    listed = b"".join(field(2, field(1, own) + field(2, code) + shape + field(35, i)) for i, (own, code) in numbered)
    schedule = field(1, field(1, 1) + field(2, b"".join(field(1, i) for i, _ in numbered)))
    program = field(1, field(3, listed + field(5, 1)) + field(7, schedule))
    kind = field(2, name) + field(5, field(6, program))
    return field(1, field(2, "/host:metadata") + field(4, field(1, 1) + field(2, kind)))


def xplane(path, steps, warning=None):
    on_gpu, on_host = ([event for side, *event in xprof_events(steps) if side == wanted] for wanted in (True, False))
    planes = plane("/device:GPU:0", 13, "Stream #13(Compute)", on_gpu) + plane("/host:CPU", 8, "python", on_host)
    Path(path).write_bytes(planes + (field(3, warning) if warning else b""))
    return Path(path)


WRITERS = [rocprofv3, rocpd, rocpd_with_tracks, rocprof, onnx_runtime, xprof_json, xplane]
