#pragma once

// What the library offers. No type here depends on an instruction set.

#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/backend/raw_operand.hpp"
#include "weft/core/function_ref.hpp"
#include "weft/cpu/compiled/program.hpp"

namespace weft::detail::library {

/// The inputs in order, then the output.
using Operands = std::span<const RawOperand>;

/// Planners keep their operands on the stack, so the library has them for up to this many.
inline constexpr std::size_t most_operands = 64;

struct Maps {
  void (*copy)(const RawOperand& out, const RawOperand& in);
  void (*run_program)(Program& program, Operands operands);
  /// For a loop that the user's file has compiled.
  void (*run_kernel)(const MapKernel& kernel, Operands operands);
};

struct Reductions {
  /// The program has one fold, which runs over the axes where the output has size 1.
  void (*run_program)(Program& program, const Shape& shape, Operands operands);
};

/// For each `DType`, an entry for each of its signatures in signatures.hpp.
template <class EntryType>
struct Table {
  using Entry = EntryType;

  // A debug build would make a call to index a `std::array`.
  const Entry* of_type[dtype_count];  // NOLINT(modernize-avoid-c-arrays)
};

struct ArithmeticLoops : Table<MapKernel> {};
struct DivisionLoops : Table<MapKernel> {};
struct LogicLoops : Table<MapKernel> {};
struct CastLoops : Table<MapKernel> {};
struct MathLoops : Table<MapKernel> {};
struct OrderLoops : Table<MapKernel> {};
struct RandomLoops : Table<MapKernel> {};
struct PairLoops : Table<MapKernel> {};
struct ComplexLoops : Table<MapKernel> {};

struct Folds : Table<ReduceKernel> {};
struct Sums : Table<ReduceKernel> {};

// These are the entries of a device, with the element types erased.

struct Rankings : Table<void (*)(const RawOperand& out, const RawOperand& in)> {};
struct Scans : Table<void (*)(int axis, const RawOperand& out, const RawOperand& in)> {};
struct Gathers : Table<bool (*)(int axis, const RawOperand& out, const RawOperand& source,
                                const RawOperand& index)> {};
struct Scatters
    : Table<bool (*)(int axis, const Shape& shape, const RawOperand& target,
                     const RawOperand& index, DType index_type, const RawOperand& values)> {};
struct Compactions
    : Table<void (*)(const Shape& shape, const RawOperand& mask, const RawOperand& values,
                     FunctionRef<void*(std::int64_t)> allocate)> {};
struct Finds
    : Table<void (*)(const RawOperand& values, FunctionRef<std::int64_t*(std::int64_t)> allocate)> {
};
struct Sorts : Table<void (*)(const RawOperand& keys, std::int64_t first, std::int64_t last)> {};
struct Argsorts : Table<void (*)(const RawOperand& out, const RawOperand& keys)> {};
struct Tallies : Table<bool (*)(const RawOperand& listed, std::int64_t* counts,
                                std::int32_t* places, const RawOperand& values)> {};
/// Each entry takes the address of one of the jobs in cpu/kernels/scalar/jobs.hpp.
struct ScalarJobs : Table<void (*)(const void* job)> {};
struct Products : Table<void (*)(const RawOperand& out, const RawOperand& a, const RawOperand& b)> {
};
struct Correlations : Table<void (*)(const RawOperand& out, const RawOperand& weights,
                                     const RawOperand& images, const std::int64_t* offsets)> {};

}  // namespace weft::detail::library
