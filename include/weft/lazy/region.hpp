#pragma once

// The geometry of strided memory: which elements two operands share, and where one lies in another.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <optional>
#include <span>

#include "weft/lazy/tape.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

inline std::int64_t count_of(const Domain& domain) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < domain.rank; ++axis) count *= domain.sizes[axis];
  return count;
}

/// The `==` of arrays would call `memcmp`.
inline bool are_equal(const PerAxis& a, const PerAxis& b) {
  std::int64_t differences = 0;
  for (std::size_t axis = 0; axis < most_axes; ++axis) differences |= a[axis] ^ b[axis];
  return differences == 0;
}

inline bool are_same(const Domain& a, const Domain& b) {
  return a.rank == b.rank && are_equal(a.sizes, b.sizes);
}

/// Whether two operands of one loop are at the same element at every position.
inline bool are_in_step(const Place& a, const Place& b) {
  return a.offset == b.offset && a.buffer == b.buffer && a.size == b.size &&
         are_equal(a.steps, b.steps);
}

/// A part of a domain.
struct Box {
  PerAxis first;
  Domain domain;
};

/// The place whose origin is at `position` of the given one, or as far before it for `sign` -1.
inline Place moved(Place place, const PerAxis& position, std::int64_t sign = 1) {
  for (std::size_t axis = 0; axis < most_axes; ++axis)
    place.offset += sign * position[axis] * place.steps[axis];
  return place;
}

/// Calls `f` with boxes that together cover what `whole` has outside `part`.
template <class F>
void for_each_box_around(Box whole, const Box& part, F f) {
  for (std::size_t axis = 0; axis < whole.domain.rank; ++axis) {
    const std::int64_t end = whole.first[axis] + whole.domain.sizes[axis];
    const auto take = [&](std::int64_t first, std::int64_t last) {
      whole.first[axis] = first;
      whole.domain.sizes[axis] = last - first;
      return last > first;
    };
    const std::int64_t part_end = part.first[axis] + part.domain.sizes[axis];
    if (take(whole.first[axis], part.first[axis])) f(whole);
    if (take(part_end, end)) f(whole);
    take(part.first[axis], part_end);
  }
}

/// A range of bytes in a buffer.
struct Interval {
  [[nodiscard]] bool overlaps(Interval other) const { return low < other.high && other.low < high; }

  std::int64_t low;
  std::int64_t high;
};

/// The elements that an operand has over a domain.
struct Region {
  Region(const Place& where, const Domain& over)
      : place(where), domain(over), bytes{where.offset, where.offset + where.size} {
    for (std::size_t axis = 0; axis < domain.rank; ++axis) {
      const std::int64_t reach = (domain.sizes[axis] - 1) * place.steps[axis];
      (reach < 0 ? bytes.low : bytes.high) += reach;
    }
  }
  Region(const Place& where, const Box& box) : Region(moved(where, box.first), box.domain) {}

  [[nodiscard]] bool moves_along(std::size_t axis) const {
    return domain.sizes[axis] > 1 && place.steps[axis] != 0;
  }

  /// The number of elements, without the repeats of a broadcast.
  [[nodiscard]] std::int64_t distinct() const {
    std::int64_t count = 1;
    for (std::size_t axis = 0; axis < domain.rank; ++axis)
      count *= moves_along(axis) ? domain.sizes[axis] : 1;
    return count;
  }

  [[nodiscard]] bool has_no_gaps() const {
    return bytes.high - bytes.low == count_of(domain) * place.size;
  }

  Place place;
  Domain domain;
  Interval bytes;
};

/// Drops the axes of size 1, and joins each axis to the one before where every place allows it.
inline void merge_axes(Domain& domain, std::span<Place> places) {
  std::size_t rank = 0;
  for (std::size_t axis = 0; axis < domain.rank; ++axis) {
    const std::int64_t size = domain.sizes[axis];
    if (size == 1) continue;
    const bool joins = rank > 0 && std::ranges::all_of(places, [&](const Place& place) {
                         return place.steps[rank - 1] == size * place.steps[axis];
                       });
    if (!joins) domain.sizes[rank++] = 1;
    domain.sizes[rank - 1] *= size;
    for (Place& place : places) place.steps[rank - 1] = place.steps[axis];
  }
  for (; domain.rank > rank; --domain.rank) {
    domain.sizes[domain.rank - 1] = 0;
    for (Place& place : places) place.steps[domain.rank - 1] = 0;
  }
}

