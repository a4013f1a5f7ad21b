// The rotation's kernels.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

struct Nothing {
  FASTROPE_INLINE void operator()(const void* /*x*/, void* /*y*/, Index /*head*/) const {}
};

template <Pairing Pairs, class Form>
static FASTROPE_VECTOR void move_on(Group<Form>& group, Index pairs) {
  const Index channels = Pairs == Pairing::half ? pairs : 2 * pairs;
  group.source += channels;
  group.destination += channels;
  group.cos += pairs;
  group.sin += pairs;
  if constexpr (Form::has_gain) group.gain.weights += channels;
}

/// Rotates N pairs in each head of the group, and moves it on to the next.
template <int N, Pairing Pairs, class Form, class Meanwhile = Nothing>
static FASTROPE_VECTOR void rotate_block(Group<Form>& group, const Meanwhile& meanwhile = {}) {
  auto rotate = rotor<N>(group, Paired<Pairs>{});
  const auto* x = group.source;
  auto* y = group.destination;
  for (Index head = 0;; x = moved(x, group.step.source), y = moved(y, group.step.destination)) {
    rotate(x, y, head, meanwhile);
    if (++head == group.heads) break;
  }
  move_on<Pairs>(group, N);
}

template <Pairing Pairs, int Registers = 2, class Form>
static FASTROPE_VECTOR void rotate_blocks(Group<Form> group, Index pairs) {
  for_each_block<Registers * lanes<typename Form::Real>, 4>(
      pairs, [&](auto width, Index /*pair*/)
                 FASTROPE_LAMBDA { rotate_block<decltype(width)::value, Pairs>(group); });
}

/// A token's heads. It reads `pass` and `slice` anew each time, which costs less than the spills
/// that holding them in registers brings.
template <class Form>
static FASTROPE_VECTOR Group<Form> heads_at(Index token, const Pass& pass, const Slice& slice,
                                            const std::byte* source, std::byte* destination) {
  using Real = typename Form::Real;
  return {reinterpret_cast<const typename Form::From*>(source + token * pass.from.token),
          reinterpret_cast<typename Form::To*>(destination + token * pass.to.token),
          reinterpret_cast<const Real*>(slice.cos + token * slice.row_step),
          reinterpret_cast<const Real*>(slice.sin + token * slice.row_step),
          slice.heads,
          {pass.from.head, pass.to.head},
          {pass.from.partner, pass.to.partner},
          slice.lookahead,
          gain_of<Form>(pass, slice, token, token * slice.heads)};
}

/// Any number of pairs. It finishes a few heads before it starts the next, so that memory is read
/// in one pass and nearly in order. After a norm, all the heads are in L1 already.
template <class Form, Pairing Pairs>
static FASTROPE_KERNEL void rotate_pairs(const Pass& pass, const Slice& slice,
                                         const std::byte* source, std::byte* destination) {
  for (Index token = 0; token < slice.tokens; ++token) {
    for (auto rest = heads_at<Form>(token, pass, slice, source, destination);;) {
      Group<Form> group = rest;
      if (!Form::has_gain) group.heads = smaller(rest.heads, pass.group);
      rotate_blocks<Pairs>(group, pass.count);
      if ((rest.heads -= group.heads) == 0) break;
      rest.source = moved(rest.source, group.heads * pass.from.head);
      rest.destination = moved(rest.destination, group.heads * pass.to.head);
    }
  }
}

/// One head to a token, where the loops over heads would take as long as the rest. The pairs are a
/// multiple of 8.
template <class Form, Pairing Pairs>
static FASTROPE_KERNEL void rotate_lone_heads(const Pass& pass, const Slice& slice,
                                              const std::byte* source, std::byte* destination) {
  for (Index token = 0; token < slice.tokens; ++token) {
    auto group = heads_at<Form>(token, pass, slice, source, destination);
    group.heads = 1;
    for (Index left = pass.count >> 4; left != 0; --left) rotate_block<16, Pairs>(group);
    if ((pass.count & 8) != 0) rotate_block<8, Pairs>(group);
  }
}

/// N pairs and up to `Last` more, in one pass, with their angles in registers for all the heads of
/// a token. The last block ends with the pairs and may overlap the first, so both are read before
/// either is written.
template <class Form, Pairing Pairs, int N, int Last = 0>
static FASTROPE_SHORT_KERNEL void rotate_in_registers(const Pass& pass, const Slice& slice,
                                                      const std::byte* source,
                                                      std::byte* destination) {
  for (Index token = 0; token < slice.tokens; ++token) {
    auto group = heads_at<Form>(token, pass, slice, source, destination);
    if constexpr (Last == 0) {
      rotate_block<N, Pairs>(group);
    } else {
      Group<Form> end = group;
      move_on<Pairs>(end, pass.count - Last);
      const Index channel = end.source - group.source;
      auto rotate_last = rotor<Last>(end, Paired<Pairs>{});
      rotate_block<N, Pairs>(group, [&](const auto* x, auto* y, Index head) FASTROPE_LAMBDA {
        rotate_last(x + channel, y + channel, head, Nothing{});
      });
    }
  }
}

/// For one or two heads, which would not repay a tile: their angles go from the plan straight into
/// registers. The positions are plain, and the pairs fill whole registers.
template <class Form, Pairing Pairs>
static FASTROPE_SHORT_KERNEL void rotate_by_plan(const Pass& pass, const Slice& slice,
                                                 const std::byte* source, std::byte* destination) {
  using Real = typename Form::Real;
  const auto scale = static_cast<Real>(slice.angles->scale);
  const bool is_back = turns_back(slice.angles->action);
  Index token = 0;
  do {
    auto group = heads_at<Form>(token, pass, slice, source, destination);
    const Index position = plain_position(*slice.positions, slice.first_row + token);
    const Split at = split<Real>(whole_number(position));
    for_each_angle(scale, is_back, slice.angles->plan.turns, 0, pass.count, {&at, 1},
                   [&](auto cos, auto sin, Index /*pair*/) FASTROPE_LAMBDA {
                     Real angles[2][std::size_t{lanes<Real>}];
                     store_lanes<lanes<Real>>(angles[0], cos);
                     store_lanes<lanes<Real>>(angles[1], sin);
                     group.cos = angles[0];
                     group.sin = angles[1];
                     rotate_block<lanes<Real>, Pairs>(group);
                   });
  } while (++token < slice.tokens);
}

/// One head, with no loop over heads or tokens, and all the arguments in registers.
template <class From, class To, Pairing Pairs>
static FASTROPE_KERNEL void rotate_one(const From* source, To* destination,
                                       const Arithmetic<From, To>* cos,
                                       const Arithmetic<From, To>* sin, Index pairs) {
  Group<Form<From, To, false, false>> group{
      source, destination, cos, sin, 1, {}, {pairs * size_of<From>, pairs * size_of<To>}, 0, {}};
  rotate_blocks<Pairs, 4>(group, pairs);
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
