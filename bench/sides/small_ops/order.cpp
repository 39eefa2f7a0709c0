#include "small_ops.hpp"

namespace bench {
namespace {

const std::initializer_list<Call> calls{
    WEFT_CALL(sort(x)),
    WEFT_CALL(sort(v)),
    WEFT_CALL(argsort(x)),
    WEFT_CALL(argsort(v)),
    WEFT_CALL(topk(x, 2)),
    WEFT_CALL(max_with_indices(x, -1)),
    WEFT_CALL(min_with_indices(x, -1)),
    WEFT_CALL(median(x)),
    WEFT_CALL(median(x, -1)),
    WEFT_CALL(quantile(x, 0.3)),
    WEFT_CALL(nanmedian(x)),
    WEFT_CALL(nanquantile(x, 0.3)),
    WEFT_CALL(searchsorted(sorted, x)),
    WEFT_CALL(searchsorted(sorted, 0.5)),
    WEFT_CALL(unique(x)),
    WEFT_CALL(unique_all(x)),
    WEFT_CALL(bincount(rows)),
    WEFT_CALL(isin(x, y)),
    WEFT_CALL(histogram(x)),
    WEFT_CALL(histogram(x, sorted)),
};

const Family family("Order", calls);

}  // namespace
}  // namespace bench