/// Coordinates for a buffer, with an axis for each step that two regions take. Slices of one tensor
/// are boxes there, so they can be compared exactly even if their bytes are interleaved.
class Frame {
  static constexpr std::size_t most_steps = 2 * most_axes + 1;
  using Coordinates = std::array<std::int64_t, most_steps>;

 public:
  struct Bounds {
    Coordinates first;
    Coordinates last;
  };

  Frame(const Region& a, const Region& b) {
    add(a.place.size);
    for (const Region* region : {&a, &b}) {
      for (std::size_t axis = 0; axis < region->domain.rank; ++axis) {
        if (region->moves_along(axis)) add(std::abs(region->place.steps[axis]));
      }
    }
  }

  [[nodiscard]] std::size_t rank() const { return rank_; }

  /// The frame's axis for a step, or where it would be inserted. Longer steps come first.
  [[nodiscard]] std::size_t axis_of(std::int64_t step) const {
    std::size_t axis = 0;
    while (axis < rank_ && steps_[axis] > std::abs(step)) ++axis;
    return axis;
  }

  /// Finds a region's coordinates, and returns whether it is a box.
  bool locate(const Region& region, Bounds& bounds) const {
    std::int64_t rest = region.bytes.low;
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      bounds.first[axis] = bounds.last[axis] = rest / steps_[axis];
      rest %= steps_[axis];
    }
    for (std::size_t own = 0; own < region.domain.rank; ++own) {
      if (!region.moves_along(own)) continue;
      const std::size_t axis = axis_of(region.place.steps[own]);
      if (bounds.last[axis] != bounds.first[axis]) return false;
      bounds.last[axis] += region.domain.sizes[own] - 1;
    }
    // An element has only one set of coordinates if the finer ones never add up to a longer step.
    std::int64_t finer = 0;
    for (std::size_t axis = rank_; axis-- > 0; finer += bounds.last[axis] * steps_[axis]) {
      if (finer >= steps_[axis]) return false;
    }
    return rest == 0;
  }

 private:
  void add(std::int64_t step) {
    const std::size_t axis = axis_of(step);
    if (axis < rank_ && steps_[axis] == step) return;
    for (std::size_t later = rank_++; later > axis; --later) steps_[later] = steps_[later - 1];
    steps_[axis] = step;
  }

  Coordinates steps_;
  std::size_t rank_ = 0;
};

enum class Overlap { none, box, unknown };

/// How two regions of one buffer meet. If it is in a box, `part` is that part of `a`'s domain.
inline Overlap intersect(const Region& a, const Region& b, Box& part) {
  if (!a.bytes.overlaps(b.bytes)) return Overlap::none;
  part = {{}, a.domain};
  if (are_in_step(a.place, b.place) && are_same(a.domain, b.domain)) return Overlap::box;
  if (a.place.size != b.place.size) return Overlap::unknown;
  const Frame frame(a, b);
  Frame::Bounds ours;
  Frame::Bounds theirs;
  if (!frame.locate(a, ours) || !frame.locate(b, theirs)) return Overlap::unknown;
  for (std::size_t axis = 0; axis < frame.rank(); ++axis) {
    if (ours.last[axis] < theirs.first[axis] || theirs.last[axis] < ours.first[axis])
      return Overlap::none;
  }
  for (std::size_t own = 0; own < a.domain.rank; ++own) {
    if (!a.moves_along(own)) continue;
    const std::size_t axis = frame.axis_of(a.place.steps[own]);
    const std::int64_t below = std::max<std::int64_t>(theirs.first[axis] - ours.first[axis], 0);
    const std::int64_t above = std::max<std::int64_t>(ours.last[axis] - theirs.last[axis], 0);
    part.first[own] = a.place.steps[own] > 0 ? below : above;
    part.domain.sizes[own] -= below + above;
  }
  return Overlap::box;
}

