// The rotation's kernel: it holds the angles of some blocks of pairs in registers, and sweeps them
// over the heads that share them.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// For N pairs from `pair` on. `cos`, `sin` and `weights` are those of pair 0.
template <int N, class Form, Pairing Pairs, class Real = typename Form::Real>
static FASTROPE_VECTOR auto coefficients(const std::byte* cos, const std::byte* sin, Index pair,
                                         const Slice& slice, const float* weights, Index partner) {
  const Real* const c = reinterpret_cast<const Real*>(cos) + pair;
  const Real* const s = reinterpret_cast<const Real*>(sin) + pair;
  if constexpr (Pairs == Pairing::half) {
    return half_coefficients<N, Form>(c, s, slice, weights + (Form::has_gain ? pair : 0), partner);
  } else {
    return interleaved_coefficients<N, Form>(c, s, slice,
                                             weights + (Form::has_gain ? 2 * pair : 0));
  }
}

/// Rotates N pairs, and moves `x` and `y` on to the next.
template <int N, class Form, Pairing Pairs, class Coefficients, class Factor>
static FASTROPE_VECTOR void rotate_block(const typename Form::From*& x, typename Form::To*& y,
                                         Steps partner, Index lookahead, const Coefficients& by,
                                         Factor factor) {
  if constexpr (Pairs == Pairing::half) {
    rotate_half<N, Form>(x, y, partner, lookahead, by, factor);
  } else {
    rotate_interleaved<N, Form>(x, y, lookahead, by, factor);
  }
  x += Pairs == Pairing::half ? N : 2 * N;
  y += Pairs == Pairing::half ? N : 2 * N;
}

/// With one width N, it takes any multiple of N pairs, a block at a time. With several, it takes
/// any sum of them in one pass: each has its own `held`, and a branch that never changes its mind.
template <class Form, Pairing Pairs, int... N, class... Held>
static FASTROPE_VECTOR void sweep(const Pass& pass, const Slice& slice, const std::byte* source,
                                  std::byte* destination, Held... held) {
  using From = typename Form::From;
  using To = typename Form::To;
  constexpr Index all = (N + ...);
  constexpr Index channels_per_pair = Pairs == Pairing::half ? 1 : 2;
  const Index widths = sizeof...(N) == 1 ? all : pass.count;
  const Index lookahead = pass.reads_buffer ? 0 : slice.lookahead;
  const Steps partner = pass.partner;
  const Steps step = pass.head;

  for (Index token = 0; token < slice.tokens; ++token) {
    Index angles = token * slice.row_step + pass.pair * size_of<typename Form::Real>;
    const float* weights = Form::has_gain ? slice.weights + pass.channel : nullptr;
    for (Index first = 0; first < slice.heads; first += slice.group, angles += slice.set_step) {
      const Index n = token * slice.heads + first;
      const Index heads = smaller(slice.group, slice.heads - first);
      const auto* x =
          reinterpret_cast<const From*>(source + token * pass.token.source + first * step.source);
      auto* y = reinterpret_cast<To*>(destination + token * pass.token.destination +
                                      first * step.destination);
      for (Index pair = 0;; x += all * channels_per_pair, y += all * channels_per_pair) {
        ((held = (widths & N) == 0
                     ? held
                     : coefficients<N, Form, Pairs>(slice.cos + angles, slice.sin + angles,
                                                    pair + (widths & -2 * N), slice, weights,
                                                    partner.source / size_of<From>)),
         ...);
        const From* head_x = x;
        To* head_y = y;
        for (Index head = 0;;
             head_x = moved(head_x, step.source), head_y = moved(head_y, step.destination)) {
          const auto factor = factor_of<Form>(slice.factors, n + head);
          const From* u = head_x;
          To* out = head_y;
          (((widths & N) == 0
                ? void()
                : rotate_block<N, Form, Pairs>(u, out, partner, lookahead, held, factor)),
           ...);
          if (++head == heads) break;
        }
        if (sizeof...(N) > 1 || (pair += all) == pass.count) break;
      }
      if (Form::has_gain) weights += slice.weight_step;
    }
  }
}

template <class Form, Pairing Pairs, int... N>
static void rotate_pairs(const Pass& pass, const Slice& slice, const std::byte* source,
                         std::byte* destination) {
  sweep<Form, Pairs, N...>(pass, slice, source, destination,
                           decltype(coefficients<N, Form, Pairs>({}, {}, 0, slice, {}, 0)){}...);
}

/// The kernel for fewer than 2N pairs.
template <class Form, Pairing Pairs, int N, int... Wider>
static constexpr Kernel narrow_kernel() {
  if constexpr (N > 0) {
    return narrow_kernel<Form, Pairs, N / 2, Wider..., N>();
  } else {
    return rotate_pairs<Form, Pairs, Wider...>;
  }
}

/// One head, with no loop over heads or tokens, and all the arguments in registers.
template <class From, class To, Pairing Pairs>
static void rotate_one(const void* source, void* destination, const void* cos, const void* sin,
                       Index pairs) {
  using Plain = Form<From, To, false>;
  const auto* x = static_cast<const From*>(source);
  auto* y = static_cast<To*>(destination);
  const Steps partner{pairs * size_of<From>, pairs * size_of<To>};
  for_each_block<wide_block<typename Plain::Real>, 1>(
      pairs, [&](auto width, Index pair) FASTROPE_LAMBDA {
        constexpr int n = decltype(width)::value;
        const auto by = coefficients<n, Plain, Pairs>(static_cast<const std::byte*>(cos),
                                                      static_cast<const std::byte*>(sin), pair,
                                                      Slice{}, nullptr, 0);
        rotate_block<n, Plain, Pairs>(x, y, partner, 0, by, nullptr);
      });
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
