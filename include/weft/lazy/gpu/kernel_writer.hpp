#pragma once

// Writes a dataflow as a kernel. Every size, step, address and scalar is an argument, so the text
// depends only on the structure. A value that is the same all along a row is computed once, and the
// others in each sweep that needs them.

#include <algorithm>
#include <bit>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/lazy/gpu/prelude.hpp"
#include "weft/lazy/gpu/tiling.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// A kernel named `fused`, and one launch of it.
struct GeneratedKernel {
  static constexpr std::size_t usual_arguments = 128;

  KernelText text;
  SmallVector<std::uint64_t, usual_arguments> arguments;
  std::int64_t blocks;
  int threads;
};

/// Where rows are split, a first kernel leaves the totals of the splits, and a second merges them.
enum class Phase { whole, splits, merge };

class KernelWriter {
  using Value = Dataflow::Value;
  using Kind = Value::Kind;

 public:
  /// `partials` has a word for each fold, row and split, unless the phase is `whole`.
  KernelWriter(const Dataflow& flow, const Tiling& tiling, Phase phase, const void* partials,
               GeneratedKernel& kernel)
      : flow_(flow),
        tiling_(tiling),
        sharing_(phase == Phase::merge ? tiling.sharing.of_splits() : tiling.sharing),
        phase_(phase),
        partials_(reinterpret_cast<std::uintptr_t>(partials)),
        kernel_(kernel),
        notes_(flow.values.size()) {
    kernel.blocks = sharing_.blocks();
    kernel.threads = sharing_.block();
    write_definitions();
    write_addresses();
    write_row_values(0);
    for (int sweep = 1; sweep <= flow.sweeps; ++sweep) write_sweep(sweep);
    if (phase != Phase::splits) write_row_stores();
    write(
        "}\nstruct Arguments { u64 words[$]; };\n"
        "extern \"C\" __global__ void __launch_bounds__(block)\n"
        "fused(const __grid_constant__ Arguments arguments) { run(arguments.words); }\n",
        kernel.arguments.size());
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

  template <class... Numbers>
  void write(const char* pattern, Numbers... numbers) {
    kernel_.text.write(pattern, numbers...);
  }

  /// Adds some arguments, and returns the number of the first.
  template <class... Numbers>
  std::size_t pass(Numbers... numbers) {
    ((*kernel_.arguments.extend() = static_cast<std::uint64_t>(numbers)), ...);
    return kernel_.arguments.size() - sizeof...(Numbers);
  }

  /// Passes a size with the multiplier and the shift that divide a number of 31 bits by it.
  std::size_t pass_divisor(std::int64_t given) {
    constexpr int half = Limits<std::uint32_t>::digits;
    const auto size = static_cast<std::uint64_t>(given);
    const std::uint64_t shift = std::bit_width(size - 1);
    return pass(size, (((std::bit_ceil(size) - size) << half) / size + 1) | shift << half);
  }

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

  [[nodiscard]] bool varies_along_row(std::size_t piece) const {
    const PerAxis& steps = tiling_.places()[piece].steps;
    bool varies = std::any_of(steps.begin() + tiling_.kept, steps.end(),
                              [](std::int64_t step) { return step != 0; });
    tiling_.for_each_bound(
        piece, [&](std::size_t axis, auto... /*ends*/) { varies |= axis >= tiling_.kept; });
    return varies;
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

  /// Takes `rest` apart into the positions along some axes.
  void write_positions(std::size_t first, std::size_t end) {
    for (std::size_t axis = end; axis-- > first;) {
      const int lanes = axis + 1 == tiling_.domain.rank ? sharing_.lanes : 1;
      if (axis == first) return write("const Index i$ = rest * $;\n", axis, lanes);
      write("const Index i$ = peel(rest, a + $) * $;\n", axis,
            pass_divisor(tiling_.domain.sizes[axis] / lanes), lanes);
    }
  }

  void write_offset(const Place& place, std::size_t first, std::size_t end) {
    write(" + (0");
    for (std::size_t axis = first; axis < end; ++axis) {
      if (place.steps[axis] == place.size) {
        write(" + i$ * $", axis, place.size);
      } else if (place.steps[axis] != 0) {
        write(" + i$ * Index(a[$])", axis, pass(place.steps[axis]));
      }
    }
    write(")");
  }

  void write_addresses() {
    pass(sharing_.rows, sharing_.groups, sharing_.span);
    pass_divisor(sharing_.splits());
    write("INLINED void run(const u64* a) {\nconst Share share(a);\nIndex rest = share.row;\n");
    write_positions(0, tiling_.kept);
    for (std::size_t piece = 0; piece < tiling_.places().size(); ++piece) {
      const Place& place = tiling_.places()[piece];
      if (place.buffer == constants_buffer) continue;
      write("char* const p$ = in_global(a[$])", piece, pass(tiling_.address_of(place)));
      write_offset(place, 0, tiling_.kept);
      write(";\n");
    }
  }

  /// The memory of a piece at the present position, as an element or as a group.
  void write_memory(std::size_t piece, bool as_group) {
    const Place& place = tiling_.places()[piece];
    write(as_group ? "*(Group<u$>*)(p$" : "*(u$*)(p$", place.size * CHAR_BIT, piece);
    write_offset(place, tiling_.kept, tiling_.domain.rank);
    write(")");
  }

  void write_load(const Value& load, bool as_group) {
    for (std::size_t piece = load.first; piece < load.first + load.count; ++piece) {
      const bool is_last = piece + 1 == load.first + load.count;
      if (!is_last) {
        tiling_.for_each_bound(piece, [&](std::size_t axis, std::int64_t first, std::int64_t end) {
          write("within(i$, a + $) & ", axis, pass(first, end));
        });
        write("true ? ");
      }
      const Place& place = tiling_.places()[piece];
      const bool repeats = as_group && place.steps[tiling_.domain.rank - 1] == 0;
      write(repeats ? "Group<u$>::splat(" : as_group ? "Group<u$>(" : "u$(", place.size * CHAR_BIT);
      if (place.buffer == constants_buffer) {
        write("a[$]", pass(flow_.bits_at(place)));
      } else {
        write_memory(piece, as_group && !repeats);
      }
      write(is_last ? ");\n" : ") : ");
    }
  }

  void write_call(Index number, const Value& call) {
    write("F$::run", notes_[number].function);
    const auto operands = flow_.operands_of(call);
    for (const Index& operand : operands)
      write(&operand == operands.data() ? "(v$" : ", v$", operand);
    write(");\n");
  }

  void write_row_values(int level) {
    for_each_value([&](Index number, const Value& value) {
      if (notes_[number].varies || value.level != level || value.kind == Kind::fold) return;
      write("const u$ v$ = ", bits_of(number), number);
      if (value.kind == Kind::constant) write("a[$];\n", pass(value.bits));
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
    std::uintptr_t partials = partials_;
    for_each_fold(sweep, [&](Index fold, Index identity, Index /*element*/) {
      write("u$ t$[$];\nEACH_LANE t$[lane % $] = v$;\n", bits_of(fold), fold, totals, fold, totals,
            identity);
      if (phase_ == Phase::whole) return;
      const std::int64_t splits = tiling_.sharing.splits();
      write("u64* const partials$ = (u64*)in_global(a[$]) + share.row * a[$];\n", fold,
            pass(partials), pass(splits));
      partials += static_cast<std::uintptr_t>(sharing_.rows * splits) * sizeof(std::uint64_t);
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

  void write_elements(int sweep, int totals) {
    mark_needed(sweep);
    const auto for_each_needed = [&](auto f) {
      for_each_value([&](Index number, const Value& value) {
        if (notes_[number].is_needed) f(number, value, !notes_[number].is_held);
      });
    };
    for_each_needed([&](Index number, const Value& value, bool is_new) {
      if (is_new && value.kind == Kind::load)
        write("Group<u$> g$_$[unroll];\n", bits_of(number), number, sharing_.loops() ? sweep : 0);
      if (is_new && value.kind == Kind::call && should_hold(sweep, value))
        write("u$ h$[unroll][lanes];\n", bits_of(number), number);
    });
    const int scope = sharing_.loops() ? sweep : 0;
    write(sharing_.loops()
              ? "for (Index from = share.first; from < share.end; from += team * unroll) {\n"
              : "{\nconst Index from = share.first;\n");
    // All the loads come first, so that they are in flight together.
    write("EACH_GROUP {\n");
    write_positions(tiling_.kept, tiling_.domain.rank);
    for_each_needed([&](Index number, const Value& value, bool is_new) {
      if (!is_new || value.kind != Kind::load) return;
      write("g$_$[u] = ", number, scope);
      write_load(value, /*as_group=*/true);
    });
    write("}\nEACH_GROUP {\n");
    write_positions(tiling_.kept, tiling_.domain.rank);
    for_each_store(sweep, [&](const Dataflow::Output& output) {
      write("Group<u$> o${};\n", bits_of(output.value), output.piece);
    });
    write("EACH_LANE {\n");
    for_each_needed([&](Index number, const Value& value, bool is_new) {
      write("const u$ v$ = ", bits_of(number), number);
      if (value.kind == Kind::load) write("g$_$[u][lane];\n", number, scope);
      if (value.kind == Kind::call && (!is_new || should_hold(sweep, value)))
        write(is_new ? "h$[u][lane] = " : "h$[u][lane];\n", number);
      if (value.kind == Kind::call && is_new) write_call(number, value);
      notes_[number].is_held |= should_hold(sweep, value);
    });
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

  const Dataflow& flow_;
  const Tiling& tiling_;
  Sharing sharing_;
  Phase phase_;
  std::uintptr_t partials_;
  GeneratedKernel& kernel_;
  CachedVector<Note> notes_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
