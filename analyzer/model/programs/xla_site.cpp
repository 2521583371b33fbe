#include "analyzer/model/programs/xla_site.h"

#include <algorithm>

#include "analyzer/model/programs/scanning.h"

namespace ridgeline {
namespace {

struct XlaFrame {
  size_t depth = 0;
  std::string_view file;
  int64_t line = kUnknown;
  std::string_view operation;  // on a leaf
};

// "--- /home/a/net.py:12:8[Net.__call__] jit(step)/Net/add". Older releases give no column.
XlaFrame parse_xla_frame(std::string_view text) {
  XlaFrame frame{std::min(text.size(), text.find_first_not_of('-'))};
  text = scanning::trim(text.substr(frame.depth));
  for (size_t colon = 0; (colon = text.find(':', colon + 1)) != scanning::kNowhere;) {
    const size_t end = text.find_first_not_of("0123456789:", colon);
    if (end == scanning::kNowhere) break;
    if (text[end] != '[') {
      colon = end;
      continue;
    }
    return {frame.depth, text.substr(0, colon), scanning::leading_integer(text.substr(colon + 1)).value_or(kUnknown),
            scanning::after(text.substr(end), "] ")};
  }
  return frame;
}

std::string without_entities(std::string_view text) {
  constexpr auto kEntities = std::to_array<std::pair<std::string_view, char>>(
      {{"&lt;", '<'}, {"&gt;", '>'}, {"&amp;", '&'}, {"&quot;", '"'}, {"&apos;", '\''}, {"&#39;", '\''}});
  std::string plain;
  while (!text.empty()) {
    const auto* found =
        std::ranges::find_if(kEntities, [&](const auto& entity) { return text.starts_with(entity.first); });
    plain += found != kEntities.end() ? found->second : text[0];
    text.remove_prefix(found != kEntities.end() ? found->first.size() : 1);
  }
  return plain;
}

bool is_users_frame(const XlaFrame& frame) { return known(frame.line) && is_users_file(frame.file); }

}  // namespace

bool is_users_file(std::string_view file) {
  return !file.empty() && !file.starts_with("&lt;frozen") && !file.starts_with("<frozen") &&
         std::ranges::none_of(std::array{"/site-packages/", "/dist-packages/", "/lib/python3"},
                              [&](const char* part) { return scanning::contains(file, part); });
}

std::string module_of_name_stack(std::string_view stack) {
  // Operations that XLA has merged are listed with semicolons.
  stack = scanning::before(stack, ";");
  stack = stack.substr(0, stack.rfind('/') + 1);
  std::string module;
  std::string_view outer;
  while (!stack.empty()) {
    std::string_view part = scanning::take_until(stack, '/');
    for (bool is_wrapped = true; is_wrapped;) {
      is_wrapped = part.ends_with(')') &&
                   (part.starts_with("jvp(") || part.starts_with("transpose(") || part.starts_with("vmap("));
      if (is_wrapped) part = scanning::after(part.substr(0, part.size() - 1), "(");
    }
    // An einsum's formula is no module, and Flax names one again when it calls its base class.
    if (part.empty() || scanning::contains(part, "->") || part == outer) continue;
    module.append(module.empty() ? "" : "/").append(outer = part);
  }
  return module;
}

Site site_of_xla_instruction(std::string_view name_stack, std::string_view common, std::string_view locations) {
  std::vector<XlaFrame> users{{}};  // the innermost frame of the user's at each depth so far
  while (!common.empty()) {
    if (const XlaFrame frame = parse_xla_frame(scanning::take_until(common, '\n')); is_users_frame(frame))
      users[0] = frame;
  }
  XlaFrame best = users[0];
  for (int best_fit = 0; !locations.empty();) {
    const XlaFrame frame = parse_xla_frame(scanning::take_until(locations, '\n'));
    if (frame.depth == 0) continue;
    users.resize(std::min(users.size(), frame.depth));
    users.push_back(is_users_frame(frame) ? frame : users.back());
    // A leaf's name lacks the start that they all share.
    const int fit = frame.operation.empty() ? 0 : name_stack.ends_with(without_entities(frame.operation)) ? 2 : 1;
    if (fit > best_fit || best_fit == 0) std::tie(best, best_fit) = std::pair(users.back(), fit);
  }
  return {without_entities(best.file), best.line, module_of_name_stack(name_stack)};
}

}  // namespace ridgeline
