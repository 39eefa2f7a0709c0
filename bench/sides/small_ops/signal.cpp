#include "small_ops.hpp"

namespace bench {
namespace {

const std::initializer_list<Call> calls{
    WEFT_CALL(interp(x, sorted, v)), WEFT_CALL(convolve(v, b)),       WEFT_CALL(gradient(x)),
    WEFT_CALL(trapezoid(x)),         WEFT_CALL(rolling_mean(v, 3)),   WEFT_CALL(rolling_min(v, 3)),
    WEFT_CALL(rolling_max(v, 3)),    WEFT_CALL(rolling_median(v, 3)),
};

const Family family("Signals", calls);

}  // namespace
}  // namespace bench
