#pragma once

// The AVX2 and AVX-512 instructions for each kind of step, written with Xbyak.

#include "weft/cpu/jit/settings.hpp"

#if defined(WEFT_HAS_JIT)

#include <cstddef>
#include <cstdint>

#include "weft/cpu/jit/steps.hpp"

#if !defined(__cpp_exceptions) && !defined(XBYAK_NO_EXCEPTION)
#define XBYAK_NO_EXCEPTION
#endif
// A program may hold another version of Xbyak, so the library's copy has symbols of its own.
#if defined(WEFT_LIBRARY)
#define Xbyak WEFT_JOIN(WEFT_JOIN(weft_, WEFT_ISA), _xbyak)
#endif
#include <xbyak/xbyak.h>

namespace weft::detail::jit::inline WEFT_ISA {

using Xbyak::Address;
using Xbyak::Xmm;

class Assembler : public Xbyak::CodeGenerator {
 public:
  Assembler(std::span<std::byte> buffer, InstructionSet set)
      : CodeGenerator(buffer.size(), buffer.data()), has_avx512_(set == InstructionSet::avx512) {}

  [[nodiscard]] bool has_avx512() const { return has_avx512_; }

  /// The narrowest view of a vector register that holds so many bytes.
  static Xmm vector(int number, int bytes) {
    if (bytes > 32) return {Xbyak::Operand::ZMM, number};
    return {bytes > 16 ? Xbyak::Operand::YMM : Xbyak::Operand::XMM, number};
  }

  // Each switch below is a table of mnemonics, which is easiest to check with one on each line.
  // clang-format off

  void broadcast(const Xmm& to, const Xbyak::Operand& from, int width) {
    switch (width) {
      case 1: return vpbroadcastb(to, from);
      case 2: return vpbroadcastw(to, from);
      case 4: return vpbroadcastd(to, from);
      default: return vpbroadcastq(to, from);
    }
  }

  /// Reads exactly so many bytes.
  void load(const Xmm& to, const Address& from, int bytes) {
    switch (bytes) {
      case 1:
      case 2: return broadcast(to, from, bytes);
      case 4: return vmovd(to, from);
      case 8: return vmovq(to, from);
      default: return vmovups(to, from);
    }
  }

  void store(const Address& to, const Xmm& from, int bytes) {
    switch (bytes) {
      case 1: return vpextrb(to, from, 0);
      case 2: return vpextrw(to, from, 0);
      case 4: return vmovd(to, from);
      case 8: return vmovq(to, from);
      default: return vmovups(to, from);
    }
  }

  /// A load or a store of the lanes in the mask that `to` carries.
  template <class To, class From>
  void move_masked(const To& to, const From& from, int width) {
    switch (width) {
      case 1: return vmovdqu8(to, from);
      case 2: return vmovdqu16(to, from);
      case 4: return vmovdqu32(to, from);
      default: return vmovdqu64(to, from);
    }
  }

  /// Computes a step that does not touch memory. `to` may be the register of any operand, and
  /// `spare` is that of no operand of a conversion.
  void compute(const Step& step, const Xmm& to, const std::array<Xmm, 3>& from, const Xmm& spare) {
    const auto& [a, b, c] = from;
    const int width = width_of(step.type);
    switch (step.kind) {
      case Step::Kind::widen:
        if (is_signed(step.type)) return extend_sign(to, a, width, width_of(step.result));
        return extend_zero(to, a, width, width_of(step.result));
      case Step::Kind::narrow:
        if (has_avx512_) return truncate(to, a, width, width_of(step.result));
        return pack(to, a, width, spare);
      case Step::Kind::test: return compare_to_mask_register(step, a, b);
      case Step::Kind::blend: return blend(to | k2, a, b, width);
      default: break;
    }
    switch (step.code) {
      case LaneCode::bit_and: return vandps(to, a, b);
      case LaneCode::bit_or: return vorps(to, a, b);
      case LaneCode::bit_xor: return vxorps(to, a, b);
      case LaneCode::less:
      case LaneCode::less_equal:
      case LaneCode::equal:
      case LaneCode::not_equal: return compare(step, to, a, b);
      case LaneCode::choose: return width < 4 ? vpblendvb(to, c, b, a) : vblendvps(to, c, b, a);
      case LaneCode::fma: return fused_multiply_add(to, a, b, c, width);
      case LaneCode::shift_left:
      case LaneCode::shift_right: return shift(step, to, a);
      case LaneCode::convert: return convert(to, a, step.type, step.result);
      default: break;
    }
    if (step.type == DType::float32) return on_floats(step.code, to, a, b);
    if (step.type == DType::float64) return on_doubles(step.code, to, a, b);
    if (step.code == LaneCode::lesser) return lesser(step.type, to, a, b);
    if (step.code == LaneCode::larger) return larger(step.type, to, a, b);
    on_integers(step.code, width, to, a, b);
  }

