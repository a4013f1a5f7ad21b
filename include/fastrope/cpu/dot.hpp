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

/// Interleaved keys cost up to a tenth less if no lane has to leave its four. A whole register of
/// their pairs is then out of order, and the queries and the angles follow suit.
static constexpr bool unzips_in_fours(ChannelType keys, Pairing pairing) {
  return lanes<float> >= 8 && pairing == Pairing::interleaved && keys != ChannelType::bf16;
}

/// The u and the v of N pairs, from `pair` on.
template <int N, class T, Pairing Pairs, bool InFours>
static FASTROPE_VECTOR Twin<F32> load_pairs(const DotShape& shape, const std::byte* head,
                                            Index pair) {
  const Index u = shape.first_channel + (Pairs == Pairing::half ? pair : 2 * pair);
  if constexpr (Pairs == Pairing::half) {
    return {load_channels<N, T>(head, u), load_channels<N, T>(head, u + shape.pairs)};
  } else if constexpr (N == lanes<float> && InFours) {
    return unzip_within_fours(load_channels<2 * N, T>(head, u));
  } else if constexpr (N == lanes<float> && splits_even_odd<T>) {
    return load_even_odd(reinterpret_cast<const T*>(head) + u);
  } else if constexpr (N == lanes<float>) {
    return unzip(load_channels<2 * N, T>(head, u));
  } else if constexpr (N == 1) {
    return {load_channels<1, T>(head, u), load_channels<1, T>(head, u + 1)};
  } else {
    return unzip(twin(load_channels<2 * N, T>(head, u), splat(0.0F)));
  }
}

/// Gives the angles of a tile with one head set the order of keys that unzip in fours.
template <class Real>
static FASTROPE_KERNEL void reorder_in_fours(const AngleTile& tile) {
  constexpr int n = lanes<Real>;
  const Index pairs = tile.pairs.size() & -n;
  for (Index row = 0, rows = tile.rows.size(); row < rows; ++row) {
    auto* const cos = reinterpret_cast<Real*>(tile.cos + row * tile.row_step);
    auto* const sin = reinterpret_cast<Real*>(tile.sin + row * tile.row_step);
    for (Index pair = 0; pair < pairs; pair += n) {
      const auto x = unzip_within_fours(zip(load_lanes<n>(cos + pair), load_lanes<n>(sin + pair)));
      store_lanes<n>(cos + pair, x.low);
      store_lanes<n>(sin + pair, x.high);
    }
  }
}

template <class Real>
static void compute_angles_in_fours(const Angles& angles, const Positions& positions,
                                    AngleTile& tile) {
  compute_angles<Real>(angles, positions, tile);
  reorder_in_fours<Real>(tile);
}

