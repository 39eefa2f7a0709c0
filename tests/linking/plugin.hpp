#pragma once

#include <cstdio>
#include <cstdlib>
#include <weft/weft.hpp>

/// Runs a threaded op and a small one while statics are being made, and again while they end.
class AtBothEnds {
 public:
  AtBothEnds() { check(); }
  AtBothEnds(const AtBothEnds&) = delete;
  AtBothEnds& operator=(const AtBothEnds&) = delete;
  ~AtBothEnds() {
    check();
    std::puts("ended");
  }

 private:
  void check() const {
    weft::set_num_threads(3);
    if (sum(kept_ + kept_).item() != 2 * kept_.size()) std::abort();
  }

  weft::Tensor<int> kept_ = weft::ones<int>({2000000});
};
