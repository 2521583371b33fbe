#include "analyzer/reports/advice/rulebook.h"

#include "analyzer/base/registry.h"

namespace ridgeline {

#define RULE(name, ...)                                             \
  {                                                                 \
    #name, RIDGELINE_REGISTERED(Rule, name##_rule), { __VA_ARGS__ } \
  }

const std::vector<WordedRule>& rulebook() {
  static const std::vector<WordedRule> kRules{
      RULE(data_loading, {"why", "The GPU waits for '{loader}'"},
           {"fix", "Prepare the next batch on other threads or processes while this one runs."},
           {"why_in_main_process", "The GPU waits for a loader that runs in the main process"},
           {"add_workers", "Load in worker processes, into pinned memory."},
           {"why_workers", "The GPU waits for a loader whose workers fall behind"},
           {"more_workers", "Use more workers, or do less for each sample."}),
      RULE(launch_overhead,
           {"why", "The host cannot keep up with {launches:launch/launches}, each of about {each_ns} on the GPU"},
           {"fix", "Capture the step as a CUDA graph, or give each kernel more work."},
           {"remove_waits_first",
            "A CUDA graph cannot hold a wait for the GPU, and such waits split the step {waits:times}, in {callers}. "
            "Remove them and then capture it, or give each kernel more work."},
           {"fix_in_decoding",
            "Give the cache a fixed size and capture the step as a CUDA graph, or decode more at once."},
           {"fix_without_graphs", "Give each kernel more work, or merge kernels."},
           {"why_beside_graphs",
            "Beside its graphs, the host makes {launches:launch/launches}, each of about {each_ns} on the GPU"},
           {"widen_graphs", "Capture that work too, or give each kernel more to do."}),
      RULE(host_code, {"why", "The GPU waits while the host spends {host_ns} a step in {functions}"},
           {"fix", "Make it faster, or run it beside the GPU's work: on another thread, or a step ahead."},
           {"speed_up_feeder",
            "It runs on another thread already, so make it faster, or share it among more threads or processes."},
           {"why_gil", "The launching thread waits {host_ns} a step for the GIL, which another holds in {functions}"},
           {"leave_the_gil", "Move that work to another process, or into code that releases the GIL."}),
      RULE(host_operator, {"why", "The host spends {host_ns} a step inside {operators}, beside launching"},
           {"fix", "See whether its shapes change from step to step, so that a library prepares anew each time."},
           {"why_planning", "The host spends {host_ns} a step in {operators}, as cuDNN does to plan for a new length"},
           {"avoid_planning", "Pad sequences to a few lengths, or use another attention kernel."},
           {"why_on_cpu", "The GPU waits while {operators} runs on the CPU for {host_ns} a step"},
           {"move_to_gpu", "Run it on the GPU, or beside the GPU's work in a worker."}),
      RULE(dependency,
           {"why",
            "An upload of {gpu_ns} on stream {stream} waits for the latest work of stream {awaited_stream}, so they "
            "never overlap"},
           {"why_twice",
            "Stream {stream} waits both for an earlier event of stream {awaited_stream} and for its latest work"},
           {"fix", "Wait only for the work that uses the same buffer, and use two buffers in turn."}),
      RULE(optimizer, {"why", "{optimizer} is not fused, and takes {gpu_ns} in {kernels:kernel/kernels}"},
           {"fix", "Update the weights in one kernel."}),
      RULE(layout, {"why", "Convolutions spend {converting_ns} converting layouts"},
           {"why_also_slower",
            "Convolutions spend {converting_ns} converting layouts, and norms and pooling {slower_ns} in kernels for "
            "channels first"},
           {"fix", "Store the tensors with their channels last (NHWC)."}),
      RULE(checkpoint, {"why", "{checkpoints:checkpoint/checkpoints} of {each_ns} each interrupt {steps:step/steps}"},
           {"fix", "Save less often, or in the background."}),
      RULE(fusion, {"why", "{operators} moves {bytes} where {fused_bytes} would do"},
           {"fix", "Fuse them into one kernel."}),
      RULE(synchronization, {"why", "The host waits for the GPU's queue to drain {waits:times}, in {callers}"},
           {"fix", "Wait only where the host needs a result, and copy asynchronously from pinned memory."}),
      RULE(pageable_copy,
           {"why",
            "{bytes} of pageable memory is copied at {bytes_per_s}, where pinned memory reaches about "
            "{pinned_bytes_per_s}"},
           {"fix", "Copy from pinned memory."},
           {"fix_own_buffer", "Allocate the host's buffer with cudaMallocHost, or cupyx.empty_pinned in CuPy."}),
      RULE(repeated_copy,
           {"why", "Every step sends {bytes} to the GPU in {tensors:tensor/tensors} with the shapes of its weights"},
           {"fix", "Move them to the GPU once, before the loop, if they fit."}),
      RULE(allocation, {"why", "A steady step spends {total_ns} in {calls}"},
           {"fix", "Allocate once, before the loop, or use a pool such as cudaMallocAsync's."},
           {"fix_without_pools", "Create the buffers once, before the loop."}),
      RULE(attention, {"why", "{operators} is attention written by hand, which stores {score_bytes} of scores"},
           {"fix", "Use a fused attention kernel."}),
      RULE(tensor_cores, {"why", "{operator} {shapes} runs without tensor cores"},
           {"why_by_name", "{kernel} multiplies float32 without tensor cores"},
           {"why_misaligned", "{operator} {shapes} is aligned too poorly for the tensor cores"},
           {"pad_channels", "Make the channels multiples of 8, and store them last."},
           {"pad_sizes", "Pad the sizes to multiples of 8."}, {"use_half", "Multiply in float16."},
           {"use_tf32_in_convolutions", "Allow tf32 in convolutions."},
           {"use_tf32", "Allow tf32: cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH), or CUPY_TF32=1 for CuPy."}),
      RULE(
          kernel,
          {"uncoalesced",
           "{name} has uncoalesced {accesses}: {sectors} sectors for each request, where {needed_sectors} would do"},
          {"coalesce",
           "Let neighbouring threads touch neighbouring addresses, if need be through a tile in shared memory."},
          {"bank_conflicts",
           "{name} has bank conflicts in shared memory: {conflicts} in the average access, where none need be"},
          {"pad_rows", "Pad each row of the shared array by one element, so that a column lies in different banks."},
          {"spills",
           "{name} spills: with {registers} registers a thread, it moves {local_bytes} of local memory beside "
           "{useful_bytes} of data"},
          {"avoid_spills",
           "Allow it more registers (see __launch_bounds__ and -maxrregcount), keep fewer values live, and index "
           "arrays only by constants."},
          {"atomics", "{name} has atomics that contend: they queue for the same addresses {busy_percent}% of the time"},
          {"combine_in_block", "Add up within each block first, in shared memory, and then once in global memory."},
          {"shared_atomics", "{name} has atomics that contend in shared memory, for {busy_percent}% of the time"},
          {"combine_in_warp", "Add up within each warp first, or keep several copies of the counters."},
          {"converts_to_fp64",
           "{name} mixes in double precision: {operations} fp64 instructions and {conversions} conversions"},
          {"fp64", "{name} computes in double precision, which is slow on this GPU: {operations} fp64 instructions"},
          {"use_floats", "If floats will do, write constants as 0.5f and call the functions for floats, such as expf."},
          {"divergence", "{name} diverges: only {active_threads} of a warp's 32 threads run each instruction"},
          {"converge", "Give the threads of a warp the same branches and equally long loops, as by sorting the work."},
          {"occupancy", "{name} has too few warps to hide their waits: its achieved occupancy is {occupancy_percent}%"},
          {"more_threads", "Launch more threads, each with less work."},
          {"fewer_registers", "Use fewer registers for each thread, so that more blocks fit on an SM."},
          {"less_shared_memory", "Use less shared memory for each block, so that more blocks fit on an SM."},
          {"larger_blocks", "Use larger blocks, such as of 256 threads."},
          {"barrier", "{name} has warps that wait at barriers for {waiting_percent}% of their time"},
          {"even_out", "Share the work before each barrier evenly among the warps, or use smaller blocks."}),
      RULE(underfilled, {"why", "{name} has {blocks:block/blocks} for {sms} SMs"},
           {"fix",
            "Use a larger batch, split the work into more blocks, or run other work beside it on a second stream."},
           {"why_last_wave", "{name} takes {waves} waves, so its last is nearly empty"},
           {"fill_waves", "Change the batch or the sizes, so that the blocks fill whole waves."}),
      RULE(exposed_communication, {"why", "The GPU computes nothing while it communicates, in {collectives}"},
           {"fix", "Overlap it with computing on another stream, or send less."}),
      RULE(straggler, {"why", "Rank {rank} is the last to reach the collectives, and the others wait for it"},
           {"fix", "Compare its steps with another rank's: look for slower data, larger batches or a throttled GPU."}),
  };
  return kRules;
}

Advice advice_of(const ProcessSteps& run, const Roofline& roofline) {
  std::vector<Rule> rules;
  for (const WordedRule& each : rulebook()) rules.push_back(each.rule);
  return advice_of(rules, run, roofline);
}

}  // namespace ridgeline
