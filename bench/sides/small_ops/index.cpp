#include "small_ops.hpp"

namespace bench {
namespace {

const std::initializer_list<Call> calls{
    WEFT_CALL(mask_select(x, mask)),
    WEFT_CALL(compress(x, 0, kept)),
    WEFT_CALL(argwhere(mask)),
    WEFT_CALL(nonzero(mask)),
    WEFT_CALL(t.at(mask) = 1),
    WEFT_CALL(t.at(mask) = x),
    WEFT_CALL(t.at(mask) = picks),
    WEFT_CALL(t.at(mask) += picks),
    WEFT_CALL(gather(x, -1, index)),
    WEFT_CALL(gather(x, -1, index, OutOfRange::clamp)),
    WEFT_CALL(select(x, 0, rows)),
    WEFT_CALL(select(x, 0, {0, 2})),
    WEFT_CALL(take(x, 0, rows)),
    WEFT_CALL(take(x, index)),
    WEFT_CALL(scatter(x, -1, index, y)),
    WEFT_CALL(scatter_add(x, -1, index, y)),
    WEFT_CALL(scatter_mul(x, -1, index, y)),
    WEFT_CALL(scatter_min(x, -1, index, y)),
    WEFT_CALL(scatter_max(x, -1, index, y)),
    WEFT_CALL(scatter_or(mask, -1, index, mask)),
    WEFT_CALL(select_assign(x, 0, rows, y)),
    WEFT_CALL(select_add(x, 0, rows, y)),
    WEFT_CALL(select_or(mask, 0, rows, mask)),
    WEFT_CALL(gather_nd(x, places)),
    WEFT_CALL(scatter_nd(x, places, v)),
    WEFT_CALL(scatter_nd_add(x, places, v)),
    WEFT_CALL(one_hot<double>(rows, x.size(0))),
};

const Family family("Masks and indices", calls);

}  // namespace
}  // namespace bench
