#pragma once

// Which two operands of a contraction to multiply next.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "weft/linalg/contraction/labels.hpp"

namespace weft::detail::inline WEFT_ISA {

namespace contraction_tuning {
/// The most operands for which every order is tried. With more, trying every order would outlast a
/// small contraction.
inline constexpr std::size_t most_to_search = 5;
/// Writing an element takes about as long as this many of a matrix product's terms.
inline constexpr double terms_per_write = 8;
/// In one step, at most this many operands look for a new partner, which keeps the step linear.
inline constexpr int most_partner_searches = 32;
}  // namespace contraction_tuning

/// Which labels the result or the other operands still need.
class LabelUses {
 public:
  LabelUses(const CachedVector<LabelSet>& operands, LabelSet output) : output_(output) {
    LabelSet once = 0;
    for (const LabelSet set : operands) {
      thrice_ |= twice_ & set;
      twice_ |= once & set;
      once |= set;
    }
  }

  /// The labels of one operand that are needed later.
  [[nodiscard]] LabelSet kept_of(LabelSet a) const { return a & (output_ | twice_); }

  /// The labels of the product of two operands that are needed later.
  [[nodiscard]] LabelSet kept_of(LabelSet a, LabelSet b) const {
    return (a | b) & (output_ | thrice_ | (twice_ & ~(a & b)));
  }

 private:
  LabelSet output_;
  // The labels that at least so many operands have.
  LabelSet twice_ = 0;
  LabelSet thrice_ = 0;
};

/// The cheapest order of a few operands. Among many, each step instead takes the pair that shares a
/// label and frees the most memory. The whole order takes quadratic time.
class ContractionOrder {
 public:
  /// The product replaces the `first` operand, and the `second`, which comes later, is removed.
  struct Step {
    std::size_t first = 0;
    std::size_t second = 1;
    LabelSet kept = 0;
    double cost = 0;
  };

  WEFT_NOINLINE ContractionOrder(CachedVector<LabelSet> operands, LabelSet output,
                                 const ByLabel& sizes)
      : operands_(std::move(operands)), output_(output), sizes_(sizes), uses_(operands_, output) {
    if (!is_greedy()) return;
    for (std::size_t i = 0; i < operands_.size(); ++i) partners_.push_back(best_partner(i));
  }

  /// Chooses the next step and applies it. At least two operands must be left.
  WEFT_NOINLINE Step next() {
    const Step step = is_greedy() ? greedy_step() : cheapest_start(operands_);
    take(step, operands_);
    uses_ = LabelUses(operands_, output_);
    if (is_greedy()) update_partners(step);
    return step;
  }

 private:
  /// A step changes the cost of no pair that it leaves, so an operand remembers its best partner.
  /// Once that partner `is_gone`, the cost is only a lower bound.
  struct Partner {
    std::size_t operand;
    double cost;
    bool is_gone = false;
  };

  [[nodiscard]] bool is_greedy() const {
    return operands_.size() > contraction_tuning::most_to_search;
  }

  static void take(const Step& step, CachedVector<LabelSet>& operands) {
    operands[step.first] = step.kept;
    operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(step.second));
  }

  /// The first step of the cheapest order, with the cost of that whole order.
  [[nodiscard]] Step cheapest_start(const CachedVector<LabelSet>& operands) const {
    const LabelUses uses(operands, output_);
    std::optional<Step> best;
    for (std::size_t second = 1; second < operands.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        Step step{first, second, uses.kept_of(operands[first], operands[second])};
        step.cost = combined_size(operands[first] | operands[second], sizes_) +
                    combined_size(step.kept, sizes_) * contraction_tuning::terms_per_write;
        if (operands.size() > 2) {
          CachedVector<LabelSet> rest = operands;
          take(step, rest);
          step.cost += cheapest_start(rest).cost;
        }
        if (!best || step.cost < best->cost) best = step;
      }
    }
    return best.value_or(Step{});
  }

  /// How much a step adds to the memory in use. An outer product is costed so that it comes last.
  [[nodiscard]] double greedy_cost(std::size_t first, std::size_t second) const {
    const LabelSet a = operands_[first];
    const LabelSet b = operands_[second];
    const double written = combined_size(uses_.kept_of(a, b), sizes_);
    if ((a & b) == 0) return byte_limit * written;
    return written - (combined_size(a, sizes_) + combined_size(b, sizes_));
  }

  [[nodiscard]] Partner best_partner(std::size_t operand) const {
    std::optional<Partner> best;
    for (std::size_t other = 0; other < operands_.size(); ++other) {
      if (other == operand) continue;
      if (const double cost = greedy_cost(operand, other); !best || cost < best->cost)
        best = Partner{other, cost};
    }
    return best.value_or(Partner{});
  }

  Step greedy_step() {
    for (int searches = 0;; ++searches) {
      const bool may_search = searches < contraction_tuning::most_partner_searches;
      const auto rank = [&](const Partner& partner) {
        return std::pair(partner.is_gone && !may_search, partner.cost);
      };
      const auto best = std::ranges::min_element(partners_, {}, rank);
      const auto operand = static_cast<std::size_t>(best - partners_.begin());
      if (!best->is_gone) {
        return {std::min(operand, best->operand), std::max(operand, best->operand),
                uses_.kept_of(operands_[operand], operands_[best->operand])};
      }
      *best = best_partner(operand);
    }
  }

  void update_partners(const Step& step) {
    partners_.erase(partners_.begin() + static_cast<std::ptrdiff_t>(step.second));
    for (std::size_t i = 0; i < partners_.size(); ++i) {
      if (i == step.first) continue;
      Partner& partner = partners_[i];
      if (partner.operand == step.first || partner.operand == step.second) partner.is_gone = true;
      if (partner.operand > step.second) --partner.operand;
      if (const double cost = greedy_cost(i, step.first); cost <= partner.cost)
        partner = {step.first, cost};
    }
    partners_[step.first] = best_partner(step.first);
  }

  CachedVector<LabelSet> operands_;
  LabelSet output_;
  const ByLabel& sizes_;
  LabelUses uses_;
  CachedVector<Partner> partners_;
};

}  // namespace weft::detail::inline WEFT_ISA
