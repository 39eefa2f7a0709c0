#include "small_ops.hpp"

namespace bench {
namespace {

constexpr auto is_less = [](auto x, auto y) { return x < y; };

const std::initializer_list<Call> calls{
    WEFT_CALL(sum(x)),
    WEFT_CALL(sum(x, 0)),
    WEFT_CALL(sum(x, -1)),
    WEFT_CALL(prod(x)),
    WEFT_CALL(mean(x)),
    WEFT_CALL(mean(x, 0)),
    WEFT_CALL(var(x)),
    WEFT_CALL(var(x, 0)),
    WEFT_CALL(stddev(x)),
    WEFT_CALL(min(x)),
    WEFT_CALL(max(x)),
    WEFT_CALL(max(x, 0)),
    WEFT_CALL(any(mask)),
    WEFT_CALL(all(mask)),
    WEFT_CALL(count_nonzero(mask)),
    WEFT_CALL(argmin(x)),
    WEFT_CALL(argmax(x)),
    WEFT_CALL(argmax(x, 0)),
    WEFT_CALL(argmax(x, -1)),
    WEFT_CALL(nansum(x)),
    WEFT_CALL(nanmean(x)),
    WEFT_CALL(nanmin(x)),
    WEFT_CALL(nanmax(x)),
    WEFT_CALL(nanvar(x)),
    WEFT_CALL(nanstd(x)),
    WEFT_CALL(nanargmin(x)),
    WEFT_CALL(nanargmax(x)),
    WEFT_CALL(softmax(x)),
    WEFT_CALL(log_softmax(x)),
    WEFT_CALL(logsumexp(x)),
    WEFT_CALL(cumsum(x)),
    WEFT_CALL(cumsum(x, 0)),
    WEFT_CALL(cumsum(x, -1)),
    WEFT_CALL(cumprod(x)),
    WEFT_CALL(cummin(x)),
    WEFT_CALL(cummax(x)),
    WEFT_CALL(diff(x)),
    WEFT_CALL(fuse_sum(multiply_add, x, y)),
    WEFT_CALL(fuse_min(multiply_add, x, y)),
    WEFT_CALL(fuse_max(multiply_add, x, y)),
    WEFT_CALL(fuse_any(is_less, x, y)),
    WEFT_CALL(fuse_all(is_less, x, y)),
    WEFT_CALL(fuse_count(is_less, x, y)),
};

const Family family("Reductions and scans", calls);

}  // namespace
}  // namespace bench
