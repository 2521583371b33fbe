-- The SQL interface; docs/sql.md describes each column. Views whose names start with an underscore are private.
-- CROSS JOIN fixes the join order, so that each lane is read as one range of its table.

CREATE VIEW trace AS SELECT
  1 AS id,
  (SELECT CASE WHEN count(DISTINCT rank) = 1 THEN min(rank) END FROM sources) AS rank,
  (SELECT CASE WHEN count(DISTINCT host) = 1 THEN min(host) END FROM sources) AS host,
  (SELECT value FROM meta WHERE key = 'source') AS source,
  (SELECT value FROM meta WHERE key = 'origin_unix_ns') AS origin_unix_ns,
  (SELECT value FROM meta WHERE key = 'start_ns') AS start_ns,
  (SELECT value FROM meta WHERE key = 'end_ns') AS end_ns,
  (SELECT value FROM meta WHERE key = 'command') AS command,
  (SELECT value FROM meta WHERE key = 'exit_status') AS exit_status,
  EXISTS (SELECT 1 FROM meta WHERE key = 'finished') AND NOT EXISTS (SELECT 1 FROM anomaly_counts WHERE is_loss)
    AS complete;

CREATE VIEW warnings AS
SELECT a.rowid AS id, t.rank, t.host, a.code, a.count, a.is_loss, a.message || coalesce(' ' || a.detail, '') AS message
FROM anomaly_counts a CROSS JOIN trace t;

CREATE VIEW processes AS
SELECT p.id, s.rank, s.host, p.pid, p.name, p.labels, p.sort_index, s.distributed_info
FROM process_list p JOIN sources s ON s.id = p.source;

CREATE VIEW threads AS
SELECT t.id, p.rank, p.host, p.pid, t.number AS tid, t.name, t.sort_index
FROM tracks t JOIN processes p ON p.id = t.process WHERE t.kind = 0;

CREATE VIEW devices AS
SELECT d.id, s.rank, s.host, d.ordinal AS device, d.api, d.name, d.sms, d.compute_major, d.compute_minor,
  d.memory_bytes, d.cache_bytes, d.clock_khz, d.memory_clock_khz, d.memory_bus_bits, d.warp_size, d.threads_per_block,
  d.threads_per_sm, d.blocks_per_sm, d.registers_per_sm, d.shared_bytes_per_block, d.shared_bytes_per_sm,
  d.calibration
FROM device_list d JOIN sources s ON s.id = d.source;

CREATE VIEW _lanes AS
SELECT l.id AS lane, l.track, l.depth, t.kind AS track_kind, t.number, t.ordinal AS device, t.device AS device_id,
  t.name AS track_name, p.rank, p.host, p.pid
FROM lanes l JOIN tracks t ON t.id = l.track JOIN processes p ON p.id = t.process;

CREATE VIEW _sites AS
SELECT id, (SELECT text FROM strings WHERE id = file) AS file, line,
  (SELECT text FROM strings WHERE id = module) AS module, (SELECT text FROM strings WHERE id = stack) AS stack
FROM sites;

CREATE VIEW _work AS
SELECT e.id, l.rank, l.host, l.pid, l.device, l.device_id, l.number AS stream,
  (SELECT text FROM strings WHERE id = c.name) AS name,
  CASE WHEN e.duration IS NOT NULL THEN e.start END AS start_ns, e.start + e.duration AS end_ns,
  e.duration AS duration_ns, e.start - e.queued_lead AS queued_ns, e.start - e.submitted_lead AS submitted_ns,
  e.launch AS launch_id, e.start - e.launch_lead AS launch_start_ns,
  e.start - e.launch_lead + e.launch_duration AS launch_end_ns, e.delay_ns,
  (SELECT s.text FROM labels b JOIN strings s ON s.id = b.name WHERE b.id = e.operator_label) AS operator,
  (SELECT s.text FROM labels b JOIN strings s ON s.id = b.tensors WHERE b.id = e.operator_label) AS operator_inputs,
  (SELECT s.text FROM labels b JOIN strings s ON s.id = b.name WHERE b.id = e.forward_label) AS forward_operator,
  CASE e.pass WHEN 0 THEN 'forward' WHEN 1 THEN 'backward' WHEN 2 THEN 'optimizer' WHEN 3 THEN 'compilation' END AS pass,
  (SELECT s.file FROM labels b JOIN _sites s ON s.id = b.site
    WHERE b.id = coalesce(e.operator_label, (SELECT label FROM operator_levels WHERE id = e.path))) AS file,
  (SELECT s.line FROM labels b JOIN _sites s ON s.id = b.site
    WHERE b.id = coalesce(e.operator_label, (SELECT label FROM operator_levels WHERE id = e.path))) AS line,
  (SELECT s.module FROM labels b JOIN _sites s ON s.id = b.site WHERE b.id = e.operator_label) AS module,
  e.operator AS operator_id, e.correlation, e.graph, e.graph_node, e.bytes,
  (SELECT replace(text, char(1), coalesce(e.external_id, '')) FROM strings WHERE id = e.arguments) AS arguments,
  (SELECT text FROM strings WHERE id = c.program) AS program,
  (SELECT text FROM strings WHERE id = c.build_options) AS build_options,
  CASE c.direction WHEN 1 THEN 'HtoD' WHEN 2 THEN 'DtoH' WHEN 3 THEN 'DtoD' WHEN 4 THEN 'HtoH' WHEN 5 THEN 'PtoP' END
    AS direction,
  CASE c.memory WHEN 1 THEN 'pageable' WHEN 2 THEN 'pinned' WHEN 3 THEN 'device' WHEN 4 THEN 'managed'
    WHEN 5 THEN 'mapped' END AS memory,
  c.kind, c.grid_x, c.grid_y, c.grid_z, c.block_x, c.block_y, c.block_z, c.global_x, c.global_y, c.global_z,
  c.registers, c.shared_bytes, c.local_bytes
