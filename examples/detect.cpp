// Runs the post-processing of detect.hpp on a frame with three objects, and on one with none.

#include "detect.hpp"

#include <exception>
#include <iostream>
#include <vector>

int main() try {
  const std::vector<float> busy_frame{
      50,  50, 20, 20, 0.9F, 0.1F,  // a cat
      52,  51, 20, 20, 0.8F, 0.1F,  // the same cat again
      51,  50, 22, 20, 0.2F, 0.7F,  // a dog in front of it
      200, 80, 40, 30, 0.6F, 0.0F,  // another cat
      120, 90, 10, 10, 0.1F, 0.2F,  // nothing much
  };
  const std::vector<float> quiet_frame(busy_frame.size(), 0.01F);
  for (const std::vector<float>* frame : {&busy_frame, &quiet_frame}) {
    const auto [boxes, scores, labels] = example::detect(frame->data(), 5, 2);
    std::cout << scores.size() << " detections\n";
    for (std::int64_t i = 0; i < scores.size(); ++i) {
      std::cout << "  class " << labels(i) << ", score " << scores(i) << ", box "
                << boxes.slice({i}) << '\n';
    }
  }
} catch (const std::exception& error) {
  std::cerr << "detect: " << error.what() << '\n';
  return 1;
}
