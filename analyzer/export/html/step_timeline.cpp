// The page's script gets JSON with times in nanoseconds from the step's start:
//   {"length": N, "looks": [[name, colour, is_dark]], "lanes": [{"name", "boxes": [[start, length, look, count]]}]}
// A box without a count is one event.
#include "analyzer/export/html/step_timeline.h"

#include <fmt/ranges.h>

#include "analyzer/base/text.h"
#include "analyzer/export/html/blocks.h"
#include "analyzer/reports/charts/colours.h"
#include "analyzer/reports/words/step_words.h"
#include "analyzer/table/for_people.h"
#include "analyzer/timeline/frame.h"
#include "analyzer/timeline/gaps.h"

namespace ridgeline {
namespace {

constexpr size_t kMostBytesOfTimeline = 850'000;
constexpr size_t kMostLanes = 48;
constexpr size_t kMostLanesOfTrack = 8;
constexpr size_t kLongestNameOfBox = 100;
constexpr int kFinestWidth = 1 << 16;
constexpr int64_t kMostEventsOfGaps = 1'000'000;
constexpr std::array kNeutralColours{"#ccd5e0", "#aab7c7", "#d0d5db"};

// A script's text ends at "</script", and "<!--" changes where that is.
std::string script_string(const std::string& text) {
  std::string json;
  for (const char c : json_quoted(cut_to_width(printable(text.substr(0, 4 * kLongestNameOfBox)), kLongestNameOfBox)))
    json += c == '<' ? "\\u003c" : std::string(1, c);
  return json;
}

bool is_dark(std::string_view colour) {
  const auto rgb = static_cast<unsigned>(std::stoul(std::string(colour.substr(1)), nullptr, 16));
  return 11 * (rgb >> 16) + 16 * (rgb >> 8 & 0xff) + 5 * (rgb & 0xff) < 32 * 125;
}

const char* colour_of_look(const Look& look) {
  switch (look.paint) {
    case Look::Paint::communication: return kAccountColours[static_cast<size_t>(Account::communication)];
    case Look::Paint::copy: return kAccountColours[static_cast<size_t>(Account::copy)];
    case Look::Paint::pass: return kNeutralColours[0];
    case Look::Paint::other_pass: return kNeutralColours[1];
    case Look::Paint::waiting: return kNeutralColours[2];
    case Look::Paint::by_name: break;
  }
  return kNameColours.at(look.hue % kNameColours.size());
}

class TimelineJson {
 public:
  TimelineJson(Timeline& timeline, const Step& step, const Viewport& view) : timeline_(timeline), view_(view) {
    const Outline& outline = timeline.outline();
    for (const TrackNode& node : outline.tree.nodes) {
      const bool is_folded =
          known(node.parent) && outline.tree.nodes[node.parent].kind == TrackNode::Kind::seldom_needed;
      if (node.lanes.empty() || is_folded) continue;
      const Track& track = outline.header.track_of(node.lanes[0]);
      if (node.kind == TrackNode::Kind::device && node.device == step.device) add_device(node);
      if (track.process != outline.steps.main_process() || (known(track.device) && track.device != step.device))
        continue;
      if (node.kind == TrackNode::Kind::model) add_model(node);
      if (node.kind == TrackNode::Kind::stream || node.kind == TrackNode::Kind::thread) add_track(node);
    }
  }

  [[nodiscard]] std::string text() const {
    return fmt::format(R"({{"length":{},"looks":[{}],"lanes":[{}]}})", length_of(view_.time), fmt::join(looks_, ","),
                       fmt::join(lanes_, ",\n"));
  }
  [[nodiscard]] const std::string& legend() const { return legend_; }
  [[nodiscard]] size_t lanes_left_out() const { return lanes_left_out_; }

 private:
  void add_box(TimeRange time, const std::string& name, const char* colour, int64_t count = 1) {
    time = intersection(time, view_.time);
    if (time.to < time.from) return;
    const auto [look, is_new] = positions_.try_emplace({name, colour}, looks_.size());
    if (is_new) looks_.push_back(fmt::format(R"([{},"{}",{:d}])", script_string(name), colour, is_dark(colour)));
    boxes_.push_back(fmt::format("[{},{},{}{}]", time.from - view_.time.from, length_of(time), look->second,
                                 count > 1 ? fmt::format(",{}", count) : ""));
  }

  void finish_lane(const std::string& name, bool has_room = true) {
    if (boxes_.empty()) return;
    if (has_room && lanes_.size() < kMostLanes) {
      lanes_.push_back(fmt::format(R"({{"name":{},"boxes":[{}]}})", script_string(name), fmt::join(boxes_, ",")));
    } else {
      ++lanes_left_out_;
    }
    boxes_.clear();
  }

