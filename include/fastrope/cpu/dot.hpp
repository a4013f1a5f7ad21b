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

/// Of the head `lookahead` bytes on. Forced inline, as `prefetch_block` is.
template <int N, class T>
static FASTROPE_INLINE void prefetch_channels(const std::byte* head, Index channel,
                                              Index lookahead) {
  constexpr int channels = Element<T>::channels;
  if constexpr (N >= lanes<float>)
    prefetch_block<(N > channels ? N / channels : 1)>(
        reinterpret_cast<const T*>(head) + (channels == 1 ? channel : channel >> 5), lookahead);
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

/// Calls `on_pairs(width, pair)` on blocks of a head's pairs, then `on_channels(width, channel)` on
/// blocks of its other channels.
template <class OnPairs, class OnChannels>
static FASTROPE_VECTOR void for_each_part_of_head(const DotShape& shape, bool one_by_one,
                                                  const OnPairs& on_pairs,
                                                  const OnChannels& on_channels) {
  for_each_block<lanes<float>, 4>(shape.pairs, on_pairs, one_by_one);
  if (2 * shape.pairs == shape.channels) return;
  for (Index first = 0, end = shape.first_channel;;
       first = end + 2 * shape.pairs, end = shape.channels) {
    for_each_block<lanes<float>, 8>(end - first, on_channels, one_by_one, first);
    if (end == shape.channels) return;
  }
}

/// Writes one of `group` queries, scaled and as floats, where `dot_block` will read it.
template <class Query, Pairing Pairs>
static FASTROPE_KERNEL void pack_query(const DotShape& shape, const std::byte* query, Index member,
                                       float* packed) {
  const F32 scale = splat(shape.scale);
  const Index group = shape.group;
  for_each_part_of_head(
      shape, shape.straddles_blocks,
      [&](auto width, Index pair) FASTROPE_LAMBDA {
        constexpr int n = decltype(width)::value;
        const Twin<F32> x =
            load_pairs<n, Query, Pairs>(query, shape.first_channel, pair, shape.pairs);
        store_lanes<n>(packed + 2 * n * member, x.low * scale);
        store_lanes<n>(packed + 2 * n * member + n, x.high * scale);
        packed += 2 * n * group;
      },
      [&](auto width, Index channel) FASTROPE_LAMBDA {
        constexpr int n = decltype(width)::value;
        store_lanes<n>(packed + n * member, load_channels<n, Query>(query, channel) * scale);
        packed += n * group;
      });
}

/// Turns packed queries back by one row of angles. A template, so that only its callers pay.
template <class = void>
static FASTROPE_KERNEL void turn_packed_back(const DotShape& given, const float* cos,
                                             const float* sin, Index groups, const float* packed,
                                             float* turned) {
  const DotShape shape = given;
  const auto turn_pairs = [&](auto width, Index pair) FASTROPE_LAMBDA {
    constexpr int n = decltype(width)::value;
    const F32 c = load_lanes<n>(cos + pair);
    const F32 s = load_lanes<n>(sin + pair);
    for (Index member = 0; member < shape.group; ++member, packed += 2 * n, turned += 2 * n) {
      // With u and v exchanged, a pair turns the other way.
      const Twin<F32> x = turn(load_lanes<n>(packed + n), load_lanes<n>(packed), c, s, s, c);
      store_lanes<n>(turned, x.high);
      store_lanes<n>(turned + n, x.low);
    }
  };
  const auto copy_channels = [&](auto width, Index /*channel*/) FASTROPE_LAMBDA {
    constexpr int n = decltype(width)::value;
    for (Index member = 0; member < shape.group; ++member, packed += n, turned += n)
      store_lanes<n>(turned, load_lanes<n>(packed));
  };
  for (Index group = 0; group < groups; ++group)
    for_each_part_of_head(shape, shape.straddles_blocks, turn_pairs, copy_channels);
}

/// A function of its own, so that an unoptimised build has one set of its temporaries on the stack.
template <int N, bool IsNewQuery>
static FASTROPE_VECTOR void add_product(F32& sum, const F32& key, F32& query, const float* source) {
  if constexpr (IsNewQuery) query = load_lanes<N>(source);
  sum = mul_add(query, key, sum);
}

/// Adds N channels of each key times those of each query, which are `Step` floats apart.
template <int N, int Step, int Tokens, int... I>
static FASTROPE_VECTOR void add_products(F32* sums, const F32* keys, const float* queries,
                                         std::integer_sequence<int, I...> /*sums*/) {
  F32 query = splat(0.0F);
  (add_product<N, I % Tokens == 0>(sums[I], keys[I % Tokens], query, queries + I / Tokens * Step),
   ...);
}

/// Each of `Tokens` keys with each of `Queries` queries, as `[Queries][Tokens]` in the lanes. Moves
/// `packed` on to the next queries.
template <int Tokens, int Queries, class Key, Pairing Pairs>
static FASTROPE_VECTOR F32 dot_block(const DotShape& shape, const std::byte* const* keys,
                                     Index lookahead, const float* const* angles,
                                     const float*& packed) {
  using Sums = std::make_integer_sequence<int, Queries * Tokens>;
  F32 sums[std::size_t{Queries * Tokens}];
  unrolled<Queries * Tokens>([&](auto i) FASTROPE_LAMBDA { sums[i] = splat(0.0F); });
  for_each_part_of_head(
      shape, std::is_same_v<Key, q8_0> && shape.straddles_blocks,
      [&](auto width, Index pair) FASTROPE_LAMBDA {
        constexpr int n = decltype(width)::value;
        F32 u[std::size_t{Tokens}];
        F32 v[std::size_t{Tokens}];
        unrolled<Tokens>([&](auto t) FASTROPE_LAMBDA {
          const F32 c = load_lanes<n>(angles[t] + pair);
          const F32 s = load_lanes<n>(angles[t] + pair + tile_angle_bytes / size_of<float>);
          const Twin<F32> key =
              load_pairs<n, Key, Pairs>(keys[t], shape.first_channel, pair, shape.pairs);
          prefetch_channels<2 * n, Key>(keys[t], shape.first_channel + 2 * pair, lookahead);
          const Twin<F32> turned = turn(key.low, key.high, c, s, s, c);
          u[t] = turned.low;
          v[t] = turned.high;
        });
        add_products<n, 2 * n, Tokens>(sums, u, packed, Sums{});
        add_products<n, 2 * n, Tokens>(sums, v, packed + n, Sums{});
        packed += 2 * n * Queries;
      },
      [&](auto width, Index channel) FASTROPE_LAMBDA {
        constexpr int n = decltype(width)::value;
        F32 plain[std::size_t{Tokens}];
        unrolled<Tokens>([&](auto t) FASTROPE_LAMBDA {
          plain[t] = load_channels<n, Key>(keys[t], channel);
          prefetch_channels<n, Key>(keys[t], channel, lookahead);
        });
        add_products<n, n, Tokens>(sums, plain, packed, Sums{});
        packed += n * Queries;
      });
  return add_up<Queries * Tokens>(sums);
}

/// A few key tokens at a time, through all their heads, so that memory is read nearly in order.
template <int Tokens, int Queries, class Key, Pairing Pairs>
static FASTROPE_KERNEL void dot_keys(const DotShape& given, const DotRows& rows) {
  const DotShape shape = given;  // A copy that the stores below cannot alias.
  for (Index token = 0; token < rows.tokens; token += Tokens) {
    const Index tokens = smaller(Tokens, rows.tokens - token);
    const Index lookahead = bytes_between(rows.keys[token], rows.keys[token + shape.tokens_ahead]);
    const float* angles[std::size_t{Tokens}];
    const std::byte* first_heads[std::size_t{Tokens}];
    unrolled<Tokens>([&](auto t) FASTROPE_LAMBDA {
      const Index own = token + smaller(t, tokens - 1);
      angles[t] = reinterpret_cast<const float*>(rows.angles + own * rows.angle_step);
      first_heads[t] = rows.keys[own];
    });
    const float* packed = rows.packed;
    for (const QueryGroup& group : rows.groups) {
      const std::byte* keys[std::size_t{Tokens}];
      unrolled<Tokens>([&](auto t)
                           FASTROPE_LAMBDA { keys[t] = first_heads[t] + group.key_offset; });
      float scores[lanes<float>];
      store_lanes<lanes<float>>(
          scores, dot_block<Tokens, Queries, Key, Pairs>(shape, keys, lookahead, angles, packed));
      const Index column = (rows.column + token) * size_of<float>;
      if (tokens == Tokens) {
        unrolled<Queries>([&](auto q) FASTROPE_LAMBDA {
          std::memcpy(group.out[q] + column, scores + q * Tokens, Tokens * sizeof(float));
        });
      } else {
        for (Index i = 0; i < Queries * Tokens; ++i) {
          if (i % Tokens < tokens)
            std::memcpy(group.out[i / Tokens] + column + i % Tokens * size_of<float>, scores + i,
                        sizeof(float));
        }
      }
    }
  }
}

/// Takes as many tokens at once as give each score a lane, and at most four.
template <int Queries, class Key, Pairing Pairs>
static constexpr DotKernel dot_kernel() {
  constexpr int queries = Queries < lanes<float> ? Queries : lanes<float>;
  constexpr int tokens = lanes<float> / queries;
  return {dot_keys<(tokens < 4 ? tokens : 4), queries, Key, Pairs>, queries};
}

template <class Query, class Key, Pairing Pairs>
static constexpr DotKernels dot_kernels() {
  return {pack_query<Query, Pairs>,
          turn_packed_back<>,
          {dot_kernel<1, Key, Pairs>(), dot_kernel<2, Key, Pairs>(), dot_kernel<4, Key, Pairs>()}};
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
