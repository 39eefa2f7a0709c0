#pragma once

// The parts of a generated kernel that find and move elements. Every size, step, address and scalar
// is an argument, so the text depends only on the structure. In it, `a` is the arguments, `i2` the
// position along axis 2, and `p2` the address of piece 2 at the start of the thread's row.

#include <algorithm>
#include <bit>
#include <climits>
#include <cstddef>
#include <cstdint>

#include "weft/lazy/gpu/tiling.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

class AccessWriter {
 public:
  [[nodiscard]] GeneratedLaunch launch_in(Arena& arena) const {
    return {arena.copy(text_.tokens()), arena.copy<std::uint64_t>(arguments_),
            arena.copy<Relocation>(relocations_), sharing_.blocks(), sharing_.block()};
  }

 protected:
  using Value = Dataflow::Value;
  using Kind = Value::Kind;

  AccessWriter(const Dataflow& flow, const Tiling& tiling, const Sharing& sharing)
      : flow_(flow), tiling_(tiling), sharing_(sharing) {}

  template <class... Numbers>
  void write(const char* pattern, Numbers... numbers) {
    text_.write(pattern, numbers...);
  }

  /// Adds some arguments, and returns the number of the first.
  template <class... Numbers>
  std::size_t pass(Numbers... numbers) {
    ((*arguments_.extend() = static_cast<std::uint64_t>(numbers)), ...);
    return arguments_.size() - sizeof...(Numbers);
  }

  /// Adds the argument for the start of a place, or for the scalar that is there.
  std::size_t pass_place(const Place& place) {
    *relocations_.extend() = {arguments_.size(), place.buffer, place.size, place.offset};
    return pass(0);
  }

  [[nodiscard]] std::size_t argument_count() const { return arguments_.size(); }

  [[nodiscard]] bool varies_along_row(std::size_t piece) const {
    const PerAxis& steps = tiling_.places()[piece].steps;
    return std::any_of(steps.begin() + tiling_.kept, steps.end(),
                       [](std::int64_t step) { return step != 0; }) ||
           is_cut_along_row(piece);
  }

  /// The start of `run`, up to the addresses. The first arguments are those of a `Share`.
  void write_addresses() {
    pass(sharing_.rows, sharing_.groups, sharing_.span);
    pass_divisor(sharing_.splits());
    write("INLINED void run(const u64* a) {\nconst Share share(a);\nIndex rest = share.row;\n");
    write_positions(0, tiling_.kept);
    for (std::size_t piece = 0; piece < tiling_.places().size(); ++piece) {
      const Place& place = tiling_.places()[piece];
      if (place.buffer == constants_buffer) continue;
      write("char* const p$ = (char*)a[$]", piece, pass_place(place));
      write_offset(place, 0, tiling_.kept);
      write(";\n");
    }
  }

  /// Takes `rest` apart into the positions along a row.
  void write_positions_in_row() { write_positions(tiling_.kept, tiling_.domain.rank); }

  /// The memory of a piece at the present position, as an element or as a group.
  void write_memory(std::size_t piece, bool as_group) {
    const Place& place = tiling_.places()[piece];
    write(as_group ? "*(Group<u$>*)(p$" : "*(u$*)(p$", place.size * CHAR_BIT, piece);
    write_offset(place, tiling_.kept, tiling_.domain.rank);
    write(")");
  }

  void write_load(const Value& load, bool as_group) {
    const std::size_t main = main_piece_of(load);
    for (std::size_t piece = load.first; piece < load.first + load.count; ++piece) {
      if (piece == main) continue;
      tiling_.for_each_bound(piece, [&](std::size_t axis, std::int64_t first, std::int64_t end) {
        write("within(i$, a + $) & ", axis, pass(first, end));
      });
      write("true ? ");
      write_piece(piece, as_group);
      write(" : ");
    }
    write_piece(main, as_group);
    write(";\n");
  }

