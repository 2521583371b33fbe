// A loop for --inspect. Usage: STEPS [captures]. A measured launch takes ten times as long.
#include <chrono>
#include <string>
#include <thread>

#include "fake_calls.h"

namespace {

struct Kernel {
  FakeFunction function;
  uint64_t ns;
  std::map<std::string_view, double> metrics;
};

void run(const Kernel& kernel) {
  fake_gpu().metrics = &kernel.metrics;
  const auto in_driver = [&] {
    CUpti_ActivityKernel9 record = kernel_record();
    record.name = kernel.function.symbol;
    record.end = record.start + kernel.ns * (fake_gpu().on_launch ? 10 : 1);
    fake_gpu().add(record);
    std::this_thread::sleep_for(std::chrono::nanoseconds(kernel.ns));
  };
  ++correlation;
  fake_gpu().call("cudaLaunchKernel", correlation,
                  [&] { fake_gpu().call("cuLaunchKernel", correlation, in_driver, 0, &kernel.function); });
}

}  // namespace

int main(int argc, char** argv) {
  const Kernel strided{{"_Z7stridedv"},
                       400'000,
                       {{"smsp__sass_inst_executed.sum", 4e7},
                        {"smsp__sass_thread_inst_executed.sum", 32 * 4e7},
                        {"smsp__sass_thread_inst_executed_op_ffma_pred_on.sum", 64e6},
                        {"smsp__sass_inst_executed_op_global_ld.sum", 2e6},
                        {"smsp__sass_data_bytes_mem_global_op_ld.sum", 256e6},
                        {"smsp__sass_l1tex_t_sectors_pipe_lsu_mem_global_op_ld.sum", 64e6},
                        {"lts__t_sectors_srcunit_tex.sum", 64e6},
                        {"dram__bytes_read.sum", 900e6},
                        {"sm__cycles_active.sum", 1e8}}};
  const Kernel product{{"_Z7productv"},
                       200'000,
                       {{"smsp__sass_inst_executed.sum", 4e6},
                        {"smsp__sass_thread_inst_executed.sum", 32 * 4e6},
                        {"sm__inst_executed_pipe_tensor.sum", 4e5},
                        {"sm__ops_path_tensor_src_tf32_dst_fp32.sum", 5e10},
                        {"sm__cycles_active.sum", 5e7}}};
  const Kernel tiny{{"_Z4tinyv"}, 100}, collective{{"ncclDevKernel_AllReduce"}, 300'000}, once{{"_Z4oncev"}, 900'000};
  initialize();
  const std::string image = "An image with .debug_line";
  CUpti_ModuleResourceData module{.cubinSize = image.size(), .pCubin = image.data()};
  notify_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, &module);
  run(once);
  if (argc > 2) fake_gpu().call("cudaStreamBeginCapture", ++correlation);
  for (int step = 0; step < std::stoi(argv[1]); ++step) {
    for (const Kernel* kernel : {&strided, &product, &tiny, &collective}) run(*kernel);
    replay(1);
    fake_gpu().call("cudaDeviceSynchronize", ++correlation);
  }
}