 private:
  /// The rounding controls, which do not raise the inexact flag.
  static constexpr std::uint8_t to_nearest = 8;
  static constexpr std::uint8_t downward = 9;

  /// Two small numbers as one case of a switch.
  template <class A, class B>
  static constexpr int both(A first, B second) {
    return static_cast<int>(first) * 256 + static_cast<int>(second);
  }

  void on_floats(LaneCode code, const Xmm& to, const Xmm& a, const Xmm& b) {
    const std::uint8_t rounding = code == LaneCode::floor ? downward : to_nearest;
    switch (code) {
      case LaneCode::add: return vaddps(to, a, b);
      case LaneCode::subtract: return vsubps(to, a, b);
      case LaneCode::multiply: return vmulps(to, a, b);
      case LaneCode::divide: return vdivps(to, a, b);
      case LaneCode::lesser: return vminps(to, a, b);
      case LaneCode::larger: return vmaxps(to, a, b);
      case LaneCode::sqrt: return vsqrtps(to, a);
      default: return has_avx512_ ? vrndscaleps(to, a, rounding) : vroundps(to, a, rounding);
    }
  }

  void on_doubles(LaneCode code, const Xmm& to, const Xmm& a, const Xmm& b) {
    const std::uint8_t rounding = code == LaneCode::floor ? downward : to_nearest;
    switch (code) {
      case LaneCode::add: return vaddpd(to, a, b);
      case LaneCode::subtract: return vsubpd(to, a, b);
      case LaneCode::multiply: return vmulpd(to, a, b);
      case LaneCode::divide: return vdivpd(to, a, b);
      case LaneCode::lesser: return vminpd(to, a, b);
      case LaneCode::larger: return vmaxpd(to, a, b);
      case LaneCode::sqrt: return vsqrtpd(to, a);
      default: return has_avx512_ ? vrndscalepd(to, a, rounding) : vroundpd(to, a, rounding);
    }
  }

  void on_integers(LaneCode code, int width, const Xmm& to, const Xmm& a, const Xmm& b) {
    switch (both(code, width)) {
      case both(LaneCode::add, 1): return vpaddb(to, a, b);
      case both(LaneCode::add, 2): return vpaddw(to, a, b);
      case both(LaneCode::add, 4): return vpaddd(to, a, b);
      case both(LaneCode::add, 8): return vpaddq(to, a, b);
      case both(LaneCode::subtract, 1): return vpsubb(to, a, b);
      case both(LaneCode::subtract, 2): return vpsubw(to, a, b);
      case both(LaneCode::subtract, 4): return vpsubd(to, a, b);
      case both(LaneCode::subtract, 8): return vpsubq(to, a, b);
      case both(LaneCode::multiply, 2): return vpmullw(to, a, b);
      case both(LaneCode::multiply, 4): return vpmulld(to, a, b);
      default: return vpmullq(to, a, b);
    }
  }

  void lesser(DType type, const Xmm& to, const Xmm& a, const Xmm& b) {
    switch (type) {
      case DType::int8: return vpminsb(to, a, b);
      case DType::int16: return vpminsw(to, a, b);
      case DType::int32: return vpminsd(to, a, b);
      case DType::int64: return vpminsq(to, a, b);
      case DType::uint8: return vpminub(to, a, b);
      case DType::uint16: return vpminuw(to, a, b);
      case DType::uint32: return vpminud(to, a, b);
      default: return vpminuq(to, a, b);
    }
  }

