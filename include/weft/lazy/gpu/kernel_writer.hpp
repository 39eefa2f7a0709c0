#pragma once

// Writes a dataflow as a kernel. A value that is the same all along a row is computed once, and the
// others in each sweep that needs them.

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/lazy/gpu/access_writer.hpp"
#include "weft/lazy/gpu/prelude.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// Where rows are split, a first kernel leaves the totals of the splits, and a second merges them.
/// The scratch memory has a word for each fold, row and split.
enum class Phase { whole, splits, merge };

class KernelWriter : public AccessWriter {
 public:
  KernelWriter(const Dataflow& flow, const Tiling& tiling, Phase phase)
      : AccessWriter(flow, tiling,
                     phase == Phase::merge ? tiling.sharing.of_splits() : tiling.sharing),
        phase_(phase),
        notes_(flow.values.size()) {
    write_definitions();
    write_addresses();
    write_row_values(0);
    for (int sweep = 1; sweep <= flow.sweeps; ++sweep) write_sweep(sweep);
    if (phase != Phase::splits) write_row_stores();
    write(
        "}\nstruct Arguments { u64 words[$]; };\n"
        "extern \"C\" __global__ void __launch_bounds__(block)\n"
        "fused(const __grid_constant__ Arguments arguments) { run(arguments.words); }\n",
        argument_count());
  }

 private:
  struct Note {
    /// Whether the value varies along a row.
    bool varies;
    /// Whether an earlier sweep has left it in registers, and whether the present one needs it.
    bool is_held;
    bool is_needed;
    /// The first value that has the same function, which is named after that.
    Index function;
  };

  [[nodiscard]] std::size_t bits_of(Index value) const {
    return flow_.values[value].size * CHAR_BIT;
  }

  /// Calls `f` with the number of each live value, and the value.
  template <class F>
  void for_each_value(F f) const {
    for (Index number = 0; number < flow_.values.size(); ++number) {
      if (flow_.values[number].is_live) f(number, flow_.values[number]);
    }
  }

  void write_definitions() {
    write(lane_prelude);
    write(
        "using Index = i$;\nconstexpr int block = $, team = $, gap = $, lanes = $, unroll = $;\n"
        "constexpr bool has_rows = $, is_split = $;\n",
        tiling_.is_wide ? 64 : 32, sharing_.block(), sharing_.team, sharing_.gap, sharing_.lanes,
        sharing_.unroll, tiling_.kept > 0, phase_ == Phase::splits || flow_.folds == 0);
    write(team_prelude);
    for_each_value([&](Index number, const Value& value) {
      Note& note = notes_[number];
      for (Index i = 0; value.kind == Kind::load && i < value.count; ++i)
        note.varies |= varies_along_row(value.first + i);
      for (const Index operand : flow_.operands_of(value))
        note.varies |= value.kind == Kind::call && notes_[operand].varies;
      if (value.function == nullptr) return;
      while (flow_.values[note.function].function != value.function ||
             !flow_.values[note.function].is_live)
        ++note.function;
      if (note.function != number) return;
      write("struct F$ ", number);
      write(value.function->text.c_str());
    });
  }

  void write_call(Index number, const Value& call) {
    write("F$::run", notes_[number].function);
    const auto operands = flow_.operands_of(call);
    for (const Index& operand : operands)
      write(&operand == operands.data() ? "(v$" : ", v$", operand);
    write(");\n");
  }

  std::size_t pass_scalar(const Value& constant) {
    if (constant.source == Value::no_source) return pass(constant.bits);
    return pass_place(
        {constants_buffer, static_cast<std::uint32_t>(constant.size), constant.source, {}});
  }

  void write_row_values(int level) {
    for_each_value([&](Index number, const Value& value) {
      if (notes_[number].varies || value.level != level || value.kind == Kind::fold) return;
      write("const u$ v$ = ", bits_of(number), number);
      if (value.kind == Kind::constant) write("a[$];\n", pass_scalar(value));
      if (value.kind == Kind::load) write_load(value, /*as_group=*/false);
      if (value.kind == Kind::call) write_call(number, value);
    });
  }

  void write_row_stores() {
    for (const Dataflow::Output& output : flow_.outputs) {
      if (!output.is_per_row) continue;
      write("if (share.leads) ");
      write_memory(output.piece, /*as_group=*/false);
      write(" = v$;\n", output.value);
    }
  }

  /// Calls `f` with the number, the identity and the element of each fold that a sweep completes.
  template <class F>
  void for_each_fold(int sweep, F f) const {
    for_each_value([&](Index number, const Value& value) {
      if (value.kind == Kind::fold && value.level == sweep)
        f(number, flow_.operands_of(value)[0], flow_.operands_of(value)[1]);
    });
  }

  /// Elements are stored in the last sweep, when nothing has to be computed again from what they
  /// overwrite.
  template <class F>
  void for_each_store(int sweep, F f) const {
    for (const Dataflow::Output& output : flow_.outputs) {
      if (!output.is_per_row && sweep == flow_.sweeps) f(output);
    }
  }

