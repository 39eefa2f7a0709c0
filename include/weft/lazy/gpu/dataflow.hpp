#pragma once

// What a kernel computes at one position, in static single assignment form. Equal values are one.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <tuple>

#include "weft/lazy/gpu/chain.hpp"
#include "weft/lazy/gpu/functions.hpp"
#include "weft/lazy/gpu/plan.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

class Dataflow final : public CallTape {
 public:
  struct Value {
    enum class Kind { constant, load, call, fold };
    static constexpr std::int64_t no_source = -1;

    Kind kind;
    std::size_t size;
    /// A load's entries in `pieces`, or else those in `operands`. A fold's are its identity and its
    /// element.
    Index first = 0;
    Index count = 0;
    const DeviceFunction* function = nullptr;
    /// A constant's value, and where it lies in the tape's constants if it does.
    std::uint64_t bits = 0;
    std::int64_t source = no_source;
    /// How many folds come one after another before the value is known.
    int level = 0;
    bool is_live = false;
  };

  struct Output {
    Index piece;
    Index value;
    bool is_per_row;
  };

  Dataflow(const Tape& tape, Groups& plan, const Chain& chain) : rows(chain.rows()), tape_(tape) {
    stored_.extend(chain.stores.size());
    for (const KernelStage& stage : chain.stages) {
      stage_ = &stage;
      for (component_ = 0; component_ < stage.components; ++component_) add_members(plan, chain);
    }
    mark_live_values();
  }

  /// The copy of what is displaced back to its home.
  Dataflow(const Tape& tape, const Displacement& displaced)
      : rows{displaced.home.domain, {}}, tape_(tape) {
    pieces.push_back({displaced.shelter, {{}, rows.domain}});
    add_output(displaced.home.place, shared({Value::Kind::load, displaced.shelter.size, 0, 1}));
    rows.consider(pieces.back());
    mark_live_values();
  }

  LaneId constant(std::size_t size, const void* bytes) override {
    Value& value = values.emplace_back(Value{Value::Kind::constant, size});
    std::memcpy(&value.bits, bytes, size);
    value.source = source_of(bytes);
    return static_cast<LaneId>(values.size() - 1);
  }

  LaneId call(const OpTracer& tracer, const void* op, const LaneId* given) override {
    if (tracer.state_bytes > 0)
      guards.push_back({source_of(op), source_of(op), tracer.state_bytes});
    return apply(Value::Kind::call, tracer, op, given);
  }

  LaneId fold(const OpTracer& combine, LaneId identity, LaneId element) override {
    const auto combined = [&](Value::Kind kind, LaneId a, LaneId b) {
      const std::byte stateless{};
      return apply(kind, combine, &stateless, std::array{a, b}.data());
    };
    if (stage_->reduced.none() || stage_->folds_components) {
      const bool goes_on = stage_->folds_components && component_ > 0;
      element = running_total_ =
          combined(Value::Kind::call, goes_on ? running_total_ : identity, element);
    }
    return stage_->reduced.any() && stage_->stores_at(component_)
               ? combined(Value::Kind::fold, identity, element)
               : element;
  }

  [[nodiscard]] std::span<const Index> operands_of(const Value& value) const {
    return value.kind == Value::Kind::load ? std::span<const Index>()
                                           : std::span(operands_).subspan(value.first, value.count);
  }

  Rows rows;
  CachedVector<Value> values;
  CachedVector<Piece> pieces;
  CachedVector<Output> outputs;
  CachedVector<Guard> guards;
  /// How often a team goes along its row.
  int sweeps = 1;
  int folds = 0;
  /// About how many additions take as long as all the calls.
  int effort = 0;

 private:
  [[nodiscard]] std::int64_t source_of(const void* bytes) const {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(bytes) -
                                  reinterpret_cast<std::uintptr_t>(tape_.states.data());
    return offset < tape_.states.size_bytes() ? static_cast<std::int64_t>(offset)
                                              : Value::no_source;
  }

  void add_members(Groups& plan, const Chain& chain) {
    for (Index next = plan.groups[stage_->group].first_member; next != none;
         next = plan.members[next].next) {
      Member& member = plan.members[next];
      const Index value = trace(plan, chain, member);
      member.value.value = value;
      for (const Chain::Store& store : chain.stores) {
        if (store.use != member.store || store.component != component_) continue;
        stored_[static_cast<std::size_t>(&store - chain.stores.data())] = value;
        if (store.is_written) add_output(store.target, value);
      }
    }
  }

  Index trace(const Groups& plan, const Chain& chain, const Member& member) {
    const Statement& statement = *member.statement;
    std::array<LaneId, most_operands> inputs;
    for (std::size_t i = 0; i < statement.inputs; ++i) {
      const Index port = plan.inputs[member.first_input + i];
      inputs[i] =
          static_cast<LaneId>(plan.ports[port] != none ? plan.members[plan.ports[port]].value.value
                                                       : load(chain, port));
    }
    if (statement.steps == 0) return static_cast<Index>(inputs[0]);
    const Word* const work = &tape_.states[tape_.steps[statement.first_step].state];
    return static_cast<Index>(statement.queued->trace(work, *this, inputs.data()));
  }

