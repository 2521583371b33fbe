// The `modules` report.
#include "analyzer/analysis/operators/modules.h"

#include "analyzer/base/text.h"
#include "analyzer/reports/charts/module_figure.h"
#include "analyzer/reports/context.h"
#include "analyzer/table/for_people.h"

namespace ridgeline {
namespace {

constexpr double kLeastShownShare = 0.002;

std::string name_of_module(const ModuleNode& node, const std::string& name) {
  return (node.path.empty() ? "(no module)" : name) + (node.layers > 1 ? fmt::format(" ({} layers)", node.layers) : "");
}

std::string module_in_words(const ModuleNode& node, bool is_in_tree) {
  return is_in_tree ? std::string(2 * node.depth, ' ') + name_of_module(node, node.name)
                    : name_of_module(node, node.path);
}

std::shared_ptr<const Figure> figure_of_modules(const ModuleTree& tree) {
  auto figure = std::make_shared<ModuleFigure>();
  figure->gpu_ns = tree.gpu_ns;
  std::vector<int64_t> next_ns{0};  // at each depth
  for (const ModuleNode& node : tree.nodes) {
    next_ns.resize(node.depth + 1);
    const int64_t from_ns = std::exchange(next_ns.back(), next_ns.back() + node.gpu_ns);
    next_ns.push_back(from_ns);
    figure->boxes.push_back({name_of_module(node, node.name),
                             name_of_module(node, node.path),
                             node.depth,
                             {from_ns, from_ns + node.gpu_ns},
                             node.members});
  }
  return figure;
}

// Goes down the tree for as long as one part has most of its parent's time.
Conclusion conclusion_of_modules(const ModuleTree& tree) {
  auto whole = std::ranges::find_if(tree.nodes, [](const ModuleNode& node) { return !node.path.empty(); });
  if (whole == tree.nodes.end()) return {};
  const auto first_part_of = [&](auto node) {
    return node + 1 != tree.nodes.end() && node[1].depth > node->depth ? node + 1 : node;
  };
  while (first_part_of(whole) != whole && 2 * whole[1].gpu_ns > whole->gpu_ns) ++whole;
  const auto share_of_node = [&](const ModuleNode& node) { return format_share(node.gpu_ns, tree.gpu_ns); };
  std::string sentence =
      fmt::format("{} takes {} of the GPU's time.", name_of_module(*whole, whole->path), share_of_node(*whole));
  if (first_part_of(whole) == whole) return {sentence};
  const auto name_of_part = [&](const ModuleNode& part) {
    return part.name.find_first_not_of("0123456789") == std::string::npos ? whole->name + "." + part.name : part.name;
  };
  sentence += fmt::format(" Its costliest part is {}, with {}", name_of_part(whole[1]), share_of_node(whole[1]));
  const auto second = std::ranges::find_if(whole + 2, tree.nodes.end(),
                                           [&](const ModuleNode& node) { return node.depth <= whole[1].depth; });
  if (second != tree.nodes.end() && second->depth == whole[1].depth)
    sentence += fmt::format(", then {} with {}", name_of_part(*second), share_of_node(*second));
  return {sentence + "."};
}

Report make_modules(ReportContext& context) {
  const Selection selection = context.selection();
  const bool is_for_people = context.request.audience != Audience::program;
  ModuleTree tree = module_tree_of(selection, roofline_of(selection, context.request.declared),
                                   is_for_people && !context.has("--each-layer"));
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
  if (!tree.nodes.empty())
    report.blocks = {conclusion_of_modules(tree), Rows{}, footing({"Times are totals, not per step."})};
  if (context.request.wants_figure) report.figure = figure_of_modules(tree);
  if (left_out > 0)
    report.blocks.emplace_back(
        footing({fmt::format("Left out: {} with under 0.2% of the time. --format json has them all.",
                             counted(static_cast<int64_t>(left_out), "module"))}));
  return report;
}

}  // namespace

ReportKind modules_report() {
  const ReportOptions each_layer{{"--each-layer", "Keep numbered layers apart, as JSON and CSV always do",
                                  ReportOption::Kind::toggle, "Each layer"}};
  return {.name = "modules",
          .title = "Modules",
          .help = "GPU time and FLOPs in each module of a model, as a tree",
          .make = make_modules,
          .options = joined({row_options(), event_options(), each_layer}),
          .takes_work = true};
}

}  // namespace ridgeline
