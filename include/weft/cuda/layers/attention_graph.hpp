#pragma once

// Attention as a graph of cuDNN's operations, in the pattern that it runs as one fused kernel.

#include <cstdint>
#include <optional>
#include <vector>

#include "weft/cuda/layers/dnn_plan.hpp"

namespace weft::detail::gpu {

/// The operands are the queries, the keys, the values, the result, and then two floats on the host:
/// the scale, and the score of a hidden key.
class AttentionGraph {
 public:
  /// The layouts are `[batch, heads, tokens, features]`.
  AttentionGraph(cudnnDataType_t type, const Layout& q, const Layout& k, const Layout& v,
                 bool is_causal)
      : scores_{q.shape()[0], q.shape()[1], q.shape()[2], k.shape()[2]},
        rows_{scores_[0], scores_[1], scores_[2], 1} {
    const auto operand = [type](const Layout& layout, std::int64_t id) {
      return dnn_tensor(type, layout, id).finished();
    };
    const auto scalar = [](std::int64_t id) {
      return dnn_tensor(CUDNN_DATA_FLOAT, Layout({1, 1, 1, 1}), id)
          .with(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, true)
          .finished();
    };
    const auto transposed = [](const Shape& of) { return Shape{of[0], of[1], of[3], of[2]}; };
    const Layout columns(transposed(k.shape()), transposed(k.strides()));
    Descriptor scores = product(interim(scores_), operand(q, 0), operand(columns, 1));
    scores = pointwise(CUDNN_POINTWISE_MUL, interim(scores_), {scores, scalar(4)});
    if (is_causal) {
      const auto index = [&](std::int64_t axis) {
        return pointwise(CUDNN_POINTWISE_GEN_INDEX, interim(scores_, CUDNN_DATA_INT32), {scores},
                         CUDNN_DATA_INT32, axis);
      };
      const Descriptor sees =
          pointwise(CUDNN_POINTWISE_CMP_GE, interim(scores_, CUDNN_DATA_BOOLEAN),
                    {index(2), index(3)}, CUDNN_DATA_BOOLEAN);
      scores =
          pointwise(CUDNN_POINTWISE_BINARY_SELECT, interim(scores_), {scores, scalar(5), sees});
    }
    const Descriptor top = of_rows(CUDNN_REDUCE_TENSOR_MAX, scores);
    scores = pointwise(CUDNN_POINTWISE_SUB, interim(scores_), {scores, top});
    scores = pointwise(CUDNN_POINTWISE_EXP, interim(scores_), {scores});
    const Descriptor total = of_rows(CUDNN_REDUCE_TENSOR_ADD, scores);
    // Nothing reads the log-sum-exp, but it is part of the pattern that cuDNN knows.
    pointwise(CUDNN_POINTWISE_ADD, interim(rows_),
              {top, pointwise(CUDNN_POINTWISE_LOG, interim(rows_), {total})});
    scores = pointwise(CUDNN_POINTWISE_DIV, interim(scores_, type), {scores, total});
    const Layout out({scores_[0], scores_[1], scores_[2], v.shape()[3]});
    product(operand(out, 3), scores, operand(v, 2));
  }

  [[nodiscard]] const std::vector<Descriptor>& operations() const { return operations_; }

 private:
  /// A tensor between two operations, which is never in memory.
  Descriptor interim(const Shape& shape, cudnnDataType_t type = CUDNN_DATA_FLOAT) {
    return dnn_tensor(type, Layout(shape), ++last_id_)
        .with(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, true)
        .finished();
  }

  // Each of these adds an operation, and returns its result.

  Descriptor product(const Descriptor& out, const Descriptor& a, const Descriptor& b) {
    const Descriptor how =
        Descriptor(CUDNN_BACKEND_MATMUL_DESCRIPTOR)
            .with(CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
            .finished();
    operations_.emplace_back(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR)
        .with(CUDNN_ATTR_OPERATION_MATMUL_ADESC, a)
        .with(CUDNN_ATTR_OPERATION_MATMUL_BDESC, b)
        .with(CUDNN_ATTR_OPERATION_MATMUL_CDESC, out)
        .with(CUDNN_ATTR_OPERATION_MATMUL_DESC, how)
        .finished();
    return out;
  }

  Descriptor pointwise(cudnnPointwiseMode_t mode, const Descriptor& out,
                       const std::vector<Descriptor>& inputs,
                       cudnnDataType_t arithmetic = CUDNN_DATA_FLOAT,
                       std::optional<std::int64_t> axis = {}) {
    constexpr std::array names{CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                               CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                               CUDNN_ATTR_OPERATION_POINTWISE_TDESC};
    Descriptor how(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
    how.with(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
        .with(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, arithmetic);
    if (axis) how.with(CUDNN_ATTR_POINTWISE_AXIS, CUDNN_TYPE_INT64, *axis);
    Descriptor& operation = operations_.emplace_back(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
    for (std::size_t i = 0; i < inputs.size(); ++i) operation.with(names.at(i), inputs[i]);
    operation.with(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, out)
        .with(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, how.finished())
        .finished();
    return out;
  }

  Descriptor of_rows(cudnnReduceTensorOp_t reduction, const Descriptor& scores) {
    const Descriptor out = interim(rows_);
    const Descriptor how =
        Descriptor(CUDNN_BACKEND_REDUCTION_DESCRIPTOR)
            .with(CUDNN_ATTR_REDUCTION_OPERATOR, CUDNN_TYPE_REDUCTION_OPERATOR_TYPE, reduction)
            .with(CUDNN_ATTR_REDUCTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
            .finished();
    operations_.emplace_back(CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR)
        .with(CUDNN_ATTR_OPERATION_REDUCTION_XDESC, scores)
        .with(CUDNN_ATTR_OPERATION_REDUCTION_YDESC, out)
        .with(CUDNN_ATTR_OPERATION_REDUCTION_DESC, how)
        .finished();
    return out;
  }

  Shape scores_;
  Shape rows_;
  std::int64_t last_id_ = 5;
  std::vector<Descriptor> operations_;
};

}  // namespace weft::detail::gpu
