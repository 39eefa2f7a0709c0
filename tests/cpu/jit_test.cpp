// Generated loops, against the same routines interpreted.

#include "weft/cpu/jit/settings.hpp"

#if defined(__x86_64__) && defined(__linux__)

#include <sys/mman.h>
#include <algorithm>
#include <array>
#include <cfenv>
#include <cstdint>
#include <cstring>
#include <deque>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "weft/cpu/compiled/symbol.hpp"
#include "weft/cpu/interpreter/interpreter.hpp"
#include "weft/cpu/plan/pure_loops.hpp"
#include "weft/cpu/runtime/no_allocation_scope.hpp"

namespace weft::detail::jit_test {
namespace {

struct TypedKernel {
  const MapKernel* loop;
  /// Enough for the state of each op below, of which only a shift's is read.
  const void* state;
  std::vector<DType> operands;
  DType result;
};

/// The library's loop for an op. Without the library, vector loops for so many ops would take
/// minutes to compile, so this loop applies the op to one lane at a time.
template <class Op, class... Ts>
struct Subject {
  using F = decltype(formula_of<Ts...>(std::declval<Op>()));
  using Node = decltype(F::root);
  using R = typename Node::Value;

  template <std::size_t... Is>
  static R at(const F& f, const Run* runs, std::int64_t row, std::int64_t col,
              std::index_sequence<Is...> /*inputs*/) {
    return f(*reinterpret_cast<const Ts*>(runs[Is].data + row * runs[Is].row_step +
                                          (runs[Is].repeats ? 0 : col * size_of<Ts>))...);
  }

  static void run(const void* state, const Block& block) {
    const Run& out = block.runs[sizeof...(Ts)];
    for (std::int64_t i = 0; i < block.rows * block.cols; ++i) {
      const std::int64_t row = i / block.cols;
      reinterpret_cast<R*>(out.data + row * out.row_step)[i % block.cols] =
          at(*static_cast<const F*>(state), block.runs, row, i % block.cols,
             std::index_sequence_for<Ts...>{});
    }
  }

  static TypedKernel of(const Op& op) {
#if defined(WEFT_COMPILED)
    static const Op state = op;
    const MapKernel& loop = LoopFor<Op, Ts...>::get();
#else
    static const F state = formula_of<Ts...>(op);
    static constexpr MapKernel loop{&run, nullptr, 1, 1, pure_loop_of<Node, Ts...>};
#endif
    return {&loop, &state, {dtype_of<Ts>...}, dtype_of<R>};
  }
};

using Kernels = std::vector<TypedKernel>;

template <class... Ts, class... Ops>
void add(Kernels& kernels, const Ops&... ops) {
  (kernels.push_back(Subject<Ops, Ts...>::of(ops)), ...);
}

template <class T, class U>
void add_cast(Kernels& kernels) {
  if constexpr (!SameBits<T, U>) add<T>(kernels, CastTo<U>{});
}

template <class T, class... Us>
void add_type(Kernels& kernels) {
  add<T, T>(kernels, Add{}, Subtract{}, Multiply{}, Lesser{}, Larger{}, Less{}, LessEqual{},
            Equal{}, NotEqual{});
  add<bool, T, T>(kernels, Choose{});
  add<T>(kernels, Identity{});
  add_cast<bool, T>(kernels);
  (add_cast<T, Us>(kernels), ...);
  if constexpr (FloatElement<T>) {
    add<T>(kernels, Sqrt{}, Floor{}, ToWhole<NearestEven>{}, Sign{}, IsFinite{}, Exp{});
    add<T, T>(kernels, Divide{}, Maximum{}, Closeness{Compare::not_close, Close(1.5)});
    add<T, T, T>(kernels, Fma{}, Clamp{});
  } else {
    add<T>(kernels, ShiftAll<ShiftLeft>(5), ShiftAll<ShiftRight>(3));
    add<T, T>(kernels, And{}, Or{}, Xor{}, ShiftByAny<ShiftLeft>{});
  }
}

template <class... Ts>
Kernels kernels_of() {
  Kernels kernels;
  (add_type<Ts, Ts...>(kernels), ...);
  // Bools get several entries, so that masks often meet.
  for (int i = 0; i < 6; ++i) add<bool, bool>(kernels, And{}, Or{}, Xor{});
  add<bool, bool, bool>(kernels, Choose{});
  return kernels;
}

const Kernels& all_kernels() {
  static const Kernels kernels =
      kernels_of<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                 std::uint32_t, std::uint64_t, float, double>();
  return kernels;
}

using Random = std::mt19937_64;

std::uint64_t sample(DType type, Random& random) {
  constexpr double infinity = Limits<double>::infinity();
  constexpr std::array edges{0.0,  -0.0,   infinity, -infinity, Limits<double>::quiet_NaN(),
                             1e30, 1e-310, 1e-40,    -3e9,      1.5e19};
  const std::uint64_t bits = random();
  const std::uint64_t kind = random() % 4;
  const double real = kind == 0 ? edges[bits % edges.size()]
                                : (static_cast<double>(bits % 4001) - 2000) / (kind == 1 ? 500 : 6);
  if (type == DType::float64) return std::bit_cast<std::uint64_t>(real);
  if (type == DType::float32) return std::bit_cast<std::uint32_t>(static_cast<float>(real));
  if (type == DType::boolean) return bits % 2;
  return (kind < 2 ? bits % 5 - 2 : bits) & ~std::uint64_t{0} >> (64 - 8 * element_size(type));
}

/// Of two NaNs, an op gives the one that the compiler happened to put first, so all count as one.
std::uint64_t bits_at(const std::byte* element, DType type) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, element, element_size(type));
  const bool is_nan = (type == DType::float32 && bits << 33U > 0xFFULL << 56U) ||
                      (type == DType::float64 && bits << 1U > 0x7FFULL << 53U);
  return is_nan ? ~std::uint64_t{0} : bits;
}