  void larger(DType type, const Xmm& to, const Xmm& a, const Xmm& b) {
    switch (type) {
      case DType::int8: return vpmaxsb(to, a, b);
      case DType::int16: return vpmaxsw(to, a, b);
      case DType::int32: return vpmaxsd(to, a, b);
      case DType::int64: return vpmaxsq(to, a, b);
      case DType::uint8: return vpmaxub(to, a, b);
      case DType::uint16: return vpmaxuw(to, a, b);
      case DType::uint32: return vpmaxud(to, a, b);
      default: return vpmaxuq(to, a, b);
    }
  }

  void shift(const Step& step, const Xmm& to, const Xmm& a) {
    const auto bits = static_cast<std::uint8_t>(step.immediate);
    const bool has_sign = is_signed(step.type);
    switch (both(step.code, width_of(step.type))) {
      case both(LaneCode::shift_left, 2): return vpsllw(to, a, bits);
      case both(LaneCode::shift_left, 4): return vpslld(to, a, bits);
      case both(LaneCode::shift_left, 8): return vpsllq(to, a, bits);
      case both(LaneCode::shift_right, 2): return has_sign ? vpsraw(to, a, bits) : vpsrlw(to, a, bits);
      case both(LaneCode::shift_right, 4): return has_sign ? vpsrad(to, a, bits) : vpsrld(to, a, bits);
      default: return has_sign ? vpsraq(to, a, bits) : vpsrlq(to, a, bits);
    }
  }

  /// The instruction overwrites an operand, and has a form for a factor and one for the addend.
  void fused_multiply_add(const Xmm& to, const Xmm& a, const Xmm& b, const Xmm& c, int width) {
    if (to.getIdx() == a.getIdx() || to.getIdx() == b.getIdx()) {
      const Xmm& other = to.getIdx() == a.getIdx() ? b : a;
      return width == 4 ? vfmadd213ps(to, other, c) : vfmadd213pd(to, other, c);
    }
    if (to.getIdx() != c.getIdx()) vmovaps(to, c);
    return width == 4 ? vfmadd231ps(to, a, b) : vfmadd231pd(to, a, b);
  }

  /// The predicate of a comparison. Floats and integers number these four alike.
  static std::uint8_t predicate(LaneCode code) {
    switch (code) {
      case LaneCode::equal: return 0;
      case LaneCode::less: return 1;
      case LaneCode::less_equal: return 2;
      default: return 4;
    }
  }

  void compare_to_mask_register(const Step& step, const Xmm& a, const Xmm& b) {
    const std::uint8_t relation = predicate(step.code);
    switch (step.type) {
      case DType::int8: return vpcmpb(k2, a, b, relation);
      case DType::int16: return vpcmpw(k2, a, b, relation);
      case DType::int32: return vpcmpd(k2, a, b, relation);
      case DType::int64: return vpcmpq(k2, a, b, relation);
      case DType::uint8: return vpcmpub(k2, a, b, relation);
      case DType::uint16: return vpcmpuw(k2, a, b, relation);
      case DType::uint32: return vpcmpud(k2, a, b, relation);
      case DType::uint64: return vpcmpuq(k2, a, b, relation);
      case DType::float32: return vcmpps(k2, a, b, relation);
      default: return vcmppd(k2, a, b, relation);
    }
  }

  void compare(const Step& step, const Xmm& to, const Xmm& a, const Xmm& b) {
    if (has_avx512_) {
      compare_to_mask_register(step, a, b);
      return vpmovm2b(to, k2);
    }
    if (step.type == DType::float32) return vcmpps(to, a, b, predicate(step.code));
    if (step.type == DType::float64) return vcmppd(to, a, b, predicate(step.code));
    const bool is_less = step.code == LaneCode::less;
    switch (width_of(step.type)) {
      case 1: return is_less ? vpcmpgtb(to, b, a) : vpcmpeqb(to, a, b);
      case 2: return is_less ? vpcmpgtw(to, b, a) : vpcmpeqw(to, a, b);
      case 4: return is_less ? vpcmpgtd(to, b, a) : vpcmpeqd(to, a, b);
      default: return is_less ? vpcmpgtq(to, b, a) : vpcmpeqq(to, a, b);
    }
  }

