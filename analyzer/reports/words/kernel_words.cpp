#include "analyzer/reports/words/kernel_words.h"

#include <fmt/ranges.h>

#include <cmath>

#include "analyzer/analysis/advice/rules/kernel.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/words/inspection_words.h"
#include "analyzer/reports/words/roofline_words.h"

namespace ridgeline {
namespace {

// Each API has words of its own for the same things.
struct Terms {
  const char* block;
  const char* thread;
  const char* unit;
};

std::string percent(double fraction) {
  return fraction > 0 && fraction < 0.005 ? "under 1%" : fmt::format("{:.0f}%", 100 * fraction);
}
std::string whole(double number) {
  return number < 1e18 ? format_count(std::llround(number)) : fmt::format("{:g}", number);
}

class Explainer {
 public:
  Explainer(const Trace& trace, const Launches& launches, const KernelName& name)
      : trace_(trace),
        launches_(launches),
        name_(name),
        device_(trace.header().devices.at(launches.owner->device)),
        shape_(launches.kernel.config.shape),
        occupancy_(launches.occupancy),
        blocks_(blocks_of(shape_)),
        terms_(device_.api == "OpenCL" ? Terms{"work-group", "work-item", "compute unit"}
                                       : Terms{"block", "thread", "SM"}) {}

  [[nodiscard]] Paragraphs paragraphs(Lesson lesson) const {
    Paragraphs all = inspection_in_words(device_, launches_.kernel, library_of(*launches_.owner, name_));
    const auto add = [&](const char* topic, std::string text) {
      if (!text.empty()) all.emplace_back(topic, std::move(text));
    };
    add("Operator", owner());
    if (lesson == Lesson::given) {
      add("Grid", grid());
      add("Threads", threads());
      add(device_.api == "OpenCL" ? "Units" : "SMs", units());
      add("Occupancy", resident());
      add("Waves", waves());
    } else {
      add("Launch", launch_in_brief());
    }
    add("Tiles", tiles());
    // Counts tell whether they matter.
    if (launches_.kernel.inspected == nullptr) add("Spills", spills());
    add("Bound", bound());
    return all;
  }

 private:
  [[nodiscard]] std::string launch_in_brief() const {
    if (!known(blocks_) || !known(threads_per_block_of(shape_))) return grid();
    std::string text =
        fmt::format("{} of {}", counted(blocks_, terms_.block), counted(threads_per_block_of(shape_), terms_.thread));
    if (occupancy_.sms_used < device_.properties.sms && known(occupancy_.sms_used))
      text += fmt::format(", on {} of {} {}s", occupancy_.sms_used, device_.properties.sms, terms_.unit);
    if (occupancy_.waves >= 1) text += fmt::format(", in {:.1f} waves", *occupancy_.waves);
    if (!occupancy_.fraction) return text + ".";
    return text +
           fmt::format(". Occupancy is {} in theory; the limit is {}.", percent(*occupancy_.fraction), limiter());
  }

  [[nodiscard]] std::string owner() const {
    const RooflineRow& row = *launches_.owner;
    if (row.kind == RooflineRow::Kind::kernel) return {};
    const std::string sizes = sizes_in_words(trace_, row);
    return row.name + (sizes.empty() ? "" : " on " + sizes) +
           (row.kind == RooflineRow::Kind::autotuning ? ", while torch.compile was compiling and timing its kernels"
                                                      : "");
  }

  [[nodiscard]] std::string grid() const {
    if (!known(blocks_) && known(shape_.global[0])) {
      return fmt::format(
          "{} work-items. The program let the runtime choose the work-groups, so their size is not known.",
          fmt::join(shape_.global, " x "));
    }
    if (!known(blocks_)) return "The trace does not give the launch's sizes.";
    std::string text = fmt::format(
        "{} = {}. A grid always has three dimensions, x, y and z, which only number the {}s; unused ones are 1.",
        fmt::join(shape_.grid, " x "), counted(blocks_, terms_.block), terms_.block);
    if (!launches_.tiling) {
      return name_.role == TiledOutput::Role::product && shape_.grid[2] > 1
                 ? text +
                       " In a product, x and y usually count tiles of the output, and z counts the matrices of a batch "
                       "or the parts of a split sum."
                 : text;
    }
    const Tiling& tiling = *launches_.tiling;
    const auto blocks = static_cast<double>(blocks_);
    if (blocks == tiling.tiles) {
      return text + (tiling.output.batch > 1 ? " Here there is one for each tile of each matrix in the batch."
                                             : " Here there is one for each tile of the output.");
    }
    if (shape_.grid[2] > 1 && tiling.output.batch == 1 &&
        blocks >= tiling.tiles * static_cast<double>(shape_.grid[2])) {
      return text +
             fmt::format(
                 " Here x and y count tiles of the output, and z splits each tile's sum {} ways to make more blocks.",
                 shape_.grid[2]);
    }
    if (blocks > tiling.tiles || blocks == 0) return text;
    const double rounds = std::ceil(tiling.tiles / blocks);
    return text +
           fmt::format(
               " Here there are fewer than tiles, so each stays and takes up to {} in turn; the last round is {} full.",
               whole(rounds), percent(tiling.tiles / blocks - rounds + 1));
  }

