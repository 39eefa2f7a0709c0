// Programs over TADs, as a user writes them with `fuse_tads`. Its argument is n.

#include <weft/weft.hpp>

#include "harness.hpp"

namespace bench {

void run_side(const std::vector<std::string>& arguments) {
  const std::int64_t n = std::stoll(arguments[0]);
  const auto x = weft::from_data(uniform(Stream::x, n * n), {n, n}) * 8 - 3;
  const auto gain = weft::from_data(uniform(Stream::row, n), {n}).clone();
  const auto bias = gain + 1;

  const auto layer_norm = [](auto v, auto scale, auto shift) {
    const auto centred = v - mean(v);
    return centred * rsqrt(mean(centred * centred) + 1e-5F) * scale + shift;
  };
  const auto rms_norm = [](auto v, auto scale) { return v * rsqrt(mean(v * v) + 1e-5F) * scale; };
  const auto softmax = [](auto v) {
    const auto weight = exp(v - max(v));
    return weight / sum(weight);
  };
  const auto z_score = [](auto v) { return (v - mean(v)) / stddev(v); };
  const auto min_max = [](auto v) { return (v - min(v)) / (max(v) - min(v)); };

  Suite suite;
  suite.add("layer_norm", [&] { return fuse_tads(1, layer_norm, x, gain, bias); });
  suite.add("rms_norm", [&] { return fuse_tads(1, rms_norm, x, gain); });
  suite.add("softmax", [&] { return fuse_tads(1, softmax, x); });
  suite.add("column_z_score", [&] { return fuse_tads(0, z_score, x); });
  suite.add("min_max", [&] { return fuse_tads(1, min_max, x); });
  suite.run();
}

}  // namespace bench