  void blend(const Xmm& to, const Xmm& if_true, const Xmm& if_false, int width) {
    switch (width) {
      case 1: return vpblendmb(to, if_false, if_true);
      case 2: return vpblendmw(to, if_false, if_true);
      case 4: return vpblendmd(to, if_false, if_true);
      default: return vpblendmq(to, if_false, if_true);
    }
  }

  void extend_sign(const Xmm& to, const Xmm& a, int width, int new_width) {
    switch (both(width, new_width)) {
      case both(1, 2): return vpmovsxbw(to, a);
      case both(1, 4): return vpmovsxbd(to, a);
      case both(1, 8): return vpmovsxbq(to, a);
      case both(2, 4): return vpmovsxwd(to, a);
      case both(2, 8): return vpmovsxwq(to, a);
      default: return vpmovsxdq(to, a);
    }
  }

  void extend_zero(const Xmm& to, const Xmm& a, int width, int new_width) {
    switch (both(width, new_width)) {
      case both(1, 2): return vpmovzxbw(to, a);
      case both(1, 4): return vpmovzxbd(to, a);
      case both(1, 8): return vpmovzxbq(to, a);
      case both(2, 4): return vpmovzxwd(to, a);
      case both(2, 8): return vpmovzxwq(to, a);
      default: return vpmovzxdq(to, a);
    }
  }

  void truncate(const Xmm& to, const Xmm& a, int width, int new_width) {
    switch (both(width, new_width)) {
      case both(2, 1): return vpmovwb(to, a);
      case both(4, 1): return vpmovdb(to, a);
      case both(4, 2): return vpmovdw(to, a);
      case both(8, 1): return vpmovqb(to, a);
      case both(8, 2): return vpmovqw(to, a);
      default: return vpmovqd(to, a);
    }
  }

  /// Halves the width of the lanes with AVX2, which packs only within 16 bytes.
  void pack(const Xmm& to, const Xmm& a, int width, const Xmm& spare) {
    constexpr std::uint8_t even_lanes = 0x88;
    const Xmm low(a.getIdx());
    const Xmm high(a.isYMM() ? spare.getIdx() : a.getIdx());
    if (a.isYMM()) vextracti128(high, Xbyak::Ymm(a.getIdx()), 1);
    switch (width) {
      case 2: return vpacksswb(to, low, high);
      case 4: return vpackssdw(to, low, high);
      default: return vshufps(to, low, high, even_lanes);
    }
  }

  void convert(const Xmm& to, const Xmm& a, DType type, DType result) {
    using enum DType;
    switch (both(type, result)) {
      case both(float32, float64): return vcvtps2pd(to, a);
      case both(float32, int32): return vcvttps2dq(to, a);
      case both(float32, uint32): return vcvttps2udq(to, a);
      case both(float32, int64): return vcvttps2qq(to, a);
      case both(float32, uint64): return vcvttps2uqq(to, a);
      case both(float64, float32): return vcvtpd2ps(to, a);
      case both(float64, int32): return vcvttpd2dq(to, a);
      case both(float64, uint32): return vcvttpd2udq(to, a);
      case both(float64, int64): return vcvttpd2qq(to, a);
      case both(float64, uint64): return vcvttpd2uqq(to, a);
      case both(int32, float32): return vcvtdq2ps(to, a);
      case both(int32, float64): return vcvtdq2pd(to, a);
      case both(uint32, float32): return vcvtudq2ps(to, a);
      case both(uint32, float64): return vcvtudq2pd(to, a);
      case both(int64, float32): return vcvtqq2ps(to, a);
      case both(int64, float64): return vcvtqq2pd(to, a);
      case both(uint64, float32): return vcvtuqq2ps(to, a);
      default: return vcvtuqq2pd(to, a);
    }
  }

  // clang-format on

  bool has_avx512_;
};

}  // namespace weft::detail::jit::inline WEFT_ISA

#endif