  Index load(const Chain& chain, Index port) {
    const auto first = static_cast<Index>(pieces.size());
    for (const Chain::Load& each : chain.loads) {
      if (each.port != port || each.component != component_) continue;
      if (each.store != none) return stored_[each.store];
      pieces.push_back(each.piece);
    }
    const Place place = pieces.back().place;
    const auto count = static_cast<Index>(pieces.size()) - first;
    if (count > 1 || place.buffer != constants_buffer)
      return shared({Value::Kind::load, place.size, first, count});
    pieces.pop_back();
    return static_cast<Index>(
        constant(place.size, tape_.buffers[constants_buffer].start + place.offset));
  }

  LaneId apply(Value::Kind kind, const OpTracer& tracer, const void* op, const LaneId* given) {
    Value value{kind, tracer.result_size, static_cast<Index>(operands_.size())};
    for (std::size_t i = 0; i < tracer.arity; ++i)
      operands_.push_back(static_cast<Index>(given[i]));
    value.function = &function_of(tracer, op, [&](const ScalarArgument& scalar) {
      operands_.push_back(static_cast<Index>(constant(scalar.size, &scalar.bits)));
    });
    value.count = static_cast<Index>(operands_.size()) - value.first;
    for (const Index operand : operands_of(value))
      value.level = std::max(value.level, values[operand].level);
    value.level += kind == Value::Kind::fold ? 1 : 0;
    return static_cast<LaneId>(shared(value));
  }

  /// Constants are merged only as the operands of equal calls. Otherwise two scalars that happened
  /// to be equal would make another kernel.
  [[nodiscard]] bool are_same_operand(Index a, Index b) const {
    const auto traits = [&](const Value& value) {
      return std::tuple(value.kind, value.bits, value.source == Value::no_source);
    };
    return a == b ||
           (values[a].kind == Value::Kind::constant && traits(values[a]) == traits(values[b]));
  }

  [[nodiscard]] bool are_same_value(const Value& a, const Value& b) const {
    if (a.kind != b.kind || a.function != b.function || a.count != b.count) return false;
    if (a.kind != Value::Kind::load)
      return std::ranges::equal(operands_of(a), operands_of(b),
                                [&](Index p, Index q) { return are_same_operand(p, q); });
    const auto first = pieces.begin() + a.first;
    return std::equal(
        first, first + a.count, pieces.begin() + b.first, [](const Piece& p, const Piece& q) {
          return are_in_step(p.place, q.place) && are_equal(p.box.first, q.box.first) &&
                 are_same(p.box.domain, q.box.domain);
        });
  }

  /// Adds a value whose entries are the last in their list, unless an equal one is there.
  Index shared(const Value& value) {
    Index earliest = 0;
    for (const Index operand : operands_of(value)) {
      if (values[operand].kind != Value::Kind::constant) earliest = std::max(earliest, operand);
    }
    for (Index number = earliest; number < values.size(); ++number) {
      if (!are_same_value(values[number], value)) continue;
      if (value.kind == Value::Kind::load) pieces.resize(value.first);
      for (std::size_t i = 0; i < operands_of(value).size(); ++i) {
        const Value& ours = values[operands_of(value)[i]];
        const Value& theirs = values[operands_of(values[number])[i]];
        if (ours.source != theirs.source) guards.push_back({ours.source, theirs.source, ours.size});
      }
      return number;
    }
    values.push_back(value);
    return static_cast<Index>(values.size() - 1);
  }

  void add_output(const Place& place, Index value) {
    pieces.push_back({place, {{}, rows.domain}});
    const bool is_per_row = (axes_repeated_along(pieces.back().region()) & rows.reduced).any();
    outputs.push_back({static_cast<Index>(pieces.size() - 1), value, is_per_row});
    values[value].is_live = true;
    if (!is_per_row) sweeps = std::max(sweeps, values[value].level + 1);
  }

  /// Every fold stays, since its barrier puts a team's loads before its stores.
  void mark_live_values() {
    for (std::size_t number = values.size(); number-- > 0;) {
      Value& value = values[number];
      if (value.kind == Value::Kind::fold) {
        value.is_live = true;
        sweeps = std::max(sweeps, value.level);
        ++folds;
      }
      if (!value.is_live) continue;
      effort += value.function != nullptr ? value.function->effort : 0;
      for (const Index operand : operands_of(value)) values[operand].is_live = true;
    }
  }

  const Tape& tape_;
  CachedVector<Index> operands_;
  /// The value of each of the chain's stores.
  SmallVector<Index, most_chained_uses> stored_;
  /// What is being traced, and the total of its earlier components.
  const KernelStage* stage_ = nullptr;
  int component_ = 0;
  LaneId running_total_{};
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