  [[nodiscard]] std::string threads() const {
    const int64_t count = threads_per_block_of(shape_);
    if (!known(count)) return {};
    std::string text =
        fmt::format("{} = {} in each {}", fmt::join(shape_.block, " x "), counted(count, terms_.thread), terms_.block);
    if (!known(occupancy_.warps_per_block)) return text + ".";
    text += fmt::format(": {} (groups of {} that run in step)", counted(occupancy_.warps_per_block, "warp"),
                        device_.properties.warp_size);
    if (known(blocks_))
      text += fmt::format(", so {} warps in all",
                          whole(static_cast<double>(blocks_) * static_cast<double>(occupancy_.warps_per_block)));
    return text + ".";
  }

  [[nodiscard]] std::string units() const {
    const int64_t all = device_.properties.sms;
    if (!known(occupancy_.sms_used)) return {};
    const std::string unit =
        std::string(terms_.unit) + (device_.api == "OpenCL" ? "s" : "s (streaming multiprocessors)");
    if (occupancy_.sms_used == all) return fmt::format("All {} {} can have work.", all, unit);
    return fmt::format(
        "{} of {} {} can have work, because a {} runs on just one. This kernel leaves the other {} idle.",
        occupancy_.sms_used, all, unit, terms_.block, all - occupancy_.sms_used);
  }

  [[nodiscard]] std::string limiter() const {
    const DeviceProperties& has = device_.properties;
    if (occupancy_.limiter == Limiter::registers)
      return fmt::format("registers: {} a thread, of the SM's {}", shape_.registers,
                         format_count(has.registers_per_sm));
    if (occupancy_.limiter == Limiter::shared_memory) {
      return fmt::format("shared memory: {} a block, of the SM's {}", format_bytes(shape_.shared_bytes),
                         format_bytes(has.shared_bytes_per_sm));
    }
    return occupancy_.limiter == Limiter::blocks ? "the number of blocks that an SM takes, so larger ones would help"
                                                 : "the number of warps that an SM takes";
  }

  [[nodiscard]] std::string resident() const {
    if (!occupancy_.fraction)
      return device_.api == "OpenCL" || !known(blocks_)
                 ? ""
                 : "Unknown: the trace lacks the kernel's resources or the device's limits.";
    std::string text =
        fmt::format("{} in theory: an SM has room for {} at once, which is {} of its {} warps. The limit is {}.",
                    percent(*occupancy_.fraction), counted(occupancy_.blocks_per_sm, "such block"),
                    occupancy_.blocks_per_sm * occupancy_.warps_per_block,
                    device_.properties.threads_per_sm / device_.properties.warp_size, limiter());
    return known(name_.tile[0]) && *occupancy_.fraction < 0.5
               ? text + " Tiled products give up occupancy on purpose, for larger tiles."
               : text;
  }

  [[nodiscard]] std::string waves() const {
    if (!occupancy_.waves || blocks_ == 0) return {};
    const int64_t room = occupancy_.blocks_per_sm * device_.properties.sms;
    const std::string start =
        fmt::format("The GPU holds {} of these blocks at once, which is one wave.", format_count(room));
    if (blocks_ <= room) return fmt::format("{} The grid fills {} of one.", start, percent(*occupancy_.waves));
    if (blocks_ % room == 0)
      return fmt::format("{} The grid is exactly {} of them.", start, format_count(blocks_ / room));
    return fmt::format("{} The grid takes {}; the last is {} full, which leaves {} of all the waves' room unused.",
                       start, format_count(blocks_ / room + 1),
                       percent(static_cast<double>(blocks_ % room) / static_cast<double>(room)),
                       percent(*occupancy_.wave_waste()));
  }

  [[nodiscard]] std::string tiles() const {
    if (!known(name_.tile[0])) return {};
    if (!launches_.tiling)
      return fmt::format("Each is {}x{}. How well they are filled is not known.", name_.tile[0], name_.tile[1]);
    const auto& [output, count, fill] = *launches_.tiling;
    const bool is_product = output.role == TiledOutput::Role::product;
    return fmt::format("{} {}x{}{}{}. That takes {} of {}x{}, and fills {} of {}.{}",
                       is_product ? "The output is" : "As a matrix product, the output is", whole(output.m),
                       whole(output.n), is_product ? " as BLAS counts it, columns first" : "",
                       output.batch > 1 ? ", " + whole(output.batch) + " times" : "",
                       counted(std::llround(count), "tile"), name_.tile[0], name_.tile[1], percent(fill),
                       count > 1 ? "them" : "it", fill < 0.9 ? " The rest is computed and thrown away." : "");
  }

