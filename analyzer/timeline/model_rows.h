// The passes, ranges, modules and operators that own a stream's work, in the GPU's time.
#pragma once

#include "analyzer/timeline/search.h"

namespace ridgeline {

enum class ModelTier { pass, range, module, op };
inline constexpr std::array kModelTierNames{"Pass", "Ranges", "Modules", "Operators"};

struct ModelLevel {
  ModelTier tier = ModelTier::pass;
  int depth = 0;

  auto operator<=>(const ModelLevel&) const = default;
};

// Work in a row that has one owner. It reaches from the first piece's start to the last one's end.
struct ModelPart {
  ModelLevel level;
  TimeRange time;
  std::string name;
  bool is_wanted = false;         // all of its work is
  EventRef first_work;            // its id may be unknown
  std::optional<EventRef> range;  // on the host, if it is one
};

// To about a pixel. There are none where steps are too narrow to show a model.
std::vector<ModelPart> model_parts(Timeline& timeline, const TrackNode& model, const Viewport& view,
                                   const Wanted* wanted);

// With its exact time, however little of it is in view.
std::optional<ModelPart> model_part_at(Timeline& timeline, const TrackNode& model, ModelLevel level, int64_t time_ns,
                                       const Viewport& view);

// "Net.layers.3.mlp" gives "Net", "layers.3" and "mlp".
std::vector<std::string> levels_of_module(std::string_view path);

}  // namespace ridgeline
