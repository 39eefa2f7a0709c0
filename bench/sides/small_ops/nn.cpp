#include <weft/nn.hpp>

#include "small_ops.hpp"

namespace bench {
namespace {

using namespace weft::nn;

const std::initializer_list<Call> calls{
    WEFT_CALL(relu(x)),
    WEFT_CALL(leaky_relu(x)),
    WEFT_CALL(gelu(x)),
    WEFT_CALL(gelu_tanh(x)),
    WEFT_CALL(silu(x)),
    WEFT_CALL(softplus(x)),
    WEFT_CALL(linear(a, a, b)),
    WEFT_CALL(layer_norm(a, b, b)),
    WEFT_CALL(rms_norm(a, b)),
    WEFT_CALL(group_norm(image, 1, one, one)),
    WEFT_CALL(batch_norm(image, one, one, one, one)),
    WEFT_CALL(conv1d(a.unsqueeze(0), a.unsqueeze(0))),
    WEFT_CALL(conv2d(image, image)),
    WEFT_CALL(conv_transpose2d(image, image)),
    WEFT_CALL(max_pool2d(image, 2)),
    WEFT_CALL(avg_pool2d(image, 2)),
    WEFT_CALL(adaptive_avg_pool2d(image, 2)),
    WEFT_CALL(interpolate(image, 4)),
    WEFT_CALL(interpolate(image, 4, Interpolation::bilinear)),
    WEFT_CALL(attention(image, image, image)),
    WEFT_CALL(rotary(a.narrow(1, 0, 2), one, one)),
};

const Family family("Neural networks", calls);

}  // namespace
}  // namespace bench
