#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/nn/layer.hpp"
#include "weft/ops/index/index.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"
#include "weft/ops/reduce/softmax.hpp"

namespace weft::nn {

/// What a loss returns: the mean over the samples, their sum, or a value for each.
enum class Reduction { mean, sum, none };

/// The options of `cross_entropy`.
struct CrossEntropyOptions {
  /// A sample with this label has a loss of 0, and does not count towards a mean.
  std::int64_t ignore_index = -100;
  Reduction reduction = Reduction::mean;
  /// The share of each target, from 0 to 1, that is spread evenly over all the classes.
  double label_smoothing = 0;
};

}  // namespace weft::nn

namespace weft::detail::inline WEFT_ISA {

/// The steps of `cross_entropy`, on log-probabilities of type `C`.
template <class C, class D>
class CrossEntropy {
  using Values = Tensor<C, D>;
  static constexpr const char* op = "cross_entropy";

 public:
  CrossEntropy(const Values& logits, const nn::CrossEntropyOptions& options)
      : options_(options), axis_(logits.rank() > 1 ? 1 : 0), logits_(logits) {
    if (logits.rank() == 0 || logits.size(axis_) == 0) {
      fail<ShapeError>("{}: the logits have shape {}, but need [batch, classes, ...] or [classes]",
                       op, logits.shape());
    }
    if (!is_within(options.label_smoothing, 0, 1)) {
      fail<ValueError>("{}: the label smoothing {} is not from 0 to 1", op,
                       options.label_smoothing);
    }
    logs_ = log_softmax(logits, axis_);
  }

  [[nodiscard]] Values of_labels(const Tensor<std::int64_t, D>& labels) const {
    require_shape(op, "tensor of labels", labels.shape(), samples());
    require_classes(labels);
    const Values logs = constant_of(logs_);
    const OpScope<D> scope(op, BadIndex::ignored);
    const auto counted = [ignored = options_.ignore_index](auto label, auto term) {
      return where(label == ignored, 0, term);
    };
    const auto picks = fuse([&](auto label) { return counted(label, label); }, labels);
    const Values picked = gather(logs, axis_, picks.unsqueeze(axis_)).squeeze(axis_);
    const bool averages = options_.reduction == nn::Reduction::mean;
    const Values count =
        averages ? sum<C>(labels != options_.ignore_index) : ones<C>({}, labels.device());
    Values loss = reduced(fuse([&](auto label, auto term) { return counted(label, -term); }, labels,
                               smoothed(picked, logs)),
                          count);
    if (!is_differentiated(logits_)) return loss;
    return recorded<Values>(op, rule::CrossEntropy{}, &loss, logits_, logs_, labels, count,
                            options_);
  }

  /// A class of probability 0 adds nothing, even if its logit is minus infinity.
  [[nodiscard]] Values of_probabilities(const Values& probabilities) const {
    require_shape(op, "tensor of probabilities", probabilities.shape(), logs_.shape());
    const auto term = [](auto p, auto logarithm) {
      return p * where((p == 0) & isinf(logarithm), 0, logarithm);
    };
    return reduced(-smoothed(fuse_sum(axis_, term, probabilities, logs_), logs_),
                   static_cast<C>(element_count(samples())));
  }

 private:
  [[nodiscard]] Shape samples() const {
    return AxisSet(op, axis_, logs_.rank()).others().pick(logs_.shape());
  }

  void require_classes(const Tensor<std::int64_t, D>& labels) const {
    const std::int64_t classes = logs_.size(axis_);
    const auto is_bad = [&](auto label) {
      return ((label < 0) | (label >= classes)) & (label != options_.ignore_index);
    };
    if (!run_primitive(primitive::Check<IndexError>{op, "a label is not one of the classes"},
                       labels.device(), fuse_any(is_bad, labels))) {
      return;
    }
    const auto all = labels.to_vector();
    fail<IndexError>("{}: the label {} is not from 0 to {}, nor the ignored {}", op,
                     *std::find_if(all.begin(), all.end(), is_bad), classes - 1,
                     options_.ignore_index);
  }

  [[nodiscard]] Values smoothed(const Values& expected_logs, const Values& logs) const {
    const double share = options_.label_smoothing;
    if (share == 0) return expected_logs;
    return expected_logs * (1 - share) + mean(logs, axis_) * share;
  }

  template <Value Divisor>
  [[nodiscard]] Values reduced(Values losses, const Divisor& count) const {
    if (options_.reduction == nn::Reduction::none) return losses;
    Values total = sum(losses);
    if (options_.reduction == nn::Reduction::sum) return total;
    return std::move(total) / count;
  }

  nn::CrossEntropyOptions options_;
  int axis_;
  Values logits_;
  Values logs_;
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// Minus the `log_softmax` of `[batch, classes, ...]` or `[classes]` at each sample's label, in the
/// type of the `logits`, and by default averaged. The `labels` are integers without the axis of
/// classes, or probabilities in the type and shape of the logits. Throws `ShapeError` if the shapes
/// do not fit, `IndexError` for a label that is no class, and `ValueError` for a bad option.
template <detail::Source A, detail::Source L>
[[nodiscard]] detail::Like<A> cross_entropy(A&& logits, L&& labels,
                                            const CrossEntropyOptions& options = {}) {
  const detail::LetGoOnReturn<A, L> operands(__func__, logits, labels);
  using T = detail::ElementOf<A>;
  using C = detail::Computed<T>;
  using Label = detail::ElementOf<L>;
  detail::require_element<detail::Takes::floats, T>();
  WEFT_REQUIRE((IntegerElement<Label> || std::is_same_v<Label, T>),
               "weft: labels are integers, or probabilities in the type of the logits");
  detail::common_device("cross_entropy", logits, labels);
  const detail::CrossEntropy<C, detail::DeviceOf<A>> loss(detail::converted<C>(tensor_of(logits)),
                                                          options);
  if constexpr (IntegerElement<Label>) {
    return detail::converted<T>(loss.of_labels(detail::converted<std::int64_t>(tensor_of(labels))));
  } else {
    return detail::converted<T>(loss.of_probabilities(detail::converted<C>(tensor_of(labels))));
  }
}

}  // namespace weft::nn::inline WEFT_ISA