struct Case {
  /// Adds an instruction on earlier values, inputs and constants.
  void append(const TypedKernel& kernel, Random& random) {
    std::vector<Argument>& chosen = arguments.emplace_back();
    for (const DType type : kernel.operands) chosen.push_back(argument_of(type, random));
    instructions.push_back({kernel.loop, kernel.state, chosen,
                            static_cast<std::uint32_t>(element_size(kernel.result)),
                            Instruction::no_output});
    types.push_back(kernel.result);
  }

  Argument argument_of(DType type, Random& random) {
    const auto size = static_cast<std::uint32_t>(element_size(type));
    if (random() % 8 == 0) return {sample(type, random), Argument::From::constant, size};
    for (std::size_t i = types.size(); i-- > 0;) {
      if (types[i] == type && random() % 3 != 0) return {i, Argument::From::step, size};
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == type && random() % 3 == 0) return {i, Argument::From::input, size};
    }
    inputs.push_back(type);
    return {inputs.size() - 1, Argument::From::input, size};
  }

  void make_output(std::size_t value) {
    instructions[value].output = static_cast<int>(outputs.size());
    outputs.push_back(types[value]);
  }

  [[nodiscard]] Routine routine(bool generates, std::uint64_t may_repeat = 0) const {
    return {instructions, inputs.size(), outputs.size(), may_repeat, generates};
  }

  std::deque<std::vector<Argument>> arguments;
  std::vector<Instruction> instructions;
  std::vector<DType> types;
  std::vector<DType> inputs;
  std::vector<DType> outputs;
};

/// Most instructions read a type that is at hand. Outputs live to the end of a generated loop, so a
/// case with many runs out of registers.
Case random_case(Random& random) {
  Case made;
  const std::uint64_t length = 2 + random() % (random() % 3 == 0 ? 60 : 6);
  const std::uint64_t one_output_in = 1 + random() % 8;
  const bool is_all_traced = random() % 2 == 0;
  while (made.types.size() < length) {
    const TypedKernel& kernel = all_kernels()[random() % all_kernels().size()];
    if (is_all_traced && kernel.loop->pure->trace == nullptr &&
        kernel.loop->pure->lane_op == LaneCode::unknown)
      continue;
    if (!made.types.empty() && kernel.operands[0] != made.types.back() && random() % 16 != 0)
      continue;
    made.append(kernel, random);
    if (made.types.size() == length || random() % one_output_in == 0)
      made.make_output(made.types.size() - 1);
  }
  return made;
}

/// Rows of samples, at a random distance from a cache line.
struct Rows {
  static constexpr std::int64_t count = 3;
  static constexpr std::int64_t length = 700;

