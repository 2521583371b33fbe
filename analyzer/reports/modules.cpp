// The `modules` report.
#include "analyzer/analysis/operators/modules.h"

#include "analyzer/base/text.h"
#include "analyzer/reports/context.h"
#include "analyzer/table/for_people.h"

namespace ridgeline {
namespace {

constexpr double kLeastShownShare = 0.002;

std::string module_in_words(const ModuleNode& node, bool is_in_tree) {
  const std::string name = node.path.empty() ? "(no module)" : is_in_tree ? node.name : node.path;
  return std::string(is_in_tree ? 2 * node.depth : 0, ' ') + name +
         (node.layers > 1 ? fmt::format(" ({} layers)", node.layers) : "");
}

Report make_modules(ReportContext& context) {
  const Selection selection = context.selection();
  const bool is_for_people = context.request.audience != Audience::program;
  ModuleTree tree = module_tree_of(selection, roofline_of(selection, context.request.declared), is_for_people);
  if (is_for_people && tree.nodes.size() == 1 && tree.nodes[0].path.empty()) tree.nodes.clear();
  const bool is_in_tree = context.rows.keeps_first_rows();
  const size_t left_out = std::erase_if(tree.nodes, [&](const ModuleNode& node) {
    return is_for_people && is_in_tree &&
           static_cast<double>(node.gpu_ns) < kLeastShownShare * static_cast<double>(tree.gpu_ns);
  });
  const bool trains = std::ranges::any_of(tree.nodes, [](const ModuleNode& node) { return node.backward_ns > 0; });
  const Shown passes = trains ? Shown::unless_cramped : Shown::never;
  const auto describe = [&](RowBuilder row, const ModuleNode& node) {
    const bool has_rate = node.flops > 0 && node.gpu_ns > 0;
    // Copies and communication outside any module belong to no pass of the model.
    const auto of_pass = [&](int64_t ns) { return is_for_people && node.path.empty() ? Value() : Value(ns); };
    row.stands_for(node.members)
        .add("module", text_or_unknown(node.path))
        .add("name", text_or_unknown(node.name))
        .add_for_people("Module", module_in_words(node, is_in_tree), Unit::description)
        .add("depth", node.depth)
        .add("gpu_total_ns", node.gpu_ns, Unit::ns, "GPU time")
        .add("share", ratio(node.gpu_ns, tree.gpu_ns), Unit::fraction, "Share")
        .add("self_gpu_ns", node.self_gpu_ns, Unit::ns, "Self", Shown::if_room)
        .add("forward_ns", of_pass(node.forward_ns), Unit::ns, "Forward", passes)
        .add("backward_ns", of_pass(node.backward_ns), Unit::ns, "Backward", passes)
        .add("calls", node.calls, Unit::count, "Operators", Shown::if_room)
        .add("flops", value_of(node.flops))
        .add("flops_per_s", has_rate ? Value(1e9 * *node.flops / static_cast<double>(node.gpu_ns)) : Value(),
             Unit::flops_per_s, "Achieved", Shown::unless_cramped);
  };
  Report report{
      .table = table_of(tree.nodes, context.rows, describe),
      .if_empty =
          "No GPU work is known to be inside a module. That needs PyTorch's nn.Modules or JAX under prof-run, "
          "or torch.profiler with with_stack=True.",
      .width_without_terminal = 140};
  if (left_out > 0)
    report.blocks.emplace_back(
        footing({fmt::format("Left out: {} with under 0.2% of the time. --format json has them all.",
                             counted(static_cast<int64_t>(left_out), "module"))}));
  return report;
}

}  // namespace

ReportKind modules_report() {
  return {.name = "modules",
          .title = "Modules",
          .help = "GPU time and FLOPs in each module of a model, as a tree",
          .make = make_modules,
          .options = joined({row_options(), event_options()}),
          .takes_work = true};
}

}  // namespace ridgeline
