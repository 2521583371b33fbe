#include "analyzer/model/declared/declarations.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <fstream>
#include <ranges>
#include <sstream>

#include "analyzer/base/error.h"
#include "analyzer/base/files.h"
#include "analyzer/base/json.h"
#include "analyzer/base/pattern.h"
#include "analyzer/base/signature.h"
#include "analyzer/base/text.h"

namespace ridgeline {
namespace {

constexpr const char* kExample = "'saxpy: flops=2*arg0; bytes=12*arg0'";
constexpr uintmax_t kLargestFileBytes = 1 << 20;

std::string trimmed(const std::string& text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

void set_field(Declaration& declaration, const std::string& key, const std::string& value) {
  if (key == "flops") {
    declaration.flops.emplace(value);
  } else if (key == "bytes") {
    declaration.bytes.emplace(value);
  } else if (key == "type") {
    declaration.type = number_type_named(value);
    if (!declaration.type) throw Error("'{}' is not a type. Choose from {}.", value, fmt::join(kNumberTypeNames, ", "));
  } else {
    throw Error("'{}' is not a field of declared work. Use flops, bytes and type.", key);
  }
}

Declaration checked(Declaration declaration) {
  if (declaration.kernel.empty()) throw Error("declared work needs the name of its kernel.");
  if (!declaration.flops && !declaration.bytes)
    throw Error("the work of '{}' needs flops, bytes or both.", declaration.kernel);
  return declaration;
}

// A name may hold "::" and build options, so it ends at the colon before the first field.
Declaration parse_inline(const std::string& text) {
  static const Pattern kFirstField("^([^=[]|\\[[^]]*\\])*:");
  const std::vector<std::string> head = kFirstField.groups_in(text);
  const size_t colon = head.empty() ? std::string::npos : head[0].size() - 1;
  if (colon == std::string::npos) throw Error("'{}' names no kernel. Write, for example, {}.", text, kExample);
  Declaration declaration{.kernel = trimmed(text.substr(0, colon))};
  std::istringstream fields(text.substr(colon + 1));
  for (std::string field; std::getline(fields, field, ';');) {
    const size_t equals = field.find('=');
    if (trimmed(field).empty()) continue;
    if (equals == std::string::npos)
      throw Error("'{}' is not a field. Write, for example, {}.", trimmed(field), kExample);
    set_field(declaration, trimmed(field.substr(0, equals)), trimmed(field.substr(equals + 1)));
  }
  return checked(declaration);
}

Declaration parse_entry(const Json& entry) {
  Declaration declaration{.kernel = text_of(member(entry, "name"))};
  if (!entry.is_object()) throw Error("each entry of \"kernels\" must be an object.");
  for (const auto& [key, value] : entry.items()) {
    if (key != "name" && key != "comment" && !value.is_null())
      set_field(declaration, key, value.is_string() ? text_of(value) : dumped(value));
  }
  return checked(declaration);
}

Declarations read_file(const fs::path& path) {
  std::error_code error;
  if (!fs::exists(path, error))
    throw Error("{} is neither a file nor a declaration such as {}.", path.string(), kExample);
  std::string json(kLargestFileBytes + 1, '\0');
  std::ifstream file(path);
  json.resize(file.read(json.data(), std::ssize(json)).gcount());
  if (!file.is_open() || file.bad()) throw Error("cannot read {}: {}.", path.string(), last_system_error());
  if (json.size() > kLargestFileBytes) throw Error("{} is over 1 MiB, too large for declared work.", path.string());
  try {
    return parse_declarations(json.empty() ? " " : json);
  } catch (const Error& problem) {
    throw Error("{}: {}", path.string(), problem.what());
  }
}

// Reports tell OpenCL programs apart by build options in brackets, so those may follow the name.
bool matches(const std::string& pattern, const std::string& name, const std::string& build_options) {
  const size_t bracket = pattern.ends_with(']') ? pattern.rfind(" [") : std::string::npos;
  if (pattern == name) return true;
  std::istringstream wanted(bracket == std::string::npos ? ""
                                                         : pattern.substr(bracket + 2, pattern.size() - bracket - 3));
  for (std::string option; wanted >> option;) {
    if (fmt::format(" {} ", build_options).find(fmt::format(" {} ", option)) == std::string::npos) return false;
  }
  return fnmatch(pattern.substr(0, bracket).c_str(), name.c_str(), FNM_NOESCAPE) == 0;
}

}  // namespace

Declarations read_declarations(const std::vector<std::string>& texts) {
  Declarations declarations;
  try {
    for (const std::string& text : texts) {
      std::error_code ignored;
      if (text.find('=') != std::string::npos && !fs::exists(text, ignored)) {
        declarations.push_back(parse_inline(text));
      } else {
        std::ranges::move(read_file(text), std::back_inserter(declarations));
      }
    }
  } catch (const Error& problem) {
    throw Error("--work: {}", problem.what());
  }
  return declarations;
}

Declarations parse_declarations(const std::string& json) {
  if (json.empty()) return {};
  constexpr int kDeepest = 8;
  Json entries;
  try {
    const auto is_shallow = [](int depth, Json::parse_event_t, const Json&) { return depth < kDeepest; };
    entries = member(parsed_json(json, is_shallow, true), "kernels");
  } catch (const Json::exception& problem) {
    const std::string_view reason = problem.what();
    throw Error("it is not JSON in UTF-8: {}.", valid_utf8(reason.substr(reason.find(' ') + 1)));
  }
  if (!entries.is_array())
    throw Error(R"(it must look like {{"kernels": [{{"name": "saxpy", "flops": "2*arg0", "bytes": "12*arg0"}}]}}.)");
  Declarations declarations;
  for (const Json& entry : entries) declarations.push_back(parse_entry(entry));
  return declarations;
}

std::string json_of(const Declarations& declarations) {
  Json entries;
  for (const Declaration& declaration : declarations) {
    Json& entry = entries.emplace_back(Json{{"name", declaration.kernel}});
    if (declaration.flops) entry["flops"] = declaration.flops->text();
    if (declaration.bytes) entry["bytes"] = declaration.bytes->text();
    if (declaration.type) entry["type"] = name_of(*declaration.type);
  }
  return declarations.empty() ? "" : dumped(Json{{"kernels", entries}});
}

const Declaration* declaration_for(const Declarations& declarations, const std::string& kernel_name,
                                   const std::string& build_options) {
  if (declarations.empty()) return nullptr;
  const Signature parts = signature_of(kernel_name);
  const std::string with_template = parts.function + parts.template_arguments;
  const std::array forms{parts.function, with_template, parts.scope + parts.function, parts.scope + with_template,
                         kernel_name};
  for (const Declaration& declaration : declarations | std::views::reverse) {
    if (std::ranges::any_of(forms,
                            [&](const std::string& form) { return matches(declaration.kernel, form, build_options); }))
      return &declaration;
  }
  return nullptr;
}

const Declaration* declaration_for_operator(const Declarations& declarations, const std::string& name) {
  const auto found = std::find_if(declarations.rbegin(), declarations.rend(),
                                  [&](const Declaration& each) { return matches(each.kernel, name, ""); });
  return found != declarations.rend() ? &*found : nullptr;
}

// Types are spelled otherwise in a symbol, so only what precedes a bracket counts.
std::string symbol_part_of(const Declaration& declaration) {
  std::string head = declaration.kernel.substr(0, declaration.kernel.find_first_of("<(["));
  std::ranges::replace_if(head, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
  std::istringstream words(head);
  std::string last;
  for (std::string word; words >> word;) last = word;
  return last;
}

}  // namespace ridgeline
