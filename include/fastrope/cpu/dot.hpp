// The last stage of `scores`: keys turn in registers, and go into products with their queries.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// N channels of a head. In q8_0 each register of them lies within one block.
template <int N, class T>
static FASTROPE_VECTOR auto load_channels(const std::byte* head, Index channel) {
  if constexpr (!std::is_same_v<T, q8_0>) {
    return load<N, float>(reinterpret_cast<const T*>(head) + channel);
  } else if constexpr (N > lanes<float>) {
    return twin(load_channels<N / 2, T>(head, channel),
                load_channels<N / 2, T>(head, channel + N / 2));
  } else {
    const q8_0* const block = reinterpret_cast<const q8_0*>(head) + (channel >> 5);
    return to_f32(load_lanes<N>(block->values + (channel & 31))) * block_scale(block);
  }
}

/// The u and the v of N pairs, from `pair` on.
template <int N, class T, Pairing Pairs>
static FASTROPE_VECTOR Twin<F32> load_pairs(const std::byte* head, Index first_channel, Index pair,
                                            Index pairs) {
  const Index u = first_channel + (Pairs == Pairing::half ? pair : 2 * pair);
  if constexpr (Pairs == Pairing::half) {
    return {load_channels<N, T>(head, u), load_channels<N, T>(head, u + pairs)};
  } else if constexpr (splits_even_odd<T> && N == lanes<float>) {
    return load_even_odd(reinterpret_cast<const T*>(head) + u);
  } else if constexpr (N == lanes<float>) {
    return unzip(load_channels<2 * N, T>(head, u));
  } else if constexpr (N == 1) {
    return {load_channels<1, T>(head, u), load_channels<1, T>(head, u + 1)};
  } else {
    return unzip(twin(load_channels<2 * N, T>(head, u), splat(0.0F)));
  }
}

template <int Count, int First = 0, class Visit>
static FASTROPE_VECTOR void unrolled(const Visit& visit) {
  if constexpr (First < Count) {
    visit(std::integral_constant<int, First>{});
    unrolled<Count, First + 1>(visit);
  }
}

/// Lane n gets the sum of the lanes of `sums[n]`. Each round halves the lanes of every sum, and so
/// packs two registers into one.
template <int Count, int Width = lanes<float>>
static FASTROPE_VECTOR F32 add_up(const F32* sums) {
  if constexpr (Width == 1) {
    return *sums;
  } else {
    const F32 first = add_up<(Count < Width / 2 ? Count : Width / 2), Width / 2>(sums);
    Twin<F32> both{first, first};
    if constexpr (Count > Width / 2)
      both.high = add_up<Count - Width / 2, Width / 2>(sums + Width / 2);
    both = unzip(both);
    return both.low + both.high;
  }
}

/// Each of `Tokens` keys with each of `Queries` queries, as `[Queries][Tokens]` in the lanes.
template <int Tokens, int Queries, class Query, class Key, Pairing Pairs>
static FASTROPE_VECTOR F32 dot_block(const DotShape& shape, const std::byte* const* keys,
                                     const std::byte* const* angles,
                                     const std::byte* const* queries) {
  F32 sums[Queries * Tokens];
  unrolled<Queries * Tokens>([&](auto i) FASTROPE_LAMBDA { sums[i] = splat(0.0F); });
  const Index first = shape.rotary.begin;
  const Index pairs = shape.rotary.size() >> 1;
  const auto add_pairs = [&](auto width, Index pair) FASTROPE_LAMBDA {
    constexpr int n = decltype(width)::value;
    Twin<F32> turned[Tokens];
    unrolled<Tokens>([&](auto t) FASTROPE_LAMBDA {
      const auto* const cos = reinterpret_cast<const float*>(angles[t]) + pair;
      const F32 c = load_lanes<n>(cos);
      const F32 s = load_lanes<n>(cos + tile_angle_bytes / size_of<float>);
      const Twin<F32> key = load_pairs<n, Key, Pairs>(keys[t], first, pair, pairs);
      turned[t] = turn(key.low, key.high, c, s, s, c);
    });
    unrolled<Queries>([&](auto q) FASTROPE_LAMBDA {
      const Twin<F32> query = load_pairs<n, Query, Pairs>(queries[q], first, pair, pairs);
      unrolled<Tokens>([&](auto t) FASTROPE_LAMBDA {
        F32& sum = sums[q * Tokens + t];
        sum = mul_add(query.high, turned[t].high, mul_add(query.low, turned[t].low, sum));
      });
    });
  };
  Index offset = 0;
  const auto add_channels = [&](auto width, Index channel) FASTROPE_LAMBDA {
    constexpr int n = decltype(width)::value;
    F32 plain[Tokens];
    unrolled<Tokens>([&](auto t) FASTROPE_LAMBDA {
      plain[t] = load_channels<n, Key>(keys[t], offset + channel);
    });
    unrolled<Queries>([&](auto q) FASTROPE_LAMBDA {
      const F32 query = load_channels<n, Query>(queries[q], offset + channel);
      unrolled<Tokens>([&](auto t) FASTROPE_LAMBDA {
        sums[q * Tokens + t] = mul_add(query, plain[t], sums[q * Tokens + t]);
      });
    });
  };
  const bool straddles = std::is_same_v<Key, q8_0> && ((first | pairs) & (lanes<float> - 1)) != 0;
  for_each_block<lanes<float>, 4>(pairs, add_pairs, straddles);
  for (Index end = first; 2 * pairs < shape.channels;
       offset = shape.rotary.end, end = shape.channels) {
    for_each_block<lanes<float>, 8>(end - offset, add_channels, straddles);
    if (end == shape.channels) break;
  }
  return add_up<Queries * Tokens>(sums);
}

