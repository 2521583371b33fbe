// Programs that use NVTX without CUDA.
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>

#include "cases.h"
#include "session.h"

namespace {

nvtxEventAttributes_t attributes_of(const char* message) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = message;
  return attributes;
}

void everything(long) {
  nvtxNameOsThreadA(gettid(), "conductor");
  const int outer_depth = nvtxRangePushA("outer");
  const int inner_depth = nvtxRangePushW(L"wide é世");
  nvtxMarkA("mark");
  std::printf("%d %d %d\n", outer_depth, inner_depth, nvtxRangePop());

  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxDomainNameCategoryA(domain, 3, "io");
  nvtxEventAttributes_t attributes = attributes_of(nullptr);
  attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  attributes.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  attributes.category = 3;
  attributes.payloadType = NVTX_PAYLOAD_TYPE_INT32;
  attributes.payload.iValue = -42;
  nvtxDomainRangePushEx(domain, &attributes);
  nvtxRangePop();  // "outer", which the other domain's range outlasts
  sleep_ms(1);
  nvtxDomainRangePop(domain);

  const nvtxRangeId_t id = nvtxRangeStartA("across threads");
  std::thread([id] { nvtxRangeEnd(id); }).join();
  nvtxRangePop();  // nothing is open
  nvtxRangePushA("never ended");
}

void awkward_names(long) {
  for (const char* name : {"=SUM(A1)", "a,\"b\"\nc", "\033[31mred", "pipe|*star*<b>", "bad\xff"}) {
    nvtxRangePushA(name);
    nvtxRangePop();
  }
  nvtxRangePushA(std::string(100'000, 'x').c_str());
  nvtxRangePop();
}

void around_opencl(long) {
  const Session session;
  cl_kernel kernel = session.build("kernel void empty() {}", "empty");
  const auto launch = [&](int count) {
    for (int i = 0; i < count; ++i) check(clEnqueueTask(session.queue, kernel, 0, nullptr, nullptr), "launching");
  };
  launch(1);
  for (int step = 0; step < 3; ++step) {
    nvtxRangePushA("step");
    launch(2);
    nvtxRangePushA("inner");
    launch(4);
    nvtxRangePop();
    nvtxRangePop();
    launch(8);
  }
  const nvtxRangeId_t id = nvtxRangeStartA("process-wide");
  std::thread(launch, 5).join();
  nvtxRangeEnd(id);
  check(clFinish(session.queue), "clFinish");
}

void forked(long) {
  nvtxRangePushA("parent");
  if (fork() == 0) {
    nvtxRangePushA("child");
    nvtxRangePop();
    nvtxRangePop();
    _exit(0);
  }
  wait(nullptr);
  nvtxRangePop();
}

void write_ranges(long count) {
  for (long i = 0; i < count; ++i) {
    nvtxRangePushA("busy");
    nvtxRangePop();
  }
}

// Forks while the collector's own thread is at work, and the children are as busy.
void busy_forks(long count) {
  for (int i = 0; i < 4; ++i) {
    write_ranges(count);
    if (fork() != 0) continue;
    write_ranges(count);
    _exit(0);
  }
  while (wait(nullptr) > 0) continue;
}

void busy_until_pthread_exit(long count) {
  write_ranges(count);
  std::printf("left in the buffer");
  pthread_exit(nullptr);
}

// Each range is named by its number, so that a gap or a repeat shows.
void ticks(long period_ms) {
  long number = 0;
  nvtxRangePushA("all");
  tick_until_input_ends(period_ms, [&] {
    nvtxRangePushA(std::to_string(number++).c_str());
    nvtxRangePop();
  });
  nvtxRangePop();
}

}  // namespace

int main(int argc, char** argv) {
  return run_case({{"everything", everything},
                   {"awkward_names", awkward_names},
                   {"around_opencl", around_opencl},
                   {"forked", forked},
                   {"busy_forks", busy_forks},
                   {"busy_until_pthread_exit", busy_until_pthread_exit},
                   {"ticks", ticks}},
                  argc, argv);
}
