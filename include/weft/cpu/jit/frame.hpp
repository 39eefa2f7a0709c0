#pragma once

// The stack frame of a generated function, and the registers that lead to its operands.

#include "weft/cpu/jit/assembler.hpp"

#if defined(WEFT_HAS_JIT)

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/cpu/jit/lowering.hpp"

namespace weft::detail::jit::inline WEFT_ISA {

/// rcx is the column, r8 the last column at which a whole vector starts, and rax and rdx are
/// temporaries. So are the last few vector registers.
class Frame : public Assembler {
 public:
  static constexpr int temporaries = 3;

  struct Operand {
    std::size_t number;
    int width;
    bool may_repeat;
    /// The vector of the frame that holds a repeated element.
    int spare;
  };

  Frame(std::span<std::byte> buffer, const Trace& trace)
      : Assembler(buffer, trace.set()),
        lowering_(trace),
        steps_(lowering_.steps()),
        register_bytes_(has_avx512() ? 64 : 32),
        first_temporary_((has_avx512() ? 32 : 16) - temporaries),
        inputs_(trace.extent().inputs) {
    find_live_steps(steps_);
    int vectors = allocate_registers(steps_, first_temporary_);
    int widest = 1;
    for (const Step& step : steps_) {
      if (step.is_live) widest = std::max({widest, width_of(step.type), width_of(step.result)});
    }
    lanes_ = register_bytes_ / widest;
    for (const Node& node : trace.nodes()) {
      if (node.kind == Node::Kind::constant || node.kind == Node::Kind::lane_op) continue;
      const bool may_repeat = node.kind == Node::Kind::load_or_repeat;
      operands_[operand_count_] = {operand_count_, width_of(node.type), may_repeat,
                                   may_repeat ? vectors++ : 0};
      ++operand_count_;
    }
    const int word_bytes = word_offset(operand_count_, Word::pointer);
    first_vector_ = (word_bytes + register_bytes_ - 1) / register_bytes_ * register_bytes_;
    frame_bytes_ = first_vector_ + vectors * register_bytes_;
  }

  [[nodiscard]] bool is_too_large() const { return frame_bytes_ > most_frame_bytes; }
  [[nodiscard]] std::span<const Step> steps() const { return steps_; }
  /// The lanes in a whole vector.
  [[nodiscard]] int whole_lanes() const { return lanes_; }
  [[nodiscard]] int first_temporary() const { return first_temporary_; }
  [[nodiscard]] std::span<const Operand> outputs() const { return operands().subspan(inputs_); }
  [[nodiscard]] std::span<const Operand> operands() const {
    return {operands_.data(), operand_count_};
  }

  // The frame has three words for the block, then those of the operands, and then the vectors.

  [[nodiscard]] Address rows() const { return qword[rsp]; }
  [[nodiscard]] Address cols() const { return qword[rsp + 8]; }
  [[nodiscard]] Address streams() const { return byte[rsp + 16]; }

  [[nodiscard]] Address frame_vector(int number) const {
    return in_frame(first_vector_ + number * register_bytes_);
  }

  /// A register with an operand's pointer, which may be rdx.
  Xbyak::Reg64 pointer(const Operand& operand) {
    if (has_register(operand)) return Xbyak::Reg64(pointer_registers[operand.number]);
    mov(rdx, word_of(operand, Word::pointer));
    return rdx;
  }

  Address element_of(const Operand& operand) {
    const Xbyak::Reg64 start = pointer(operand);
    if (!operand.may_repeat) return ptr[start + rcx * operand.width];
    mov(rax, rcx);
    and_(rax, word_of(operand, Word::column_mask));
    return ptr[start + rax * operand.width];
  }

  [[nodiscard]] Xmm destination(const Step& step, int bytes) const {
    return vector(step.place.is_register ? step.place.number : first_temporary_, bytes);
  }

  void enter() {
    // Older versions of Xbyak lack endbr64, which marks the target of an indirect call.
    constexpr std::uint32_t endbr64_bytes = 0xFA1E0FF3;
    dd(endbr64_bytes);
    for (std::size_t i = unsaved_registers; i < used_registers(); ++i)
      push(Xbyak::Reg64(pointer_registers[i]));
    push(rbp);
    mov(rbp, rsp);
    and_(rsp, static_cast<std::uint32_t>(-register_bytes_));
    // A frame of several pages touches each in turn, so that it cannot skip the stack's guard.
    for (int left = frame_bytes_; left > 0; left -= guard_page_bytes / 2) {
      sub(rsp, static_cast<std::uint32_t>(std::min(left, guard_page_bytes / 2)));
      mov(rows(), rax);
    }
    for (const Step& step : steps_) {
      if (step.is_live && step.is_invariant()) set_invariant(step);
    }
    read_block();
  }

  void leave_function() {
    vzeroupper();
    mov(rsp, rbp);
    pop(rbp);
    for (std::size_t i = used_registers(); i-- > unsaved_registers;)
      pop(Xbyak::Reg64(pointer_registers[i]));
    ret();
  }

