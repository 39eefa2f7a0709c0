#pragma once

// Writes the function around a loop's body: the rows and the ends of each row. The
// function is a `MapKernel::run` whose first argument is the table of constants. It takes rows of
// any length, and touches no memory outside them.

#include "weft/cpu/jit/frame.hpp"

#if defined(WEFT_HAS_JIT)

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::detail::jit::inline WEFT_ISA {

/// k1 holds the lanes of a partial vector.
class Emitter : private Frame {
 public:
  Emitter(std::span<std::byte> buffer, const Trace& trace) : Frame(buffer, trace) {}

  /// Returns the size of the function, or 0 if its frame would be too large.
  std::size_t emit() {
    if (is_too_large()) return 0;
    enter();
    Xbyak::Label row;
    Xbyak::Label done;
    L(row);
    for (const Operand& operand : operands()) {
      if (operand.may_repeat) start_repeating_row(operand);
    }
    emit_row();
    dec(rows());
    jle(done, T_NEAR);
    for (const Operand& operand : operands()) advance_row(operand);
    jmp(row, T_NEAR);
    L(done);
    leave_function();
    return getSize();
  }

 private:
  /// Aligning the stores of a row costs one more pass through the body.
  static constexpr int fewest_aligned_vectors = 8;
  static constexpr int loop_alignment = 64;

  enum class Access { whole, streamed, masked };

  void emit_row() {
    Xbyak::Label vectors;
    Xbyak::Label tail;
    Xbyak::Label partial;
    Xbyak::Label done;
    xor_(ecx, ecx);
    if (has_avx512()) {
      // The masked body also serves as a head, which ends where the first output is aligned.
      const Operand& out = outputs().front();
      cmp(r8, static_cast<std::uint32_t>(fewest_aligned_vectors * whole_lanes()));
      jl(vectors, T_NEAR);
      mov(rax, pointer(out));
      neg(rax);
      if (out.width > 1) shr(rax, rank_of(out.width));
      and_(eax, static_cast<std::uint32_t>(whole_lanes() - 1));
      jnz(partial, T_NEAR);
    }
    L(vectors);
    cmp(rcx, r8);
    jg(tail, T_NEAR);
    emit_streamed_loop(tail);
    emit_loop(Access::whole);
    L(tail);
    mov(rax, cols());
    sub(rax, rcx);
    jz(done, T_NEAR);
    if (has_avx512()) {
      L(partial);
      emit_masked_body();
      cmp(rcx, cols());
      jl(vectors, T_NEAR);
    } else {
      for (int lanes = whole_lanes() / 2; lanes > 0; lanes /= 2) emit_part_of_tail(lanes);
    }
    L(done);
  }

  void emit_loop(Access access) {
    Xbyak::Label again;
    if (access == Access::whole) align(loop_alignment);
    L(again);
    emit_body(whole_lanes(), access);
    add(rcx, static_cast<std::uint32_t>(whole_lanes()));
    cmp(rcx, r8);
    jle(again, T_NEAR);
  }

  /// The loop with non-temporal stores, for a block that asks for them and is aligned.
  void emit_streamed_loop(const Xbyak::Label& tail) {
    const Operand& out = outputs().front();
    const int bytes = whole_lanes() * out.width;
    if (outputs().size() > 1 || bytes < 16) return;
    Xbyak::Label cached;
    cmp(streams(), 0);
    jz(cached, T_NEAR);
    lea(rax, element_of(out));
    test(eax, static_cast<std::uint32_t>(bytes - 1));
    jnz(cached, T_NEAR);
    emit_loop(Access::streamed);
    jmp(tail, T_NEAR);
    L(cached);
  }

  /// The body on as many lanes as rax says.
  void emit_masked_body() {
    mov(rdx, ~std::uint64_t{0});
    bzhi(rdx, rdx, rax);
    kmovq(k1, rdx);
    emit_body(whole_lanes(), Access::masked);
    kmovq(rax, k1);
    popcnt(rax, rax);
    add(rcx, rax);
  }

  /// AVX2 masks no lanes narrower than 4 bytes, so it takes a tail by the bits of its length.
  void emit_part_of_tail(int lanes) {
    Xbyak::Label skip;
    test(r8, static_cast<std::uint32_t>(lanes));
    jz(skip, T_NEAR);
    emit_body(lanes, Access::whole);
    add(rcx, static_cast<std::uint32_t>(lanes));
    L(skip);
  }

  /// The registers of a step's operands, which are temporaries for those in the frame.
  std::array<Xmm, temporaries> fetch_operands(const Step& step, int lanes) {
    std::array<Xmm, temporaries> registers;
    for (std::size_t i = 0; i < registers.size() && step.operands[i] != no_step; ++i) {
      const Place place = steps()[step.operands[i]].place;
      const int number = place.is_register ? place.number : first_temporary() + static_cast<int>(i);
      registers[i] = vector(number, lanes * width_of(step.type));
      if (!place.is_register) vmovups(registers[i], frame_vector(place.number));
    }
    return registers;
  }

  void emit_body(int lanes, Access access) {
    for (const Step& step : steps()) {
      if (!step.is_live || step.is_invariant()) continue;
      const int width = width_of(step.result);
      const Xmm to = destination(step, lanes * width);
      const auto from = fetch_operands(step, lanes);
      if (step.kind == Step::Kind::load) {
        const Address element = element_of(operands()[step.immediate]);
        if (access == Access::masked) move_masked(to | k1 | T_z, element, width);
        if (access != Access::masked) load(to, element, lanes * width);
      } else if (step.kind == Step::Kind::store) {
        const Address element = element_of(operands()[step.immediate]);
        switch (access) {
          case Access::whole: store(element, from[0], lanes * width); break;
          case Access::streamed: vmovntps(element, from[0]); break;
          case Access::masked: move_masked(element | k1, from[0], width); break;
        }
      } else {
        compute(step, to, from, Xmm(first_temporary() + 1));
      }
      if (step.has_value() && !step.place.is_register) vmovups(frame_vector(step.place.number), to);
    }
  }
};

}  // namespace weft::detail::jit::inline WEFT_ISA

#endif
