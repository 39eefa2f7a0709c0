// Loading, saving and mapping .npy files, in the folder that BENCH_FOLDER names. Its argument is n.

#include <cstdlib>
#include <filesystem>
#include <weft/io/npy.hpp>

#include "harness.hpp"

namespace bench {

void run_side(const std::vector<std::string>& arguments) {
  const std::int64_t n = std::stoll(arguments[0]);
  const std::filesystem::path folder = std::getenv("BENCH_FOLDER");
  const auto x = weft::from_data(uniform(Stream::x, n * n), {n, n}).clone();
  const auto save = [&](const weft::Tensor<float>& t, bool is_new) {
    if (is_new) std::filesystem::remove(folder / "weft.npy");
    weft::save_npy(folder / "weft.npy", t);
    return x.slice({0});
  };

  Suite suite;
  suite.add("load_npy", [&] { return weft::load_npy<float>(folder / "x.npy"); });
  suite.add("save_new", [&] { return save(x, true); });
  suite.add("save_over", [&] { return save(x, false); });
  suite.add("save_transposed", [&] { return save(x.transpose(), true); });
  suite.add("map_npy", [&] { return weft::map_npy<float>(folder / "huge.npy").narrow(0, 0, 1); });
  suite.run(weft::empty_cache);
}

}  // namespace bench