template <int Count>
static FASTROPE_INLINE void prefetch_each(const std::byte* const* rows, Index offset) {
  prefetch_block<64>(*rows, offset);
  if constexpr (Count > 1) prefetch_each<Count - 1>(rows + 1, offset);
}

/// A few key tokens, through all their heads, so that memory is read nearly in order.
template <int Tokens, int Queries, class Query, class Key, Pairing Pairs>
static FASTROPE_KERNEL void dot_keys(const DotShape& shape, const DotRows& rows) {
  for (Index token = 0; token < rows.tokens; token += Tokens) {
    const Index tokens = smaller(Tokens, rows.tokens - token);
    const std::byte* angles[Tokens];
    unrolled<Tokens>([&](auto t) FASTROPE_LAMBDA {
      angles[t] = rows.angles + (token + smaller(t, tokens - 1)) * rows.angle_step;
    });
    for (Index head = rows.heads.begin; head < rows.heads.end; ++head) {
      const std::byte* keys[Tokens];
      unrolled<Tokens>([&](auto t) FASTROPE_LAMBDA {
        keys[t] = rows.keys[token + smaller(t, tokens - 1)] + head * shape.key_head_step;
      });
      for (Index line = 0; line < shape.key_bytes; line += 64) {
        const std::byte* const* const ahead = rows.keys + token + shape.tokens_ahead;
        prefetch_each<Tokens>(ahead, head * shape.key_head_step + line);
      }
      for (Index outer = 0, inner = 0; outer < shape.outer.count;) {
        const auto place = [&](Index q, Index Steps::*side) FASTROPE_LAMBDA {
          return head * shape.head.*side + outer * shape.outer.step.*side +
                 smaller(inner + q, shape.inner.count - 1) * shape.inner.step.*side;
        };
        const std::byte* queries[Queries];
        unrolled<Queries>(
            [&](auto q) FASTROPE_LAMBDA { queries[q] = rows.queries + place(q, &Steps::source); });
        float scores[lanes<float>];
        store_lanes<lanes<float>>(
            scores, dot_block<Tokens, Queries, Query, Key, Pairs>(shape, keys, angles, queries) *
                        splat(shape.scale));
        unrolled<Queries>([&](auto q) FASTROPE_LAMBDA {
          std::byte* const out = rows.out + place(q, &Steps::destination) + token * size_of<float>;
          if (tokens == Tokens) {
            std::memcpy(out, scores + q * Tokens, Tokens * sizeof(float));
          } else {
            std::memcpy(out, scores + q * Tokens, static_cast<std::size_t>(tokens) * sizeof(float));
          }
        });
        if ((inner += Queries) >= shape.inner.count) inner = 0, ++outer;
      }
    }
  }
}

/// Takes as many tokens at once as give each score a lane, and at most four.
template <int Queries, class Query, class Key, Pairing Pairs>
static constexpr DotKernel dot_kernel() {
  constexpr int queries = Queries < lanes<float> ? Queries : lanes<float>;
  constexpr int tokens = lanes<float> / queries;
  return dot_keys<(tokens < 4 ? tokens : 4), queries, Query, Key, Pairs>;
}

template <class Query, class Key>
static constexpr DotKernels dot_kernels() {
  return {{{dot_kernel<1, Query, Key, Pairing::half>(), dot_kernel<2, Query, Key, Pairing::half>(),
            dot_kernel<4, Query, Key, Pairing::half>()},
           {dot_kernel<1, Query, Key, Pairing::interleaved>(),
            dot_kernel<2, Query, Key, Pairing::interleaved>(),
            dot_kernel<4, Query, Key, Pairing::interleaved>()}}};
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
