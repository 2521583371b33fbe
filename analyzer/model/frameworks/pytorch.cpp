// PyTorch's names, and how advice is worded for it.

#include "analyzer/model/frameworks/framework.h"
#include "schemas/step_names.h"

namespace ridgeline {

Framework pytorch_framework() {
  using enum Meaning;
  using namespace name;
  return {
      .names =
          {
              {builtin, {starts("aten::")}},
              {step_marker, {starts(kProfilerStep)}},
              {optimizer_step, {starts(kOptimizerStep), is("GradScaler.step")}},
              {optimizer, {starts("Optimizer.")}},
              // Before PyTorch 1.10 the engine has no slices of its own, and only the nodes' names tell.
              {backward,
               {starts("autograd::engine::evaluate_function"), ends_before_number("Backward"),
                is("torch::autograd::AccumulateGrad")}},
              {backward_wrapper, {starts("autograd::engine::evaluate_function: ")}},
              {compiling, {ends(" (compiling)"), ends(" (dynamo_timed)"), ends(" (tracing)")}},
              {autotuning, {ends(" (autotuning)")}},
              {compiled_call,
               {starts("Torch-Compiled Region"), starts("Call CompiledFxGraph"), is("CompiledFunction")}},
              {entering_evaluation, {is("Module.eval")}},
              {saving, {ends(" (saving)")}},
              {data_loading, {starts("enumerate(Data")}},
              {loading_in_main_process, {holds("SingleProcess")}},
              {loading_by_workers, {holds("MultiProcessing")}},
              {token_lookup, {is("aten::embedding")}},
              {applies_weights, {is("aten::linear"), is("aten::addmm"), is("aten::matmul"), is("aten::mm")}},
              {batched_product, {is("aten::bmm"), is("aten::baddbmm")}},
              {product_with_bias_first, {is("aten::addmm"), is("aten::_addmm_activation")}},
              {gradient, {holds("backward")}},
              {softmax, {holds("softmax")}},
              {attention, {starts("aten::scaled_dot_product_attention"), starts("aten::_scaled_dot_product")}},
              {convolution, {holds("conv")}},
              {never_fused,
               {starts("aten::_foreach"), starts("aten::_fused"), starts("aten::_fft"), starts("aten::cudnn"),
                starts("aten::miopen"), holds("sort"), holds("topk"), holds("embedding_")}},
              {copy, {is("aten::copy_")}},
              {fill, {is("aten::fill_"), is("aten::zero_")}},
              {last_pass_of_adam, {is("aten::_foreach_addcdiv_"), is("aten::addcdiv_")}},
              {plans_each_shape, {holds("cudnn_attention")}},
              {collective, {starts("c10d::")}},
              {collective_description, {is("record_param_comms")}},
              {send, {is("c10d::send")}},
              {receive, {is("c10d::recv_")}},
              {host_collective, {starts("gloo:")}},
              {host_message, {starts("gloo:send"), starts("gloo:recv")}},
          },
      .phrases =
          {
              {"data_loading.why_in_main_process", "The GPU waits for a DataLoader that runs in the main process"},
              {"data_loading.why_workers", "The GPU waits for a DataLoader whose workers fall behind"},
              {"data_loading.add_workers", "Set num_workers and pin_memory=True."},
              {"data_loading.more_workers",
               "Raise num_workers, set persistent_workers=True, or do less for each sample."},
              {"launch_overhead.fix",
               "Use torch.compile(model, mode=\"reduce-overhead\") or torch.cuda.graph, or larger batches."},
              {"launch_overhead.fix_in_decoding",
               "Give the cache a fixed size and compile the step, as Hugging Face's "
               "generate(cache_implementation=\"static\") does."},
              {"launch_overhead.widen_graphs",
               "Compile or capture that work too, such as sampling and masks, or use larger batches."},
              {"host_code.fix",
               "Make it faster, or run it beside the GPU's work: in DataLoader workers or another process."},
              {"host_operator.avoid_planning",
               "Call torch.backends.cuda.enable_cudnn_sdp(False), or pad sequences to a few lengths."},
              {"optimizer.fix", "Pass fused=True to the optimiser."},
              {"layout.fix", "Convert the model and its inputs with .to(memory_format=torch.channels_last)."},
              {"checkpoint.fix", "Save less often, or with torch.distributed.checkpoint.async_save."},
              {"fusion.fix", "Use torch.compile on the function or the model."},
              {"synchronization.fix",
               "Keep values on the GPU and read them every few steps; copy with non_blocking=True from pinned memory."},
              {"pageable_copy.fix", "Use pin_memory=True in the DataLoader, or tensor.pin_memory() once."},
              {"allocation.fix",
               "Do not call torch.cuda.empty_cache(). If shapes vary, set "
               "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."},
              {"attention.fix", "Use torch.nn.functional.scaled_dot_product_attention."},
              {"tensor_cores.pad_channels",
               "Make the channels multiples of 8, and use memory_format=torch.channels_last."},
              {"tensor_cores.use_half", "Use torch.autocast with float16."},
              {"tensor_cores.use_tf32_in_convolutions",
               "Set torch.backends.cudnn.allow_tf32 = True, or use torch.autocast."},
              {"tensor_cores.use_tf32", "Call torch.set_float32_matmul_precision(\"high\"), or use torch.autocast."},
              {"exposed_communication.fix",
               "Overlap it with computing (async_op=True, smaller DDP buckets, FSDP prefetch), or send less (bf16, "
               "no_sync)."},
          },
      .has_custom_operators = true};
}

}  // namespace ridgeline
