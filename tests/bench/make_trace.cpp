// Writes a made-up training run of any length through the real ingest. Usage: make_trace FILE.profdb EVENTS
// [SHAPES]. With SHAPES, the batches differ in length, so that the operators have about so many distinct shapes.
#include <fmt/format.h>

#include <random>

#include "analyzer/ingest/ingest.h"

namespace ridgeline {
namespace {

constexpr int kLayers = 96;
constexpr int kSizes = 12;
constexpr std::array kOperators{"aten::add", "aten::mm", "aten::gelu", "aten::mul", "aten::bmm", "aten::sum"};

// About 4,500 events a step, on two threads, two streams and a memory track.
class TrainingRun {
 public:
  TrainingRun(Ingest& ingest, int64_t shapes)
      : ingest_(ingest),
        writer_(ingest.writer()),
        lengths_(std::max<int64_t>(1, shapes / (kLayers * std::ssize(kOperators)))) {
    ingest.add_format("recording");
    const Id process = writer_.process({.source = writer_.source({"host"}), .pid = 1, .name = "python"});
    const Id device = writer_.device({.source = 0,
                                      .ordinal = 0,
                                      .identity = "0",
                                      .api = "CUDA",
                                      .name = "NVIDIA H100 80GB HBM3",
                                      .properties = {.sms = 132}});
    main_ = writer_.track({.kind = TrackKind::thread, .process = process, .number = 1});
    autograd_ = writer_.track({.kind = TrackKind::thread, .process = process, .number = 2});
    compute_ = writer_.track({TrackKind::stream, process, device, 0, 7});
    transfers_ = writer_.track({TrackKind::stream, process, device, 0, 13});
    memory_ = writer_.track({TrackKind::memory, process, device, 0});
  }

  void add_steps(int64_t events) {
    for (int64_t step = 0; events_ < events; ++step) {
      padding_ = step % lengths_;
      around(main_, SliceKind::range, "step", [&] {
        around(main_, SliceKind::range, "load", [&] { now_ += about(4'000'000); });
        launch(main_, transfers_, {WorkKind::memcpy, writer_.text("Memcpy HtoD"), Direction::htod, MemoryKind::pinned},
               900'000);
        around(main_, SliceKind::range, "forward", [&] { add_pass(main_, 1); });
        around(main_, SliceKind::range, "backward", [&] { add_pass(autograd_, -1); });
        around(main_, SliceKind::call, "cudaStreamSynchronize", [&] { now_ = std::max(now_, device_free_); });
      });
      ingest_.sweep_before(now_);
    }
  }

 private:
  int64_t about(int64_t ns) { return static_cast<int64_t>(static_cast<double>(ns) * jitter_(random_)); }

  void add(const Event& event) {
    ingest_.add(event);
    ++events_;
  }

  void around(Id thread, SliceKind kind, const std::string& name, const std::function<void()>& inside,
              const std::string& tensors = {}, Id site = kUnknown) {
    const Label label{.kind = kind, .name = writer_.text(name), .tensors = writer_.text(tensors), .site = site};
    const int64_t start = now_;
    now_ += about(1500);
    inside();
    SliceEvent slice{.end = now_ += about(800)};
    slice.set_label(writer_.label(label), label);
    add({.start = start, .track = thread, .payload = slice});
  }

  void launch(Id thread, Id stream, const Config& config, int64_t ns) {
    const Label label{SliceKind::call, CallRole::launch, writer_.text("cudaLaunchKernel")};
    SliceEvent call{.end = now_ + about(4000), .correlation = events_, .flags = kMayStartWork};
    call.set_label(writer_.label(label), label);
    add({.start = std::exchange(now_, call.end), .track = thread, .payload = call});
    const int64_t start = std::max(now_, device_free_) + about(1200);
    device_free_ = start + about(ns);
    add({.start = start,
         .track = stream,
         .payload = WorkEvent{.end = device_free_,
                              .correlation = call.correlation,
                              .config = writer_.config(config),
                              .kind = config.kind}});
  }

  void add_pass(Id thread, int64_t sign) {
    for (int layer = 0; layer < kLayers; ++layer) {
      const int size = 128 * (1 + layer % kSizes);
      around(thread, SliceKind::range, fmt::format("layer {}", layer), [&] {
        const auto add_operators = [&] {
          for (int i = 0; const char* name : kOperators) {
            const Site site{"model.py", 10 + i, fmt::format("Model.layers.{}.{}", layer, i < 3 ? "attention" : "mlp")};
            add_operator(thread, name, size, lengths_ > 1 ? padding_ * kLayers + layer : 0, writer_.site(site));
            ++i;
          }
        };
        sign > 0 ? add_operators()
                 : around(thread, SliceKind::op, "autograd::engine::evaluate_function: LayerBackward", add_operators);
        add({.start = now_,
             .track = memory_,
             .payload = MemoryEvent{.bytes = sign * size * size, .address = layer, .context = 0}});
      });
    }
  }

  void add_operator(Id thread, const std::string& name, int size, int64_t more_rows, Id site) {
    const std::string tensors =
        fmt::format(R"({{"Input Dims":[[{0},{1}],[{1},{1}]],"Input type":["float","float"]}})", size + more_rows, size);
    around(
        thread, SliceKind::op, name,
        [&] {
          if (name.size() % 3 != 0) around(thread, SliceKind::op, "aten::empty", [] {});
          launch(thread, compute_,
                 {.name = writer_.text(fmt::format("{}_kernel_{}", name.substr(6), size % 512)),
                  .shape = {{size, 1, 1}, {256, 1, 1}}},
                 2000 + size * size / (name.ends_with("mm") ? 16 : 128));
        },
        tensors, site);
  }

  Ingest& ingest_;
  TraceWriter& writer_;
  int64_t lengths_;
  int64_t padding_ = 0;
  Id main_, autograd_, compute_, transfers_, memory_;
  int64_t now_ = 0;
  int64_t device_free_ = 0;
  int64_t events_ = 0;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): the same trace every time
  std::lognormal_distribution<double> jitter_{0, 0.15};
};

}  // namespace
}  // namespace ridgeline

int main(int argc, char** argv) try {
  using namespace ridgeline;
  if (argc != 3 && argc != 4) throw std::runtime_error("usage: make_trace FILE.profdb EVENTS [SHAPES]");
  const StagedFile file(argv[1]);
  {
    Ingest ingest(file.path(), {});
    TrainingRun(ingest, argc == 4 ? std::stoll(argv[3]) : 1).add_steps(std::stoll(argv[2]));
    ingest.finish();
  }
  file.publish();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
