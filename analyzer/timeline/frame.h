// What one view of the timeline shows, in pixels, for whatever paints it.
#pragma once

#include "analyzer/analysis/roofline/roofline.h"
#include "analyzer/timeline/lane_picture.h"
#include "analyzer/timeline/model_rows.h"
#include "analyzer/timeline/search.h"
#include "analyzer/timeline/step_row.h"

namespace ridgeline {

struct FrameRequest {
  Viewport view;
  std::vector<Id> lanes;
  std::vector<int64_t> activities;  // nodes, as are the counters and the models
  std::vector<int64_t> counters;
  std::vector<int64_t> models;
  bool has_steps = false;
  std::shared_ptr<const Wanted> highlight;
  std::shared_ptr<const Roofline> roofline;  // if bounds are wanted
};

struct CounterPicture {
  struct Column {
    double least;
    double mean;
    double most;
  };

  // Of the whole track and zero, so that the scale stays as the view moves.
  double least = 0;
  double most = 0;
  std::vector<std::optional<Column>> columns;
};

// From 0 to 1 for each pixel.
struct Activity {
  // For devices, the share of time that they are busy. For others, how deeply their events nest, against the most in
  // view.
  std::vector<float> busy;
  // Only for devices: the parts of that in which they compute, and in which they compute or communicate.
  std::vector<float> computing;
  std::vector<float> not_copying;
};

struct Frame {
  Viewport view;
  std::vector<Look> looks;
  std::map<Id, LanePicture> lanes;
  std::map<int64_t, Activity> activities;
  std::map<int64_t, CounterPicture> counters;
  std::map<int64_t, std::map<ModelLevel, LanePicture>> models;
  std::vector<StepBox> steps;
};

Look look_of(Timeline& timeline, const Subject& subject);
Look look_of(const ModelPart& part);

Frame frame_of(Timeline& timeline, const FrameRequest& request);
Activity activity_of(Timeline& timeline, const TrackNode& node, const Viewport& view);

}  // namespace ridgeline