  void write_sweep(int sweep) {
    // In a loop each lane has its own total, which shortens the chains of roundings.
    const int totals = sharing_.loops() ? sharing_.lanes : 1;
    Place partials{scratch_buffer, sizeof(std::uint64_t), 0, {}};
    for_each_fold(sweep, [&](Index fold, Index identity, Index /*element*/) {
      write("u$ t$[$];\nEACH_LANE t$[lane % $] = v$;\n", bits_of(fold), fold, totals, fold, totals,
            identity);
      if (phase_ == Phase::whole) return;
      const std::int64_t splits = tiling_.sharing.splits();
      write("u64* const partials$ = (u64*)a[$] + share.row * a[$];\n", fold, pass_place(partials),
            pass(splits));
      partials.offset += sharing_.rows * splits * partials.size;
    });
    if (phase_ == Phase::merge) {
      for_each_fold(sweep, [&](Index fold, Index /*identity*/, Index /*element*/) {
        write(
            "for (Index i = share.first; i < share.end; i += team) t$[0] = F$::run(t$[0], "
            "partials$[i]);\n",
            fold, notes_[fold].function, fold, fold);
      });
    } else {
      write_elements(sweep, totals);
    }
    for_each_fold(sweep, [&](Index fold, Index /*identity*/, Index /*element*/) {
      write("const u$ v$ = merged<$, F$>(t$);\n", bits_of(fold), fold, fold, notes_[fold].function,
            fold);
      if (phase_ == Phase::splits)
        write("if (share.leads) partials$[share.split] = v$;\n", fold, fold);
    });
    if (phase_ != Phase::splits) write_row_values(sweep);
  }

  /// Finds the values that a sweep needs of those that vary along a row.
  void mark_needed(int sweep) {
    for (Note& note : notes_) note.is_needed = false;
    const auto need = [&](Index value) { notes_[value].is_needed = notes_[value].varies; };
    for_each_fold(sweep, [&](Index /*fold*/, Index /*identity*/, Index element) { need(element); });
    for_each_store(sweep, [&](const Dataflow::Output& output) { need(output.value); });
    for (std::size_t number = notes_.size(); number-- > 0;) {
      if (notes_[number].is_needed && !notes_[number].is_held)
        std::ranges::for_each(flow_.operands_of(flow_.values[number]), need);
    }
  }

  /// A thread that has all its groups at once holds its loads, and what would be slow to compute
  /// again.
  [[nodiscard]] bool should_hold(int sweep, const Value& value) const {
    return !sharing_.loops() && sweep < flow_.sweeps &&
           (value.kind == Kind::load || value.function->effort >= division_effort);
  }

  /// Calls `f` with the number of each value that the sweep needs, the value, and whether no
  /// earlier sweep has left it in registers.
  template <class F>
  void for_each_needed(F f) const {
    for_each_value([&](Index number, const Value& value) {
      if (notes_[number].is_needed) f(number, value, !notes_[number].is_held);
    });
  }

  void write_lane_values(int sweep) {
    for_each_needed([&](Index number, const Value& value, bool is_new) {
      const bool is_held = !is_new || should_hold(sweep, value);
      notes_[number].is_held = is_held;
      write("const u$ v$ = ", bits_of(number), number);
      if (value.kind == Kind::load) return write("g$[u][lane];\n", number);
      if (is_held) write(is_new ? "h$[u][lane] = " : "h$[u][lane];\n", number);
      if (is_new) write_call(number, value);
    });
  }

  void write_elements(int sweep, int totals) {
    mark_needed(sweep);
    if (sharing_.loops())
      write("for (Index from = share.first; from < share.end; from += team * unroll) {\n");
    for_each_needed([&](Index number, const Value& value, bool is_new) {
      if (is_new && value.kind == Kind::load)
        write("Group<u$> g$[unroll];\n", bits_of(number), number);
      if (is_new && value.kind == Kind::call && should_hold(sweep, value))
        write("u$ h$[unroll][lanes];\n", bits_of(number), number);
    });
    if (!sharing_.loops()) write("{\nconst Index from = share.first;\n");
    write_groups([&](auto f) {
      for_each_needed([&](Index number, const Value& value, bool is_new) {
        if (is_new && value.kind == Kind::load) f(number, value);
      });
    });
    write("EACH_GROUP {\n");
    write_positions_in_row();
    for_each_store(sweep, [&](const Dataflow::Output& output) {
      write("Group<u$> o${};\n", bits_of(output.value), output.piece);
    });
    write("EACH_LANE {\n");
    write_lane_values(sweep);
    for_each_fold(sweep, [&](Index fold, Index /*identity*/, Index element) {
      write("t$[lane % $] = F$::run(t$[lane % $], v$);\n", fold, totals, notes_[fold].function,
            fold, totals, element);
    });
    for_each_store(sweep, [&](const Dataflow::Output& output) {
      write("o$.put(lane, v$);\n", output.piece, output.value);
    });
    write("}\n");
    for_each_store(sweep, [&](const Dataflow::Output& output) {
      write_memory(output.piece, /*as_group=*/true);
      write(" = o$;\n", output.piece);
    });
    write("}\n}\n");
  }

  Phase phase_;
  CachedVector<Note> notes_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