  /// Writes the loads of a thread's groups into `g<number>`, all before any use so that they are in
  /// flight together. `for_each_load(f)` calls `f(number, value)`. Where loads are in pieces, a
  /// thread that is clear of all the rims takes a path with no tests.
  template <class ForEachLoad>
  void write_groups(ForEachLoad for_each_load) {
    bool has_pieces = false;
    for_each_load([&](Index /*number*/, const Value& load) { has_pieces |= load.count > 1; });
    if (has_pieces && tiling_.kept + 1 == tiling_.domain.rank) {
      write("if (const Index last = from + (unroll - 1) * team; last < share.end");
      for_each_load([&](Index /*number*/, const Value& load) {
        tiling_.for_each_bound(main_piece_of(load), [&](std::size_t axis, std::int64_t first,
                                                        std::int64_t end) {
          const std::size_t range = pass(first, end);
          if (axis < tiling_.kept) return write(" & within(i$, a + $)", axis, range);
          write(" & from * lanes >= Index(a[$]) & last * lanes < Index(a[$])", range, range + 1);
        });
      });
      write(") {\nEACH_GROUP {\n");
      write_positions_in_row();
      for_each_load([&](Index number, const Value& load) {
        write("g$[u] = ", number);
        write_piece(main_piece_of(load), /*as_group=*/true);
        write(";\n");
      });
      write("}\n} else ");
    }
    write("{\nEACH_GROUP {\n");
    write_positions_in_row();
    for_each_load([&](Index number, const Value& load) {
      write("g$[u] = ", number);
      write_load(load, /*as_group=*/true);
    });
    write("}\n}\n");
  }

  const Dataflow& flow_;
  const Tiling& tiling_;
  Sharing sharing_;

 private:
  /// Passes a size with the multiplier and the shift that divide a number of 31 bits by it.
  std::size_t pass_divisor(std::int64_t given) {
    constexpr int half = Limits<std::uint32_t>::digits;
    const auto size = static_cast<std::uint64_t>(given);
    const auto shift = static_cast<std::uint64_t>(std::bit_width(size - 1));
    return pass(size, (((std::bit_ceil(size) - size) << half) / size + 1) | shift << half);
  }

  [[nodiscard]] bool is_cut_along_row(std::size_t piece) const {
    bool is_cut = false;
    tiling_.for_each_bound(
        piece, [&](std::size_t axis, auto... /*ends*/) { is_cut |= axis >= tiling_.kept; });
    return is_cut;
  }

  /// The piece of a load that holds at the most positions.
  [[nodiscard]] std::size_t main_piece_of(const Value& load) const {
    const auto pieces = std::span(flow_.pieces).subspan(load.first, load.count);
    const auto largest = std::ranges::max_element(
        pieces, {}, [](const Piece& piece) { return count_of(piece.box.domain); });
    return load.first + static_cast<std::size_t>(largest - pieces.begin());
  }

  void write_positions(std::size_t first, std::size_t end) {
    for (std::size_t axis = end; axis-- > first;) {
      const int lanes = axis + 1 == tiling_.domain.rank ? sharing_.lanes : 1;
      if (axis == first) return write("const Index i$ = rest * $;\n", axis, lanes);
      write("const Index i$ = peel(rest, a + $) * $;\n", axis,
            pass_divisor(tiling_.domain.sizes[axis] / lanes), lanes);
    }
  }

  void write_offset(const Place& place, std::size_t first, std::size_t end) {
    for (std::size_t axis = first; axis < end; ++axis) {
      if (place.steps[axis] == place.size) {
        write(" + i64(i$) * $", axis, place.size);
      } else if (place.steps[axis] != 0) {
        write(" + offset(i$, a + $)", axis, pass(place.steps[axis]));
      }
    }
  }

  void write_piece(std::size_t piece, bool as_group) {
    const Place& place = tiling_.places()[piece];
    const bool repeats = as_group && place.steps[tiling_.domain.rank - 1] == 0;
    write(repeats ? "Group<u$>::splat(" : as_group ? "Group<u$>(" : "u$(", place.size * CHAR_BIT);
    if (place.buffer == constants_buffer) {
      write("a[$]", pass_place(place));
    } else {
      write_memory(piece, as_group && !repeats);
    }
    write(")");
  }

  static constexpr std::size_t usual_arguments = 128;

  KernelText text_;
  SmallVector<std::uint64_t, usual_arguments> arguments_;
  SmallVector<Relocation, usual_arguments> relocations_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