  // Each pixel goes to whatever has most of it.
  void add_device(const TrackNode& device) {
    const Activity use = activity_of(timeline_, device, view_);
    const GapPicture gaps = gap_picture(timeline_, device, view_, kMostEventsOfGaps);
    constexpr size_t kIdle = static_cast<size_t>(Account::idle);
    const auto state_at = [&](int x) {
      const std::array shares{use.computing[x], use.not_copying[x] - use.computing[x], use.busy[x] - use.not_copying[x],
                              1 - use.busy[x]};
      const auto account = static_cast<size_t>(std::ranges::max_element(shares) - shares.begin());
      const auto* cause = std::ranges::max_element(gaps.causes[x]);
      return account == kIdle && *cause > 0 ? kIdle + 1 + (cause - gaps.causes[x].data()) : account;
    };
    std::map<size_t, std::string> keys;
    for (int from = 0, to = 0; from < view_.width; from = to) {
      const size_t state = state_at(from);
      while (to < view_.width && state_at(to) == state) ++to;
      const std::string name =
          state > kIdle ? "idle: " + in_words(static_cast<IdleCause>(state - kIdle - 1)) : kAccountNames.at(state);
      const char* colour = state > kIdle ? kIdleCauseColours.at(state - kIdle - 1) : kAccountColours.at(state);
      add_box({view_.time_at(from), view_.time_at(to)}, name, colour);
      if (!keys.contains(state)) keys[state] = html_of_key(colour, name);
    }
    finish_lane(device.name);
    for (const auto& [state, key] : keys) legend_ += key;
    for (const GapPicture::Caption& caption : gaps.captions) add_box(caption.time, caption.text, kNeutralColours[2]);
    finish_lane("It waits for");
  }

  void add_model(const TrackNode& model) {
    std::map<ModelLevel, std::vector<ModelPart>> levels;
    for (ModelPart& part : model_parts(timeline_, model, view_, nullptr)) levels[part.level].push_back(std::move(part));
    for (const auto& [level, parts] : levels) {
      for (const ModelPart& part : parts) add_box(part.time, part.name, colour_of_look(look_of(part)));
      finish_lane(kModelTierNames.at(static_cast<size_t>(level.tier)));
    }
  }

  void add_track(const TrackNode& track) {
    for (size_t depth = 0; const Id lane : track.lanes) {
      std::unordered_map<SubjectCode, Look> looks;
      timeline_.lanes().for_each_span(lane, view_.time, view_.level(), [&](const Span& span) {
        if (span.end <= view_.time.from || span.start >= view_.time.to) return;
        const auto [look, is_new] = looks.try_emplace(span.subject);
        if (is_new) look->second = look_of(timeline_, timeline_.subject_of(lane, span.subject));
        add_box({span.start, span.end}, look->second.name, colour_of_look(look->second), span.count);
      });
      // A thread that sleeps through the step would only take up room.
      if (looks.size() == 1 && looks.begin()->second.paint == Look::Paint::waiting) boxes_.clear();
      finish_lane(track.name, depth++ < kMostLanesOfTrack);
    }
  }

  Timeline& timeline_;
  Viewport view_;
  std::map<std::pair<std::string, const char*>, size_t> positions_;
  std::vector<std::string> looks_;
  std::vector<std::string> boxes_;  // of the lane that is being made
  std::vector<std::string> lanes_;
  std::string legend_;
  size_t lanes_left_out_ = 0;
};

}  // namespace

std::string html_of_timeline(Timeline& timeline, const Step& step) {
  const TimeRange time{step.run.from, std::max(step.run.to, step.run.from + 1)};
  for (int width = static_cast<int>(std::min<int64_t>(kFinestWidth, length_of(time))); width > 0; width /= 4) {
    const TimelineJson json(timeline, step, {time, width});
    const std::string text = json.text();
    if (text.size() > kMostBytesOfTimeline) continue;
    const std::string left_out =
        json.lanes_left_out() > 0
            ? fmt::format(" Left out: {}.", counted(static_cast<int64_t>(json.lanes_left_out()), "lane"))
            : "";
    return fmt::format(
        "<div class=timeline><button>Zoom in</button><button>Zoom out</button><button>Whole "
        "step</button><output></output>"
        "<canvas tabindex=0 aria-label=\"Timeline\"></canvas><script "
        "type=\"application/json\">{}</script></div>\n<p>{}</p>\n"
        "<p class=faint>Click it, then zoom with the wheel or W and S. Drag to move. Events closer than {} may be "
        "joined.{}</p>\n",
        text, json.legend(), format_duration(length_of(time) / width), left_out);
  }
  return "";
}

}  // namespace ridgeline
