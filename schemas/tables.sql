-- Base tables: private to Ridgeline. Columns follow the structs in analyzer/store/rows.h, in order, and coded values
-- follow schemas/vocabulary.h. Times are nanoseconds from the trace's origin.

CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE anomaly_counts (code TEXT PRIMARY KEY, count INTEGER, is_loss INTEGER, message TEXT, detail TEXT);

CREATE TABLE sources (id INTEGER PRIMARY KEY, host TEXT, rank INTEGER, clock_offset_ns INTEGER, distributed_info TEXT);
CREATE TABLE process_list (
  id INTEGER PRIMARY KEY, source INTEGER, pid INTEGER, instance INTEGER, name TEXT, labels TEXT, sort_index INTEGER);
CREATE TABLE device_list (
  id INTEGER PRIMARY KEY, source INTEGER, ordinal INTEGER, identity TEXT, api TEXT, name TEXT,
  sms INTEGER, compute_major INTEGER, compute_minor INTEGER, memory_bytes INTEGER, cache_bytes INTEGER,
  clock_khz INTEGER, memory_clock_khz INTEGER, memory_bus_bits INTEGER, warp_size INTEGER,
  threads_per_block INTEGER, threads_per_sm INTEGER, blocks_per_sm INTEGER,
  registers_per_block INTEGER, registers_per_sm INTEGER, shared_bytes_per_block INTEGER,
  shared_bytes_per_block_optin INTEGER, shared_bytes_per_sm INTEGER, reserved_shared_bytes_per_block INTEGER,
  calibration TEXT);
CREATE TABLE tracks (
  id INTEGER PRIMARY KEY, kind INTEGER, process INTEGER, device INTEGER, ordinal INTEGER, number INTEGER, name TEXT,
  sort_index INTEGER);
-- One depth of one track, so its events never overlap. Depth -1 holds a stream's work that has no times, and
-- depth -2 a thread's flow points.
CREATE TABLE lanes (id INTEGER PRIMARY KEY, track INTEGER, depth INTEGER, slice_kinds INTEGER);

-- What events share. A value may appear under several ids, so compare values.
CREATE TABLE strings (id INTEGER PRIMARY KEY, text TEXT);
CREATE TABLE labels (
  id INTEGER PRIMARY KEY, kind INTEGER, role INTEGER, name INTEGER, category INTEGER, domain INTEGER, tensors INTEGER,
  pass INTEGER, site INTEGER);
CREATE TABLE sites (id INTEGER PRIMARY KEY, file INTEGER, line INTEGER, module INTEGER, stack INTEGER);
CREATE TABLE operator_levels (
  id INTEGER PRIMARY KEY, caller INTEGER, label INTEGER, arguments INTEGER, is_first_node INTEGER,
  operator_label INTEGER, pass INTEGER, is_first_own_work INTEGER);
CREATE TABLE configs (
  id INTEGER PRIMARY KEY, kind INTEGER, name INTEGER, direction INTEGER, memory INTEGER,
  program INTEGER, build_options INTEGER, buffer_sizes INTEGER,
  grid_x INTEGER, grid_y INTEGER, grid_z INTEGER, block_x INTEGER, block_y INTEGER, block_z INTEGER,
  global_x INTEGER, global_y INTEGER, global_z INTEGER,
  registers INTEGER, shared_bytes INTEGER, local_bytes INTEGER, shared_carveout_percent INTEGER);

-- Columns that end in _lead count back from `start`, and those in _lag forward: small numbers take less room.
CREATE TABLE slice_events (
  lane INTEGER, start INTEGER, id INTEGER, duration INTEGER, label INTEGER, parent INTEGER, child_ns INTEGER,
  correlation INTEGER, arguments INTEGER, flags INTEGER,
  gpu_count INTEGER, gpu_ns INTEGER, gpu_start_lag INTEGER, gpu_end_lag INTEGER,
  external_id INTEGER, second_id INTEGER, event_index INTEGER, sequence INTEGER, own_ns INTEGER, own_gpu_ns INTEGER,
  uncounted_gpu_ns INTEGER,
  PRIMARY KEY (lane, start, id)) WITHOUT ROWID;
CREATE TABLE work_events (
  lane INTEGER, start INTEGER, id INTEGER, duration INTEGER, config INTEGER, overlap_ns INTEGER, bytes INTEGER,
  correlation INTEGER, arguments INTEGER, graph INTEGER, graph_node INTEGER, queued_lead INTEGER,
  submitted_lead INTEGER, launch INTEGER, launch_lane INTEGER, launch_lead INTEGER, launch_duration INTEGER,
  launch_position INTEGER, delay_ns INTEGER, operator INTEGER, operator_label INTEGER, external_id INTEGER,
  path INTEGER, pass INTEGER, forward_label INTEGER, waiting_ns INTEGER,
  PRIMARY KEY (lane, start, id)) WITHOUT ROWID;
CREATE TABLE memory_events (
  lane INTEGER, start INTEGER, id INTEGER, bytes INTEGER, address INTEGER, context INTEGER, in_use INTEGER,
  label INTEGER, is_traced INTEGER, refused_bytes INTEGER,
  PRIMARY KEY (lane, start, id)) WITHOUT ROWID;
CREATE TABLE counter_events (
  lane INTEGER, start INTEGER, id INTEGER, value REAL, PRIMARY KEY (lane, start, id)) WITHOUT ROWID;
CREATE TABLE flow_events (
  lane INTEGER, start INTEGER, id INTEGER, label INTEGER, arguments INTEGER, key INTEGER, step INTEGER,
  previous INTEGER, previous_lane INTEGER, previous_lead INTEGER,
  PRIMARY KEY (lane, start, id)) WITHOUT ROWID;
CREATE TABLE backward_links (
  id INTEGER PRIMARY KEY, forward INTEGER, forward_lane INTEGER, forward_start INTEGER, forward_label INTEGER);
-- While one thread ran a backward pass, another waited for it.
CREATE TABLE awaited_passes (track INTEGER, waiting_track INTEGER, start INTEGER, end INTEGER);
-- How many pieces of work share a launch call, where that is more than one.
CREATE TABLE shared_launches (launch INTEGER PRIMARY KEY, parts INTEGER);

-- Derived. A node covers 16^level tiles; its totals are the sum of its rows.
CREATE TABLE tiles (id INTEGER PRIMARY KEY, start INTEGER);
CREATE TABLE tile_totals (subject INTEGER, level INTEGER, node INTEGER, totals BLOB);
CREATE INDEX tile_totals_by_node ON tile_totals (subject, level, node);
-- Derived: see analyzer/store/lane_blocks.h.
CREATE TABLE lane_blocks (lane INTEGER, level INTEGER, number INTEGER, subjects BLOB, items BLOB);
CREATE INDEX lane_blocks_by_place ON lane_blocks (lane, level, number);
-- Derived: see analyzer/store/step_blocks.h.
CREATE TABLE step_blocks (
  process INTEGER, subject INTEGER, last_number INTEGER, last_ns INTEGER, records BLOB);
CREATE INDEX step_blocks_in_order ON step_blocks (process, subject, last_number, last_ns);

-- While recording: how far each segment had been read at the last commit.
CREATE TABLE spool_positions (segment TEXT PRIMARY KEY, position INTEGER) WITHOUT ROWID;
