// The names that programs and frameworks give to the ranges around their steps.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace ridgeline {

// How the names of frameworks' own ranges begin. Collectors follow steps by them, too.
inline constexpr std::string_view kProfilerStep = "ProfilerStep#";
inline constexpr std::string_view kOptimizerStep = "Optimizer.step#";
inline constexpr std::string_view kXlaModule = "XlaModule:";

// "step" for "step #12".
constexpr std::string_view without_number(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789#_ :") + 1);
}

// Such as "step", "train_iter 7" or "TrainingBatch".
constexpr bool is_usual_step_name(std::string_view name) {
  name = without_number(name);
  const auto word_at = [](std::string_view text, std::string_view word) {
    return !text.empty() && (text[0] | ' ') == word[0] && text.substr(1).starts_with(word.substr(1));
  };
  const auto is_step = [&](std::string_view text) {
    return std::ranges::any_of(
        std::array<std::string_view, 4>{"step", "iter", "iteration", "batch"},
        [&](std::string_view word) { return text.size() == word.size() && word_at(text, word); });
  };
  return is_step(name) || std::ranges::any_of(std::array<std::string_view, 2>{"train", "training"}, [&](auto first) {
           return name.size() > first.size() && word_at(name, first) &&
                  (is_step(name.substr(first.size())) || is_step(name.substr(first.size() + 1)));
         });
}

}  // namespace ridgeline
