// weft in an unfriendly program: `min` and `max` macros, a using-directive, and no exceptions.

#include <cstddef>

#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) < (b) ? (b) : (a))

#include <weft/io/npy.hpp>
#include <weft/weft.hpp>

using namespace weft;

int main(int argc, char** /*argv*/) {
  const Tensor<int> t{1, 5, 3};
  std::printf("%d\n", min((weft::max)(abs(t)).item(), 9));
  std::fflush(stdout);
  return t(argc + 2);
}