FROM _lanes l CROSS JOIN work_events e ON e.lane = l.lane CROSS JOIN configs c ON c.id = e.config;

CREATE VIEW kernels AS
SELECT id, rank, host, name, start_ns, end_ns, duration_ns, pid, device, device_id, stream,
  grid_x, grid_y, grid_z, block_x, block_y, block_z, global_x, global_y, global_z, registers, shared_bytes, local_bytes,
  launch_id, launch_start_ns, launch_end_ns, delay_ns, queued_ns, submitted_ns, correlation, graph, graph_node,
  operator, operator_id, operator_inputs, forward_operator, pass, file, line, module, program, build_options, arguments
FROM _work WHERE kind = 0;

CREATE VIEW memcpys AS
SELECT id, rank, host, name, direction, memory, CASE WHEN memory IS NOT 'mapped' THEN bytes END AS bytes,
  CASE WHEN memory IS 'mapped' THEN bytes END AS mapped_bytes, start_ns, end_ns, duration_ns, pid, device, device_id,
  stream, launch_id, launch_start_ns, launch_end_ns, queued_ns, submitted_ns, correlation, graph, graph_node,
  operator, operator_id, operator_inputs, forward_operator, pass, file, line, module, arguments
FROM _work WHERE kind = 1;

CREATE VIEW memsets AS
SELECT id, rank, host, name, bytes, start_ns, end_ns, duration_ns, pid, device, device_id, stream,
  launch_id, launch_start_ns, launch_end_ns, queued_ns, submitted_ns, correlation, graph, graph_node,
  operator, operator_id, operator_inputs, forward_operator, pass, file, line, module, arguments
FROM _work WHERE kind = 2;

CREATE VIEW _slices AS
SELECT e.id, l.rank, l.host, (SELECT text FROM strings WHERE id = b.name) AS name,
  (SELECT text FROM strings WHERE id = b.category) AS category,
  (SELECT text FROM strings WHERE id = b.domain) AS domain,
  e.start AS start_ns, e.start + e.duration AS end_ns, e.duration AS duration_ns,
  max(e.duration - e.child_ns, 0) AS self_ns, l.pid, l.number AS tid, l.depth, e.parent AS parent_id,
  CASE WHEN b.kind = 1 THEN e.correlation END AS correlation,
  (SELECT coalesce(substr(tensors, 1, length(tensors) - 1) || ',' || substr(rest, 2), tensors, rest) FROM (SELECT
    (SELECT text FROM strings WHERE id = b.tensors) AS tensors,
    (SELECT replace(replace(replace(replace(text, char(1), coalesce(e.external_id, '')),
      char(2), coalesce(e.second_id, '')), char(3), coalesce(e.event_index, '')), char(4), coalesce(e.sequence % 1099511627776, ''))
      FROM strings WHERE id = e.arguments) AS rest)) AS arguments,
  e.gpu_ns, e.start + e.gpu_start_lag AS gpu_start_ns, e.start + e.gpu_end_lag AS gpu_end_ns, b.kind, l.track_kind,
  (SELECT forward FROM backward_links WHERE id = e.id) AS forward_id,
  (SELECT file FROM _sites WHERE id = b.site) AS file, (SELECT line FROM _sites WHERE id = b.site) AS line,
  (SELECT module FROM _sites WHERE id = b.site) AS module, (SELECT stack FROM _sites WHERE id = b.site) AS stack
FROM _lanes l CROSS JOIN slice_events e ON e.lane = l.lane CROSS JOIN labels b ON b.id = e.label;

CREATE VIEW slices AS
SELECT id, rank, host, name, category, domain, start_ns, end_ns, duration_ns, self_ns, pid, tid, depth, parent_id,
  correlation, arguments, gpu_ns, gpu_start_ns, gpu_end_ns, forward_id, file, line, module, stack
