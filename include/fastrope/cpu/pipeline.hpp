// Everything that is compiled once per instruction set, and the choice of an operand's kernels.
#ifdef FASTROPE_TARGET

// In order of dependence.
// clang-format off
#include "fastrope/simd/fp8.hpp"
#include "fastrope/simd/block.hpp"
#include "fastrope/cpu/phase.hpp"
#include "fastrope/cpu/angles.hpp"
#include "fastrope/cpu/tables.hpp"
#include "fastrope/cpu/gain.hpp"
#include "fastrope/cpu/form.hpp"
#include "fastrope/cpu/convert.hpp"
#include "fastrope/cpu/norm.hpp"
#include "fastrope/cpu/q8_0.hpp"
#include "fastrope/cpu/rotate_half.hpp"
#include "fastrope/cpu/interleaved.hpp"
#include "fastrope/cpu/rotation.hpp"
#include "fastrope/cpu/dot.hpp"
// clang-format on

namespace fastrope::detail::FASTROPE_TARGET {

template <class From, class To>
static constexpr Kernel copy_or_convert() {
  if constexpr (std::is_same_v<From, To>) {
    return copy_bytes;
  } else if constexpr (std::is_same_v<From, q8_0>) {
    return dequantise<To>;
  } else if constexpr (std::is_same_v<To, q8_0>) {
    return quantise<From>;
  } else {
    return convert_channels<Form<From, To, false>>;
  }
}

/// Only the commonest calls get kernels for special shapes, and only where registers are wide.
template <class Form, Pairing Pairs, bool IsCommon>
static constexpr Rotations choose_rotations() {
  constexpr int width = lanes<typename Form::Real>;
  Rotations kernels{};
  kernels.any = rotate_pairs<Form, Pairs>;
  if constexpr (IsCommon && width == 8) kernels.lone_heads = rotate_lone_heads<Form, Pairs>;
  if constexpr (IsCommon && sizeof(F32) == 64)
    kernels.whole[1] = rotate_in_registers<Form, Pairs, 32>;
  if constexpr (IsCommon && width == 16) {
    kernels.whole[0] = rotate_in_registers<Form, Pairs, 16>;
    kernels.whole[2] = rotate_in_registers<Form, Pairs, 64>;
    kernels.uneven[0] = rotate_in_registers<Form, Pairs, 32, 8>;
    kernels.uneven[1] = rotate_in_registers<Form, Pairs, 32, 16>;
    kernels.uneven[2] = rotate_in_registers<Form, Pairs, 32, 32>;
  }
  // On narrower registers, conversions or shuffles make it slower than a tile.
  if constexpr (IsCommon &&
                width >= (sizeof(typename Form::From) > 2 && Pairs == Pairing::half ? 8 : 16))
    kernels.by_plan = rotate_by_plan<Form, Pairs>;
  return kernels;
}

template <class Form, Pairing Pairs, bool IsCommon>
static constexpr Rotations rotations = choose_rotations<Form, Pairs, IsCommon>();

/// As a rule the rotation itself keeps its type, or converts on one side only. Whatever else an
/// operand needs is a load into the buffer or a store from it, so the code for many types is a sum,
/// not a product. Without `MayFuse`, every conversion is such a load or store: less code still.
template <class From, class To, Gain When, bool MayFuse>
static constexpr Kernels assemble() {
  using Real = Arithmetic<From, To>;
  constexpr bool is_plain = std::is_same_v<From, To> && When == Gain::none;
  constexpr bool fuses = (MayFuse && converts_cheaply) || is_plain;
  using Input = std::conditional_t<fuses && is_floating<From>, From, Real>;
  constexpr bool has_one_side = std::is_same_v<Input, To> || std::is_same_v<Input, Real>;
  // The buffer adds half to the time of a bare conversion, so some get kernels where size allows.
  constexpr bool has_room = When == Gain::none && !is_native_only;
  constexpr bool writes_directly =
      fuses && When != Gain::after &&
      (is_floating<To> ? has_one_side || has_room
                       : has_room && std::is_same_v<From, float> && std::is_same_v<To, fp8>);
  using Output = std::conditional_t<writes_directly, To, Real>;
  using Rotation = Form<Input, Output, When == Gain::before>;

  Kernels kernels{};
  kernels.real_bytes = size_of<Real>;
  kernels.keeps_bits = is_plain;
  kernels.is_staged =
      When != Gain::none || !std::is_same_v<Input, From> || !std::is_same_v<Output, To>;
  if constexpr (!std::is_same_v<Input, From>) kernels.load = copy_or_convert<From, Real>();
  if constexpr (When != Gain::none)
    kernels.find_factors = find_factors<std::conditional_t<When == Gain::after, Real, Input>, Real>;
  if constexpr (is_plain) kernels.pass_through = copy_bytes;
  if constexpr (!is_plain) kernels.pass_through = convert_channels<Rotation>;
  constexpr bool is_common = is_plain && is_floating<From>;
  kernels.half = &rotations<Rotation, Pairing::half, is_common>;
  kernels.interleaved = &rotations<Rotation, Pairing::interleaved, is_common>;
  if constexpr (When == Gain::after) {
    using Scaled = std::conditional_t<std::is_same_v<To, q8_0>, Real, To>;
    kernels.scale_after = convert_channels<Form<Real, Scaled, true>>;
  }
  if constexpr (When == Gain::after ? std::is_same_v<To, q8_0> : !std::is_same_v<Output, To>)
    kernels.store = copy_or_convert<Real, To>();
  return kernels;
}

template <class TableElement, class Real>
static constexpr AngleKernel angle_kernel() {
  if constexpr (std::is_void_v<TableElement>) {
    return compute_angles<Real>;
  } else {
    return read_table<TableElement, Real>;
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