  Rows(DType of, Random& random)
      : type(of),
        size(static_cast<std::int64_t>(element_size(of))),
        skip(static_cast<std::int64_t>(random() % 64)),
        bytes(static_cast<std::size_t>((count * length + skip) * size)) {
    std::array<std::uint64_t, 61> samples;
    for (std::uint64_t& bits : samples) bits = sample(type, random);
    for (std::size_t at = 0; at < bytes.size(); at += element_size(type))
      std::memcpy(&bytes[at], &samples[random() % samples.size()], element_size(type));
  }

  std::byte* at(std::int64_t index) { return bytes.data() + (skip + index) * size; }

  DType type;
  std::int64_t size;
  std::int64_t skip;
  std::vector<std::byte> bytes;
};

/// Compares the first `cols` of each row with `expected`, and the rest with `before`.
std::int64_t count_differences(Rows& found, std::int64_t cols, Rows& expected, Rows& before) {
  std::int64_t differences = 0;
  for (std::int64_t at = 0; at < Rows::count * Rows::length; ++at) {
    Rows& right = at % Rows::length < cols ? expected : before;
    if (bits_at(found.at(at), right.type) != bits_at(right.at(at), right.type)) ++differences;
  }
  return differences;
}

/// Counts the elements in which a case differs when it is generated, or which it should not write.
std::int64_t count_mismatches(const Case& tested, Random& random, std::int64_t& generated) {
  const std::uint64_t flagged = random() % 2 == 0 ? random() : 0;
  const std::uint64_t repeating = random() & (random() % 16 == 0 ? random() : flagged);
  const Interpreter plain(tested.routine(false));
  const Interpreter fused(tested.routine(true, flagged));
  generated += fused.is_generated() ? 1 : 0;

  std::vector<Rows> before;
  for (const DType type : tested.inputs) before.emplace_back(type, random);
  for (const DType type : tested.outputs) before.emplace_back(type, random);
  // The last output may be written over an input.
  std::size_t last_output = before.size() - 1;
  for (std::size_t i = 0; i < tested.inputs.size() && random() % 8 != 0; ++i) {
    if (tested.inputs[i] == tested.outputs.back() && (repeating >> i % 64 & 1U) == 0)
      last_output = i;
  }
  const auto rows = static_cast<std::int64_t>(1 + random() % Rows::count);
  const auto run = [&](const Interpreter& interpreter, std::int64_t cols, bool streams) {
    std::vector<Rows> operands = before;
    std::vector<Run> runs;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      Rows& operand = operands[i + 1 == operands.size() ? last_output : i];
      const bool repeats = i < tested.inputs.size() && (repeating >> i % 64 & 1U) != 0;
      runs.push_back({operand.at(0), Rows::length * operand.size, repeats});
    }
    const MapKernel kernel = interpreter.kernel();
    kernel.run(kernel.function, {runs.data(), rows, cols, streams});
    return operands;
  };
  const auto cols =
      std::max(static_cast<std::int64_t>(1 + random() % (random() % 4 == 0 ? Rows::length : 130)),
               fused.lanes());
  std::vector<Rows> expected = run(plain, std::max(cols, plain.lanes()), false);
  std::vector<Rows> found = run(fused, cols, random() % 2 == 0);

  std::int64_t mismatches = 0;
  for (std::size_t i = 0; i < before.size(); ++i)
    mismatches += count_differences(found[i], cols, expected[i], before[i]);
  return mismatches;
}

/// A chain of additions and subtractions of floats, which spells `number` in binary.
Case chain(std::uint64_t number, std::uint64_t length) {
  static const std::array kernels{Subject<Add, float, float>::of({}),
                                  Subject<Subtract, float, float>::of({})};
  Case made;
  made.inputs = {DType::float32};
  for (std::uint64_t i = 0; i < length; ++i) {
    const Argument input{0, Argument::From::input, 4};
    const Argument one{std::bit_cast<std::uint32_t>(1.0F), Argument::From::constant, 4};
    made.arguments.push_back({i == 0 ? input : Argument{i - 1, Argument::From::step, 4}, one});
    const TypedKernel& kernel = kernels[number >> i & 1U];
    made.instructions.push_back(
        {kernel.loop, kernel.state, made.arguments.back(), 4, Instruction::no_output});
    made.types.push_back(DType::float32);
  }
  made.make_output(length - 1);
  return made;
}

/// Runs a chain in place.
void run_on(const Interpreter& interpreter, void* floats, std::int64_t count) {
  const Run run{static_cast<std::byte*>(floats), 0, false};
  const std::array runs{run, run};
  interpreter.kernel().run(&interpreter, {runs.data(), 1, count});
}

