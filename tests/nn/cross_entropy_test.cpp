#include <cmath>

#include "support/checks.hpp"
#include "weft/nn.hpp"

namespace weft::test {
namespace {

Tensor<double> three_samples() {
  return {{1, 2, -1}, {0.5, -3, 4}, {0, 0, 2.5}};
}

Verdict is_loss(const Tensor<double>& loss, double expected) {
  return near(loss, full<double>({}, expected), 1e-10);
}

TEST_CASE("cross_entropy gives PyTorch's losses") {
  const auto logits = three_samples();
  const Tensor<i64> labels{0, 2, 1};
  const Tensor<double> each{1.349012216768, 0.030635179427, 2.652008384391};
  CHECK(near(nn::cross_entropy(logits, labels, {.reduction = nn::Reduction::none}), each, 1e-10));
  CHECK(is_loss(nn::cross_entropy(logits, labels), 1.343885260195));
  CHECK(is_loss(nn::cross_entropy(logits[0], labels[0]), 1.349012216768));
  CHECK(near(nn::cross_entropy(logits.transpose().unsqueeze(0), labels.unsqueeze(0),
                               {.reduction = nn::Reduction::none}),
             each.unsqueeze(0), 1e-10));

  const Tensor<i64> partly{0, -100, 1};
  CHECK(is_loss(nn::cross_entropy(logits, partly), 2.000510300580));
  CHECK(is_loss(nn::cross_entropy(logits, labels, {.ignore_index = 2}), 2.000510300580));
  CHECK(is_loss(nn::cross_entropy(logits, partly, {.label_smoothing = 0.25}), 1.938010300580));

  const Tensor<double> shares{{0.5, 0.25, 0.25}, {0, 1, 0}, {0.125, 0, 0.875}};
  CHECK(is_loss(nn::cross_entropy(logits, shares), 3.031385260195));
  CHECK(is_loss(
      nn::cross_entropy(logits, shares, {.reduction = nn::Reduction::sum, .label_smoothing = 0.25}),
      8.578530780586));
  CHECK(is(nn::cross_entropy(cast<bfloat16>(logits), cast<u8>(labels)),
           cast<bfloat16>(full<double>({}, 1.343885260195))));
}

TEST_CASE("cross_entropy takes extreme logits and empty batches") {
  const Tensor<double> logits{{1e300, 0, -infinity}, {not_a_number, 0, 0}};
  CHECK(is_loss(nn::cross_entropy(logits, Tensor<i64>{1, -100}), 1e300));
  CHECK(is_loss(nn::cross_entropy(logits[0], Tensor<double>{0.5, 0.5, 0}), 5e299));
  CHECK(std::isnan(nn::cross_entropy(logits, Tensor<i64>{-100, -100}).item()));
  CHECK(is_loss(
      nn::cross_entropy(zeros<double>({0, 3}), zeros<i64>({0}), {.reduction = nn::Reduction::sum}),
      0));
}

TEST_CASE("cross_entropy names what is wrong") {
  const auto logits = three_samples();
  CHECK(WEFT_ERROR(IndexError, nn::cross_entropy(logits, Tensor<i64>{0, 3, 1})) ==
        "cross_entropy: the label 3 is not from 0 to 2, nor the ignored -100");
  CHECK(WEFT_ERROR(IndexError, nn::cross_entropy(logits, Tensor<i64>{-100, -1, 1})) ==
        "cross_entropy: the label -1 is not from 0 to 2, nor the ignored -100");
  CHECK(WEFT_ERROR(ShapeError, nn::cross_entropy(logits, zeros<i64>({3, 1}))) ==
        "cross_entropy: the tensor of labels has shape [3, 1], but [3] is needed");
  CHECK(WEFT_ERROR(ShapeError, nn::cross_entropy(logits, zeros<double>({3}))) ==
        "cross_entropy: the tensor of probabilities has shape [3], but [3, 3] is needed");
  CHECK(WEFT_ERROR(ShapeError, nn::cross_entropy(zeros<double>({3, 0}), zeros<i64>({3}))) ==
        "cross_entropy: the logits have shape [3, 0], but need [batch, classes, ...] or [classes]");
  CHECK(WEFT_ERROR(ValueError, nn::cross_entropy(logits, logits, {.label_smoothing = 2})) ==
        "cross_entropy: the label smoothing 2 is not from 0 to 1");
}

}  // namespace
}  // namespace weft::test