  [[nodiscard]] std::string spills() const {
    if (shape_.local_bytes <= 0) return {};
    return fmt::format(
        "Each thread has {} of local memory, which is slow. Probably its registers ran out, or it indexes an array by "
        "a variable.",
        format_bytes(shape_.local_bytes));
  }

  [[nodiscard]] std::string bound() const {
    const RooflineRow& row = *launches_.owner;
    if (row.kind == RooflineRow::Kind::autotuning) return {};
    const bool is_one_of_several = std::ranges::any_of(
        row.kernels, [&](const RooflineRow::Kernel& each) { return each.config.name != launches_.kernel.config.name; });
    return (is_one_of_several ? "This is for the whole operator, which has other kernels too. " : "") + verdict(row);
  }

  [[nodiscard]] std::string way_to_the_cause(const RooflineRow& row) const {
    if (launches_.kernel.inspected != nullptr) return {};
    const std::string command = command_to_inspect(trace_, row);
    return command.empty() ? " Look for scattered accesses, atomics, spills or too few threads."
                           : " To find out why: " + command;
  }

  [[nodiscard]] std::string verdict(const RooflineRow& row) const {
    const std::string reach =
        row.efficiency() ? fmt::format(" It reaches {}{} of {}.", row.basis == Basis::footprint ? "at most " : "",
                                       percent(*row.efficiency()), roof_in_words(row))
                         : "";
    // A fault, not a roof, is what holds it back.
    if (row.kernel_at_fault() != nullptr && !reach.empty())
      return "It is held back by the cause above, not by a roof." + reach;
    switch (row.verdict.bound) {
      case Bound::compute: return "Compute: the arithmetic needs more time than moving the data." + reach;
      case Bound::bandwidth: return "Bandwidth: moving the data needs more time than the arithmetic." + reach;
      case Bound::communication: return "Communication: the links between GPUs, and waiting for other ranks.";
      case Bound::neither:
        return "Neither compute nor bandwidth: it is far below both roofs." + reach + way_to_the_cause(row);
      case Bound::latency:
        if (!row.verdict.lacks_blocks)
          return "Latency: so little work that starting and finishing outweigh it. Fusing or batching would help.";
        return fmt::format(
            "Latency: {} only {}, too few to keep the device busy. Larger or batched work would use it better.",
            row.performance.blocks == blocks_ ? "it has" : "the operator's longest kernel has",
            counted(row.performance.blocks, terms_.block));
      case Bound::unknown: break;
    }
    const std::string command = command_for_work(trace_, row);
    const std::string to_inspect = command.empty() ? "" : command_to_inspect(trace_, row);
    const bool lacks_roofs = row.basis != Basis::unknown && !row.roofs->memory && !row.verdict.least_ns;
    return "Unknown." + reach + (lacks_roofs ? " `prof-run --calibrate` measures the device's roofs." : "") +
           (command.empty() ? "" : " To supply its work: " + command) +
           (to_inspect.empty() ? "" : ". To measure it instead: " + to_inspect);
  }

  const Trace& trace_;
  const Launches& launches_;
  const KernelName& name_;
  const Device& device_;
  const LaunchShape& shape_;
  const Occupancy& occupancy_;
  int64_t blocks_;
  Terms terms_;
};

}  // namespace

Paragraphs launches_in_words(const Trace& trace, const Launches& launches, const KernelName& name, Lesson lesson) {
  return Explainer(trace, launches, name).paragraphs(lesson);
}

std::string origin_in_words(const KernelName& name) {
  if (name.library.empty())
    return "Its name follows no scheme that Ridgeline knows, so only its author can say what it means.";
  std::string sentence = name.operation.empty()
                             ? "It is from " + name.library
                             : fmt::format("It does {}, and is from {}", name.operation, name.library);
  if (name.tensor_cores && known(name.tile[0]))
    sentence += *name.tensor_cores ? ". It uses tensor cores" : ". It does not use tensor cores";
  if (name.type == NumberType::tf32 && known(name.tile[0]))
    sentence += name.tensor_cores ? ", which round fp32 inputs to tf32" : ". It rounds fp32 inputs to tf32";
  return sentence + ".";
}

Paragraphs parts_in_words(const KernelName& name) {
  if (name.library.empty()) return {};
  Paragraphs parts;
  for (const KernelName::Part& part : name.parts)
    parts.emplace_back(part.text, part.meaning.empty() ? "(unknown)" : part.meaning);
  return parts;
}

}  // namespace ridgeline