bool is_generated(const Case& tested) {
  return Interpreter(tested.routine(true)).is_generated();
}

/// The bytes in the mappings of this process that have no file and these permissions.
std::uint64_t anonymous_bytes(const std::string& permissions) {
  std::ifstream maps("/proc/self/maps");
  std::uint64_t bytes = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line.find(permissions) == std::string::npos || line.find('/') != std::string::npos)
      continue;
    bytes +=
        std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - std::stoull(line, nullptr, 16);
  }
  return bytes;
}

/// Runs `f` with each instruction set that code can be generated for here.
template <class F>
void for_each_set(F f) {
  const bool was_enabled = jit::settings().is_enabled;
  jit::set_enabled(true);
  for (const InstructionSet set : {InstructionSet::avx2, InstructionSet::avx512}) {
    CAPTURE(set);
    jit::limit_instruction_set(set);
    if (jit::is_supported(set)) f();
  }
  jit::set_enabled(was_enabled);
  CHECK(is_generated(chain(0, 2)) == (was_enabled && jit::is_supported()));
}

TEST_CASE("generated loops give the bits of the loops that they replace") {
  for_each_set([] {
    constexpr std::uint64_t cases = 1500;
    std::int64_t generated = 0;
    for (std::uint64_t seed = 0; seed < cases; ++seed) {
      CAPTURE(seed);
      Random random(seed);
      REQUIRE(count_mismatches(random_case(random), random, generated) == 0);
    }
    CHECK(generated > 1200);
  });
}

TEST_CASE("a generated loop touches nothing past its row") {
  constexpr std::size_t page = 4096;
  auto* const pages = static_cast<float*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  float* const end = pages + page / sizeof(float);
  REQUIRE(mprotect(end, page, PROT_NONE) == 0);
  for_each_set([&] {
    const Case adds_three = chain(0, 3);
    const Interpreter interpreter(adds_three.routine(true));
    REQUIRE(interpreter.kernel().lanes == 1);
    for (std::int64_t count = 1; count < 200; ++count) {
      std::fill(pages, end, 0.0F);
      run_on(interpreter, end - count, count);
      REQUIRE(std::count(pages, end, 3.0F) == count);
    }
  });
  munmap(pages, 2 * page);
}

TEST_CASE("other constants run the same code") {
  for_each_set([] {
    Case tested = chain(0, 2);
    REQUIRE(is_generated(tested));
    const std::int64_t loops = jit::loops_generated();
    tested.arguments[1][1].value = std::bit_cast<std::uint32_t>(0.5F);
    float value = 1;
    run_on(Interpreter(tested.routine(true)), &value, 1);
    CHECK(value == 2.5F);
    CHECK(jit::loops_generated() == loops);
  });
}

TEST_CASE("the cache of code is bounded, and code outlives its eviction") {
  const std::uint64_t executable = anonymous_bytes(" r-xp ");
  const std::uint64_t also_writable = anonymous_bytes(" rwxp ");
  for_each_set([&] {
    const Case first = chain(0, 12);
    const Interpreter running(first.routine(true));
    for (std::uint64_t number = 1; number < 4096; ++number)
      REQUIRE(is_generated(chain(number, 12)));
    CHECK(anonymous_bytes(" r-xp ") <= executable + 1100 * std::uint64_t{4096});
    CHECK(anonymous_bytes(" rwxp ") == also_writable);
    float value = 0;
    run_on(running, &value, 1);
    CHECK(value == 12);
  });
}

TEST_CASE("nothing is generated when it is off, when faults trap, or when allocation is banned") {
  for_each_set([] {
    const Case tested = chain(5, 13);
    jit::set_enabled(false);
    CHECK_FALSE(is_generated(tested));
    jit::set_enabled(true);
#if defined(__GLIBC__)
    feenableexcept(FE_DIVBYZERO);
    const bool is_generated_with_traps = is_generated(tested);
    fedisableexcept(FE_DIVBYZERO);
    CHECK_FALSE(is_generated_with_traps);
#endif
    const auto is_generated_in_ban = [&] {
      const NoAllocationScope ban;
      return is_generated(tested);
    };
    CHECK_FALSE(is_generated_in_ban());
    CHECK(is_generated(tested));
    CHECK(is_generated_in_ban());
  });
}

}  // namespace
}  // namespace weft::detail::jit_test

#endif
