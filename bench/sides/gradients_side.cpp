// The value and the gradient of each loss of gradients.hpp. If the second argument is "by_hand",
// there is only the MLP, with its derivatives written out.

#include <malloc.h>

#include "gradients.hpp"
#include "programs.hpp"

namespace bench {
namespace {

struct HostMaker {
  template <class T>
  static weft::Tensor<T> integers(Stream stream, const weft::Shape& shape, std::int64_t limit) {
    return cast<T>(indices(stream, limit, shape));
  }

  static Floats floats(Stream stream, const weft::Shape& shape) {
    return bench::floats(stream, shape);
  }
};

/// Memory that an earlier case freed would otherwise hide part of the next one's peak.
void give_back_memory() {
  weft::empty_cache();
  malloc_trim(0);
}

}  // namespace

void run_side(const std::vector<std::string>& arguments) {
  using Losses = gradients::Cases<HostMaker, weft::Cpu>;
  Programs programs(arguments);
  if (arguments.size() > 1 && arguments[1] == "by_hand") {
    programs.add("mlp_64", Losses::mlp_by_hand_of(64));
    programs.add("mlp_1797", Losses::mlp_by_hand_of(1797));
  } else {
    programs.add("mlp_64", Losses::mlp_of(64));
    programs.add("mlp_1797", Losses::mlp_of(1797));
    programs.add("cnn_28", Losses::cnn_of(64, 1, 28, 8));
    programs.add("cnn_32", Losses::cnn_of(64, 3, 32, 32));
    programs.add("block_64", Losses::block_of(8, 32, 64));
    programs.add("block_256", Losses::block_of(8, 128, 256));
    programs.add("process_128", Losses::process_of(128));
    programs.add("process_1000", Losses::process_of(1000));
    programs.add("heat_64", Losses::heat_of(64));
    programs.add("heat_256", Losses::heat_of(256));
  }
  programs.run(give_back_memory);
}

}  // namespace bench