/// Whether two regions of one buffer may share an element.
inline bool may_meet(const Region& a, const Region& b) {
  Box part;
  return intersect(a, b, part) != Overlap::none;
}

/// Takes a position in a reader's domain to that of the writer of the element that it reads.
class IndexMap {
 public:
  /// The map, if all that is `read` lies in what is `written`, and the map is affine.
  static std::optional<IndexMap> between(const Region& read, const Region& written) {
    IndexMap map;
    if (read.place.size != written.place.size || read.bytes.low < written.bytes.low ||
        read.bytes.high > written.bytes.high ||
        !spell(read.place.offset - written.place.offset, written, map.origin_))
      return std::nullopt;
    PerAxis low = map.origin_;
    PerAxis high = map.origin_;
    for (std::size_t own = 0; own < read.domain.rank; ++own) {
      if (!read.moves_along(own)) continue;
      if (!spell(read.place.steps[own], written, map.moves_[own])) return std::nullopt;
      for (std::size_t axis = 0; axis < written.domain.rank; ++axis) {
        const std::int64_t reach = map.moves_[own][axis] * (read.domain.sizes[own] - 1);
        (reach < 0 ? low : high)[axis] += reach;
      }
    }
    for (std::size_t axis = 0; axis < written.domain.rank; ++axis) {
      if (low[axis] < 0 || high[axis] >= written.domain.sizes[axis]) return std::nullopt;
    }
    map.rank_ = read.domain.rank;
    return map;
  }

  /// One of the writer's inputs, as an operand of the reader.
  [[nodiscard]] Place operator()(const Place& input) const {
    Place result = moved(input, origin_);
    result.steps = {};
    for (std::size_t own = 0; own < rank_; ++own) {
      for (std::size_t axis = 0; axis < most_axes; ++axis)
        result.steps[own] += moves_[own][axis] * input.steps[axis];
    }
    return result;
  }

 private:
  /// Writes a distance as a count of each of a region's steps, and returns whether that is exact.
  static bool spell(std::int64_t distance, const Region& region, PerAxis& counts) {
    for (std::size_t axis = 0; axis < region.domain.rank && distance != 0; ++axis) {
      if (!region.moves_along(axis)) continue;
      counts[axis] = distance / region.place.steps[axis];
      distance %= region.place.steps[axis];
    }
    return distance == 0;
  }

  PerAxis origin_{};
  std::array<PerAxis, most_axes> moves_{};
  std::size_t rank_ = 0;
};

/// An operand over a whole domain, which holds only inside a `box` of that.
struct Piece {
  [[nodiscard]] Region region() const { return {place, box}; }

  Place place;
  Box box;
};

/// The part of a `load` that lies in what a copy has `written`, as a load from the copy's `source`.
/// Nothing if that part is no box, or the way to the source is not affine.
inline std::optional<Piece> copied_part(const Piece& load, const Region& written,
                                        const Place& source) {
  Box part = load.box;
  auto map = IndexMap::between(load.region(), written);
  if (!map) {
    if (intersect(load.region(), written, part) != Overlap::box) return std::nullopt;
    for (std::size_t axis = 0; axis < most_axes; ++axis) part.first[axis] += load.box.first[axis];
    map = IndexMap::between({load.place, part}, written);
    if (!map) return std::nullopt;
  }
  return Piece{moved((*map)(source), part.first, -1), part};
}

/// Whether every element of `inner` is surely one of `outer`, which is some kernel's output.
inline bool is_inside(const Region& inner, const Region& outer) {
  if (inner.bytes.low < outer.bytes.low || inner.bytes.high > outer.bytes.high) return false;
  return outer.has_no_gaps() || IndexMap::between(inner, outer).has_value();
}

}  // namespace weft::detail::lazy::inline WEFT_ISA
