#include "small_ops.hpp"

namespace bench {
namespace {

const std::initializer_list<Call> calls{
    WEFT_CALL(x[1]),
    WEFT_CALL(x.slice({Slice(1, 3)})),
    WEFT_CALL(x.narrow(0, 1, 2)),
    WEFT_CALL(a.diagonal()),
    WEFT_CALL(image.squeeze()),
    WEFT_CALL(x.unsqueeze(0)),
    WEFT_CALL(a.transpose()),
    WEFT_CALL(x.swap_dims(0, -1)),
    WEFT_CALL(a.permute({1, 0})),
    WEFT_CALL(x.movedim(0, -1)),
    WEFT_CALL(x.flip(0)),
    WEFT_CALL(one.expand(x.shape())),
    WEFT_CALL(x.unfold(0, 2, 1)),
    WEFT_CALL(x.reshape({1, -1})),
    WEFT_CALL(x.flatten()),
    WEFT_CALL(cat({x, y})),
    WEFT_CALL(cat({x, y}, -1)),
    WEFT_CALL(stack({x, y})),
    WEFT_CALL(stack({x, y}, -1)),
    WEFT_CALL(repeat_dim(x, 0, 2)),
    WEFT_CALL(repeat(x, 2, 0)),
    WEFT_CALL(repeat(x, rows, 0)),
    WEFT_CALL(tile(x, {2})),
    WEFT_CALL(roll(x, 1)),
    WEFT_CALL(roll(x, 1, -1)),
    WEFT_CALL(pad(x, {{1, 1}})),
    WEFT_CALL(pad(x, {{1, 1}}, Pad::reflect)),
    WEFT_CALL(chunk(x, 2, 0)),
    WEFT_CALL(split(x, {1, 2}, 0)),
    WEFT_CALL(split_with_sizes(v, {1, n - 1}, 0)),
    WEFT_CALL(unstack(x, 0)),
    WEFT_CALL(tril(a)),
    WEFT_CALL(triu(a)),
    WEFT_CALL(diag(a)),
    WEFT_CALL(diag(b)),
    WEFT_CALL(meshgrid(b, b)),
    WEFT_CALL(broadcast_arrays(x, one)),
    WEFT_CALL(broadcast_shapes(x.shape(), one.shape())),
};

const Family family("Layouts, joins and splits", calls);

}  // namespace
}  // namespace bench
