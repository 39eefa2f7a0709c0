#pragma once

// An object detector's post-processing: from the network's raw output to a few labelled boxes.

#include <algorithm>
#include <cstdint>
#include <weft/weft.hpp>

namespace example {

struct DetectorSettings {
  float least_score = 0.25F;
  std::int64_t most_candidates = 300;
  /// A box is dropped if its IoU with a better box of its class is above this.
  float most_overlap = 0.45F;
};

/// Best first. A box is left, top, right and bottom.
struct Detections {
  weft::Tensor<float> boxes;
  weft::Tensor<float> scores;
  weft::Tensor<std::int64_t> labels;
};

/// The intersection over union of every pair of boxes.
inline weft::Tensor<float> pairwise_iou(const weft::Tensor<float>& boxes) {
  const auto shared_length = [](const auto& start, const auto& end) {
    return maximum(minimum(end, end.unsqueeze(1)) - maximum(start, start.unsqueeze(1)), 0);
  };
  const auto [left, top, right, bottom] = unstack<4>(boxes, 1);
  const auto areas = (right - left) * (bottom - top);
  const auto shared = shared_length(left, right) * shared_length(top, bottom);
  return shared / (areas + areas.unsqueeze(1) - shared);
}

/// `output` has a row for each anchor: its box's centre and size, then a score for each class. It
/// is read in place, and the result does not refer to it.
inline Detections detect(const float* output, std::int64_t anchors, std::int64_t classes,
                         const DetectorSettings& settings = {}) {
  const auto rows = weft::borrow(output, {anchors, 4 + classes});
  const auto likely = compress(rows, 0, max(rows.narrow(1, 4, classes), 1) >= settings.least_score);
  const auto [all_scores, all_labels] = max_with_indices(likely.narrow(1, 4, classes), 1);
  const auto [scores, order] = topk(all_scores, std::min(likely.size(0), settings.most_candidates));
  const auto labels = take(all_labels, order);
  const auto [centres, sizes] = split<2>(take(likely.narrow(1, 0, 4), 0, order), 1);
  const auto boxes = weft::cat({centres - sizes / 2, centres + sizes / 2}, 1);

  // Row `i` marks the worse boxes that box `i` suppresses, if it survives itself.
  const auto suppresses =
      triu((pairwise_iou(boxes) > settings.most_overlap) & (labels == labels.unsqueeze(1)), 1);
  auto keep = weft::ones<bool>(scores.shape());
  for (std::int64_t i = 0; i < keep.size(); ++i) {
    if (keep(i)) keep &= !suppresses.slice({i});
  }
  return {compress(boxes, 0, keep), mask_select(scores, keep), mask_select(labels, keep)};
}

}  // namespace example
