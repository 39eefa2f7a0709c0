#pragma once

// What the library offers. No type here depends on an instruction set.

#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/backend/raw_operand.hpp"
#include "weft/core/function_ref.hpp"
#include "weft/cpu/compiled/program.hpp"
#include "weft/primitives/pass_list.hpp"

namespace weft::detail::library {

/// The inputs in order, then the output.
using Operands = std::span<const RawOperand>;

/// Planners keep their operands on the stack, so the library has planners for up to this many.
inline constexpr std::size_t most_operands = 64;

/// The most inputs and outputs of a program over TADs.
inline constexpr std::size_t most_pass_operands = 2 * most_operands - 1;

/// Runs a program over TADs on the CPU, and lowers each of its passes at most once.
WEFT_EXPORTED void run_passes(const PassProgram& program);

/// Runs one pass that has a `lower` entry, on one tile.
WEFT_EXPORTED void run_pass(const PassCall& call);

struct Maps {
  void (*copy)(const RawOperand& out, const RawOperand& in);
  void (*run_program)(const Program& program, Operands operands);
  /// Runs a loop that the user's file has compiled, such as that of `map_elements`.
  void (*run_kernel)(const MapKernel& kernel, Operands operands);
};

struct Reductions {
  /// The program has one fold, which runs over the axes where the output has size 1.
  void (*run_program)(const Program& program, const Shape& shape, Operands operands);
  /// Runs a fold that is not a program of the library.
  void (*run_kernel)(const ReduceKernel& kernel, const Shape& shape, Operands operands);
};

/// A family with an array for each `DType`, which has an entry for each of the signatures that
/// signatures.hpp lists for that type.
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
struct PowerLoops : Table<MapKernel> {};
struct OrderLoops : Table<MapKernel> {};
struct RandomLoops : Table<MapKernel> {};
struct PairLoops : Table<MapKernel> {};
struct ComplexLoops : Table<MapKernel> {};

struct Folds : Table<ReduceKernel> {};
struct Sums : Table<ReduceKernel> {};

// The families below are the entries of a device, with the element types erased.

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
struct Expansions : Table<void (*)(std::byte* out, Operand<const bool> mask,
                                   const std::byte* entries, std::int64_t step, std::int64_t bytes,
                                   FunctionRef<void(std::int64_t)> check)> {};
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