  /// Points an operand that repeats at a vector full of its element, so that the body needs no
  /// branch.
  void start_repeating_row(const Operand& operand) {
    const Xmm element = vector(first_temporary_, register_bytes_);
    mov(rax, word_of(operand, Word::row));
    broadcast(element, ptr[rax], operand.width);
    vmovups(frame_vector(operand.spare), element);
    lea(rdx, frame_vector(operand.spare));
    mov(rcx, word_of(operand, Word::column_mask));
    test(rcx, rcx);
    cmovz(rax, rdx);
    set_pointer(operand, rax);
  }

  void advance_row(const Operand& operand) {
    const Address step = word_of(operand, Word::row_step);
    if (has_register(operand) && !operand.may_repeat) return add(pointer(operand), step);
    mov(rax, step);
    add(word_of(operand, operand.may_repeat ? Word::row : Word::pointer), rax);
  }

 private:
  /// A worker's stack may be small.
  static constexpr int most_frame_bytes = 8192;
  static constexpr int guard_page_bytes = 4096;

  /// The registers for the pointers of the first operands. The caller saves the first few.
  static constexpr std::array pointer_registers{
      Xbyak::Operand::R9,  Xbyak::Operand::R10, Xbyak::Operand::R11, Xbyak::Operand::RDI,
      Xbyak::Operand::RSI, Xbyak::Operand::RBX, Xbyak::Operand::R12, Xbyak::Operand::R13,
      Xbyak::Operand::R14, Xbyak::Operand::R15};
  static constexpr std::size_t unsaved_registers = 5;

  /// The words that each operand has in the frame. The last two are for one that may repeat: the
  /// start of its row, and a mask that makes the column 0 if it does repeat.
  enum class Word { pointer, row_step, row, column_mask, count };

  static int word_offset(std::size_t operand, Word which) {
    return 8 * (3 + static_cast<int>(operand) * static_cast<int>(Word::count) +
                static_cast<int>(which));
  }
  [[nodiscard]] Address in_frame(int offset) const {
    return ptr[rsp + static_cast<std::size_t>(offset)];
  }
  [[nodiscard]] Address word_of(const Operand& operand, Word which) const {
    return in_frame(word_offset(operand.number, which));
  }
  static bool has_register(const Operand& operand) {
    return operand.number < pointer_registers.size();
  }

  void set_pointer(const Operand& operand, const Xbyak::Reg64& from) {
    if (has_register(operand)) return mov(pointer(operand), from);
    mov(word_of(operand, Word::pointer), from);
  }

  [[nodiscard]] std::size_t used_registers() const {
    return std::min(operand_count_, pointer_registers.size());
  }

  void set_invariant(const Step& step) {
    const Xmm to = destination(step, register_bytes_);
    const Xbyak::RegExp entry = rdi + step.immediate * sizeof(std::uint64_t);
    if (step.kind == Step::Kind::constant) {
      broadcast(to, ptr[entry], width_of(step.type));
    } else {
      if (step.kind == Step::Kind::literal) {
        mov(rax, step.immediate);
      } else {
        movzx(eax, byte[entry]);
        neg(rax);
      }
      vmovq(Xmm(to.getIdx()), rax);
      broadcast(to, Xmm(to.getIdx()), width_of(step.result));
    }
    if (!step.place.is_register) vmovups(frame_vector(step.place.number), to);
  }

  void read_block() {
    mov(rax, ptr[rsi + offsetof(Block, rows)]);
    mov(rows(), rax);
    mov(r8, ptr[rsi + offsetof(Block, cols)]);
    mov(cols(), r8);
    sub(r8, static_cast<std::uint32_t>(lanes_));
    movzx(eax, byte[rsi + offsetof(Block, streams)]);
    mov(streams(), al);
    mov(rcx, ptr[rsi + offsetof(Block, runs)]);
    for (const Operand& operand : operands()) {
      const Xbyak::RegExp run = rcx + operand.number * sizeof(Run);
      mov(rax, ptr[run + offsetof(Run, row_step)]);
      mov(word_of(operand, Word::row_step), rax);
      mov(rax, ptr[run + offsetof(Run, data)]);
      if (!operand.may_repeat) {
        set_pointer(operand, rax);
        continue;
      }
      mov(word_of(operand, Word::row), rax);
      movzx(eax, byte[run + offsetof(Run, repeats)]);
      dec(rax);
      mov(word_of(operand, Word::column_mask), rax);
    }
  }

  Lowering lowering_;
  std::span<Step> steps_;
  int register_bytes_;
  int first_temporary_;
  int lanes_;
  int first_vector_;
  int frame_bytes_;
  std::size_t inputs_;
  std::size_t operand_count_ = 0;
  std::array<Operand, Trace::most_inputs + Trace::most_outputs> operands_;
};

}  // namespace weft::detail::jit::inline WEFT_ISA

#endif
