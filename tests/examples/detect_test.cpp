#include <algorithm>
#include <array>
#include <vector>

#include "../examples/detect.hpp"
#include "support/checks.hpp"

namespace weft::test {
namespace {

struct Box {
  std::array<float, 4> edges;
  float score;
  i64 label;
};

float overlap(const Box& a, const Box& b) {
  const auto area = [](const Box& box) {
    return (box.edges[2] - box.edges[0]) * (box.edges[3] - box.edges[1]);
  };
  const auto shared_length = [&](std::size_t axis) {
    return std::max(
        std::min(a.edges[axis + 2], b.edges[axis + 2]) - std::max(a.edges[axis], b.edges[axis]),
        0.F);
  };
  const float shared = shared_length(0) * shared_length(1);
  return shared / (area(a) + area(b) - shared);
}

std::vector<Box> detect_with_loops(const float* row, i64 anchors, i64 classes,
                                   const example::DetectorSettings& settings) {
  std::vector<Box> candidates;
  for (i64 anchor = 0; anchor < anchors; ++anchor, row += 4 + classes) {
    const float* best = std::max_element(row + 4, row + 4 + classes);
    if (*best < settings.least_score) continue;
    candidates.push_back(
        {{row[0] - row[2] / 2, row[1] - row[3] / 2, row[0] + row[2] / 2, row[1] + row[3] / 2},
         *best,
         best - row - 4});
  }
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Box& a, const Box& b) { return a.score > b.score; });
  candidates.resize(
      std::min(candidates.size(), static_cast<std::size_t>(settings.most_candidates)));
  std::vector<Box> kept;
  for (const Box& box : candidates) {
    const auto suppresses = [&](const Box& better) {
      return better.label == box.label && overlap(better, box) > settings.most_overlap;
    };
    if (std::none_of(kept.begin(), kept.end(), suppresses)) kept.push_back(box);
  }
  return kept;
}

TEST_CASE("the detector matches plain loops, from no detections to more than it keeps") {
  constexpr i64 classes = 3;
  Philox random(1);
  for (const i64 anchors : {0, 1, 2000}) {
    // Whole pixels and coarse scores make the areas exact and the ties many.
    const auto output = cat({round(uniform<float>(random, {anchors, 4}, 10, 60)),
                             round(uniform<float>(random, {anchors, classes}) * 100) / 100},
                            1);
    for (const float least_score : {2.F, 0.99F, 0.25F}) {
      const example::DetectorSettings settings{.least_score = least_score};
      const auto expected = detect_with_loops(output.data(), anchors, classes, settings);
      const auto found = example::detect(output.data(), anchors, classes, settings);
      REQUIRE(found.boxes.shape() == Shape{expected.size(), 4});
      if (anchors > 1) CHECK(expected.empty() == (least_score > 1));
      for (i64 i = 0; const Box& box : expected) {
        CHECK(is(found.boxes.slice({i}), from_data(box.edges, {4})));
        CHECK(found.scores(i) == box.score);
        CHECK(found.labels(i++) == box.label);
      }
    }
  }
}

}  // namespace
}  // namespace weft::test