FROM _slices WHERE track_kind <> 1 AND kind < 5;

CREATE VIEW samples AS
SELECT id, rank, host, pid, tid, start_ns, end_ns, duration_ns, category AS state, nullif(name, category) AS function, file, line,
  domain AS leaf, stack, json_extract(arguments, '$.gil_holder') AS gil_holder_tid
FROM _slices WHERE track_kind = 6;

CREATE VIEW _inspections AS
SELECT e.id, w.id AS kernel_id, i.rank, i.host, i.pid, s.text AS found, json_extract(s.text, '$.configuration') AS configuration,
  (SELECT n.text FROM configs c JOIN strings n ON n.id = c.name WHERE c.id = w.config) AS name
FROM _lanes i CROSS JOIN slice_events e ON e.lane = i.lane CROSS JOIN strings s ON s.id = e.arguments
  CROSS JOIN _lanes l ON l.pid = i.pid AND l.host IS i.host
  CROSS JOIN work_events w ON w.lane = l.lane AND w.start BETWEEN e.start AND e.start + e.duration
WHERE i.track_name = 'Inspecting a kernel' AND w.correlation = json_extract(s.text, '$.launch');

CREATE VIEW kernel_counts AS
SELECT i.id, kernel_id, rank, host, pid, name, configuration, c.key AS counter, c.value
FROM _inspections i CROSS JOIN json_each(found, '$.counts') c;

CREATE VIEW kernel_stalls AS
SELECT i.id, kernel_id, rank, host, pid, name, configuration, json_extract(c.value, '$.file') AS file,
  json_extract(c.value, '$.line') AS line, json_extract(c.value, '$.stall') AS stall,
  json_extract(c.value, '$.samples') AS samples
FROM _inspections i CROSS JOIN json_each(found, '$.stalls') c;

CREATE VIEW async_slices AS
SELECT id, rank, host, name, category, domain, start_ns, end_ns, duration_ns, pid, arguments,
  gpu_ns, gpu_start_ns, gpu_end_ns
FROM _slices WHERE track_kind = 1 AND kind <> 5;

CREATE VIEW marks AS
SELECT id, rank, host, name, category, domain, start_ns AS time_ns, pid, tid, parent_id, arguments
FROM _slices WHERE kind = 5;

CREATE VIEW allocations AS
SELECT e.id, l.rank, l.host, e.start AS time_ns, e.bytes, e.address, e.in_use AS in_use_bytes, l.pid, l.device,
  l.device_id
FROM _lanes l CROSS JOIN memory_events e ON e.lane = l.lane WHERE e.bytes <> 0 AND l.device_id IS NOT NULL;

CREATE VIEW tensor_allocations AS
SELECT e.id, l.rank, l.host, e.start AS time_ns, e.bytes, e.refused_bytes, e.address, e.in_use AS in_use_bytes, l.pid,
  l.device, (SELECT text FROM strings WHERE id = b.name) AS operator, s.file, s.line, s.module
FROM _lanes l CROSS JOIN memory_events e ON e.lane = l.lane LEFT JOIN labels b ON b.id = e.label
  LEFT JOIN _sites s ON s.id = b.site
WHERE l.device_id IS NULL;

CREATE VIEW counters AS
SELECT e.id, l.rank, l.host, l.track_name AS name, e.start AS time_ns, e.value, l.pid, l.device, l.device_id
FROM _lanes l CROSS JOIN counter_events e ON e.lane = l.lane;

CREATE VIEW flows AS
SELECT e.id, l.rank, l.host, (SELECT text FROM strings WHERE id = b.name) AS name,
  (SELECT text FROM strings WHERE id = b.category) AS category, e.start AS time_ns, l.pid, l.number AS tid,
  e.previous AS previous_id,
  CASE e.step WHEN 3 THEN (
    SELECT s.id FROM lanes k CROSS JOIN slice_events s ON s.lane = k.id
      AND s.start = (SELECT min(start) FROM slice_events WHERE lane = k.id AND start >= e.start)
    WHERE k.track = l.track ORDER BY s.start, k.depth LIMIT 1)
  ELSE (
    SELECT s.id FROM lanes k CROSS JOIN slice_events s ON s.lane = k.id
      AND s.start = (SELECT max(start) FROM slice_events WHERE lane = k.id AND start <= e.start)
    WHERE k.track = l.track AND coalesce(s.start + s.duration >= e.start, 1) ORDER BY s.start DESC, k.depth DESC LIMIT 1)
  END AS slice_id,
  (SELECT text FROM strings WHERE id = e.arguments) AS arguments
FROM _lanes l CROSS JOIN flow_events e ON e.lane = l.lane CROSS JOIN labels b ON b.id = e.label;
