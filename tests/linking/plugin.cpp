// A shared library with hidden symbols, and so with a pool and a block cache of its own.

#include "linking/plugin.hpp"

namespace {

const AtBothEnds in_plugin;

}  // namespace

extern "C" [[gnu::visibility("default")]] void add_twice(weft::Tensor<int>* t,
                                                         const weft::Tensor<int>* step) {
  weft::set_num_threads(3);
  *t = *t + *step + *step;
}