/// A template, so that only its callers pay.
template <class Real>
static AngleKernel dot_angle_kernel(const DotShape& shape, ChannelType keys, Pairing pairing) {
  return unzips_in_fours(keys, pairing) && !shape.straddles_blocks ? compute_angles_in_fours<Real>
                                                                   : compute_angles<Real>;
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
template <int Count, int Width = lanes<float>, class Register>
static FASTROPE_VECTOR Register add_up(const Register* sums) {
  if constexpr (Width == 1) {
    return *sums;
  } else {
    const Register first = add_up<(Count < Width / 2 ? Count : Width / 2), Width / 2>(sums);
    Twin<Register> both{first, first};
    if constexpr (Count > Width / 2)
      both.high = add_up<Count - Width / 2, Width / 2>(sums + Width / 2);
    if constexpr (Width <= 4) {
      both = unzip_within_fours(both);
    } else {
      both = unzip_fours(both);
    }
    return both.low + both.high;
  }
}

/// Calls `on_pairs(width, pair)` on blocks of a head's pairs from `first_pair` on, then
/// `on_channels(width, channel)` on blocks of its other channels. With `IsWhole`, the caller knows
/// that all blocks fill their registers.
template <bool IsWhole = false, class OnPairs, class OnChannels>
static FASTROPE_VECTOR void for_each_part_of_head(const DotShape& shape, bool one_by_one,
                                                  const OnPairs& on_pairs,
                                                  const OnChannels& on_channels,
                                                  Index first_pair = 0) {
  constexpr Index mask = IsWhole ? -lanes<float> : -1;
  for_each_block<lanes<float>, 4>((shape.pairs - first_pair) & mask, on_pairs, one_by_one,
                                  first_pair);
  if (2 * shape.pairs == shape.channels) return;
  for (Index first = 0, end = shape.first_channel;;
       first = end + 2 * shape.pairs, end = shape.channels) {
    for_each_block<lanes<float>, 8>((end - first) & mask, on_channels, one_by_one, first);
    if (end == shape.channels) return;
  }
}

/// Writes one of `group` queries, scaled and as floats, where `dot_keys` will read it.
template <class Query, Pairing Pairs, bool InFours>
static FASTROPE_KERNEL void pack_query(const DotShape& shape, const std::byte* query, Index member,
                                       float* packed) {
  const F32 scale = splat(shape.scale);
  const Index group = shape.group;
  for_each_part_of_head(
      shape, shape.straddles_blocks,
      [&](auto width, Index pair) FASTROPE_LAMBDA {
        constexpr int n = decltype(width)::value;
        const Twin<F32> x = load_pairs<n, Query, Pairs, InFours>(shape, query, pair);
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

/// One head of a few key tokens.
template <int Tokens>
struct KeyBlock {
  const std::byte* heads[std::size_t{Tokens}];
  const float* angles[std::size_t{Tokens}];
  Index lookahead;
};

/// N pairs of each key, as `[u, v][Tokens]`.
template <int N, class Key, Pairing Pairs, int Tokens>
static FASTROPE_VECTOR void turn_keys(const DotShape& shape, const KeyBlock<Tokens>& block,
                                      Index pair, F32* keys) {
  unrolled<Tokens>([&](auto t) FASTROPE_LAMBDA {
    const F32 c = load_lanes<N>(block.angles[t] + pair);
    const F32 s = load_lanes<N>(block.angles[t] + pair + tile_angle_bytes / size_of<float>);
    const Twin<F32> key = load_pairs<N, Key, Pairs, unzips_in_fours(channel_type<Key>, Pairs)>(
        shape, block.heads[t], pair);
    prefetch_channels<2 * N, Key>(block.heads[t], shape.first_channel + 2 * pair, block.lookahead);
    const Twin<F32> turned = turn(key.low, key.high, c, s, s, c);
    keys[t] = turned.low;
    keys[Tokens + t] = turned.high;
  });
}

/// The I-th of `add_products`. A function of its own, so that an unoptimised build has one set of
/// its temporaries on the stack.
template <int N, int Keys, int Tokens, bool AreNew, int I>
static FASTROPE_VECTOR void add_product(F32* sums, const F32* keys, F32& query,
                                        const float*& packed) {
  if constexpr (I % Tokens == 0) {
    query = load_lanes<N>(packed);
    packed += N;
  }
  F32& sum = sums[I / Keys * Tokens + I % Tokens];
  if constexpr (AreNew && Tokens > I % Keys) {
    sum = query * keys[I % Keys];
  } else {
    sum = mul_add(query, keys[I % Keys], sum);
  }
}

/// Multiplies `Keys` registers of N channels, as `[Keys / Tokens][Tokens]`, by those of each query
/// in turn. The products go into `sums`, which are `[queries][Tokens]` and start here if `AreNew`.
template <int N, int Keys, int Tokens, bool AreNew = false, int... I>
static FASTROPE_VECTOR void add_products(F32* sums, const F32* keys, const float*& packed,
                                         std::integer_sequence<int, I...> /*products*/) {
  F32 query = splat(0.0F);
  (add_product<N, Keys, Tokens, AreNew, I>(sums, keys, query, packed), ...);
}

/// Adds up `sums`, which are `[Queries][Tokens]`, into the scores of `rows` from `token` on.
template <int Tokens, int Queries>
static FASTROPE_VECTOR void store_scores(const F32* sums, const QueryGroup& group,
                                         const DotRows& rows, Index token) {
  float scores[lanes<float>];
  store_lanes<lanes<float>>(scores, add_up<Queries * Tokens>(sums));
  const Index column = (rows.column + token) * size_of<float>;
  const Index tokens = rows.tokens - token;
  if (tokens >= Tokens) {
    unrolled<Queries>([&](auto q) FASTROPE_LAMBDA {
      std::byte* const out = group.out[q] + column;
      std::memcpy(out, scores + q * Tokens, Tokens * sizeof(float));
      prefetch_block<64>(out, 128);  // Saves up to a tenth where the rows are not in cache.
    });
  } else {
    for (Index i = 0; i < Queries * Tokens; ++i) {
      if (i % Tokens < tokens)
        std::memcpy(group.out[i / Tokens] + column + i % Tokens * size_of<float>, scores + i,
                    sizeof(float));
    }
  }
}

/// A few key tokens at a time, through all their heads, so that memory is read nearly in order.
///
/// The multipliers would idle while a block's sums are added up, and then while the next keys load.
/// So with `IsWhole`, where the head has pairs and all its parts fill whole registers, the next
/// block's first pairs start to turn before that. It saves an eighth of the time on Zen 5. The walk
/// ends within a block past the last, whose tokens, like any that are missing, repeat the last.
template <int Tokens, int Queries, class Key, Pairing Pairs, bool IsWhole>
static FASTROPE_KERNEL FASTROPE_NOINLINE void dot_blocks(const DotShape& given,
                                                         const DotRows& rows) {
  using OfChannels = std::make_integer_sequence<int, Queries * Tokens>;
  using OfPairs = std::make_integer_sequence<int, 2 * Queries * Tokens>;
  constexpr int early_pairs = IsWhole ? lanes<float> : 0;
  const DotShape shape = given;  // A copy that the stores below cannot alias.
  F32 sums[std::size_t{Queries * Tokens}];
  const auto clear = [&](auto i) FASTROPE_LAMBDA { sums[i] = splat(0.0F); };
  unrolled<Queries * Tokens>(clear);
  const QueryGroup* summed_group = nullptr;
  Index summed_token = 0;
  for (Index token = 0;; token += Tokens) {
    KeyBlock<Tokens> block;
    const std::byte* first_heads[std::size_t{Tokens}];
    unrolled<Tokens>([&](auto t) FASTROPE_LAMBDA {
      const Index own = smaller(token + t, rows.tokens - 1);
      first_heads[t] = rows.keys[own];
      block.angles[t] = reinterpret_cast<const float*>(rows.angles + own * rows.angle_step);
      if (t == 0)
        block.lookahead = bytes_between(rows.keys[own], rows.keys[own + shape.tokens_ahead]);
    });
    const float* packed = rows.packed;
    for (const QueryGroup& group : rows.groups) {
      F32 keys[std::size_t{2 * Tokens}];
      unrolled<Tokens>([&](auto t)
                           FASTROPE_LAMBDA { block.heads[t] = first_heads[t] + group.key_offset; });
      if constexpr (IsWhole) turn_keys<early_pairs, Key, Pairs>(shape, block, 0, keys);
      if (summed_group != nullptr)
        store_scores<Tokens, Queries>(sums, *summed_group, rows, summed_token);
      if (token >= rows.tokens) return;
      summed_group = &group;
      summed_token = token;

      if constexpr (IsWhole) {
        add_products<early_pairs, 2 * Tokens, Tokens, true>(sums, keys, packed, OfPairs{});
      } else {
        unrolled<Queries * Tokens>(clear);
      }
      for_each_part_of_head<IsWhole>(
          shape, !IsWhole && std::is_same_v<Key, q8_0> && shape.straddles_blocks,
          [&](auto width, Index pair) FASTROPE_LAMBDA {
            constexpr int n = decltype(width)::value;
            turn_keys<n, Key, Pairs>(shape, block, pair, keys);
            add_products<n, 2 * Tokens, Tokens>(sums, keys, packed, OfPairs{});
          },
          [&](auto width, Index channel) FASTROPE_LAMBDA {
            constexpr int n = decltype(width)::value;
            unrolled<Tokens>([&](auto t) FASTROPE_LAMBDA {
              keys[t] = load_channels<n, Key>(block.heads[t], channel);
              prefetch_channels<n, Key>(block.heads[t], channel, block.lookahead);
            });
            add_products<n, Tokens, Tokens>(sums, keys, packed, OfChannels{});
          },
          early_pairs);
    }
  }
}

template <int Tokens, int Queries, class Key, Pairing Pairs>
static void dot_keys(const DotShape& shape, const DotRows& rows) {
  if constexpr (lanes<float> >= 8) {
    const Index left_over = (shape.first_channel | shape.pairs | shape.channels) % lanes<float>;
    if (shape.pairs > 0 && left_over == 0 && !shape.straddles_blocks)
      return dot_blocks<Tokens, Queries, Key, Pairs, true>(shape, rows);
  }
  dot_blocks<Tokens, Queries, Key, Pairs, false>(shape, rows);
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
  return {pack_query<Query, Pairs, unzips_in_fours(channel_type<Key>, Pairs)>,
          turn_packed_back<>,
          {dot_kernel<1, Key, Pairs>(), dot_kernel<2, Key, Pairs>(), dot_kernel<4, Key, Pairs>()}};
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
