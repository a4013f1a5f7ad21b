// The rotation's kernels.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

struct Nothing {
  FASTROPE_INLINE void operator()(const void* /*x*/, void* /*y*/, Index /*head*/) const {}
};

template <int N, Pairing Pairs, class Form>
static FASTROPE_VECTOR auto rotor(const Group<Form>& group) {
  if constexpr (Pairs == Pairing::half) {
    return half_rotor<N>(group);
  } else {
    return interleaved_rotor<N>(group);
  }
}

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
  auto rotate = rotor<N, Pairs>(group);
  const auto* x = group.source;
  auto* y = group.destination;
  for (Index head = 0;; x = moved(x, group.step.source), y = moved(y, group.step.destination)) {
    rotate(x, y, head, meanwhile);
    if (++head == group.heads) break;
  }
  move_on<Pairs>(group, N);
}

/// Calls `visit(group, token)` on each token's heads. It reads `pass` and `slice` anew each time,
/// which costs less than the spills that holding them in registers brings.
template <class Form, class Visit>
static FASTROPE_VECTOR void for_each_token(const Pass& pass, const Slice& slice,
                                           const std::byte* source, std::byte* destination,
                                           const Visit& visit) {
  using Real = typename Form::Real;
  for (Index token = 0, angles = 0;;) {
    visit(Group<Form>{reinterpret_cast<const typename Form::From*>(source),
                      reinterpret_cast<typename Form::To*>(destination),
                      reinterpret_cast<const Real*>(slice.cos + angles),
                      reinterpret_cast<const Real*>(slice.sin + angles), slice.heads, pass.head,
                      pass.partner, slice.lookahead,
                      gain_of<Form>(pass, slice, token, token * slice.heads)},
          token);
    if (++token == slice.tokens) return;
    source += pass.token.source;
    destination += pass.token.destination;
    angles += slice.row_step;
  }
}

/// Any number of pairs. It finishes a few heads before it starts the next, so that memory is read
/// in one pass and nearly in order. After a norm, all the heads are in L1 already.
template <class Form, Pairing Pairs>
static FASTROPE_KERNEL void rotate_pairs(const Pass& pass, const Slice& slice,
                                         const std::byte* source, std::byte* destination) {
  for_each_token<Form>(
      pass, slice, source, destination, [&](Group<Form> rest, Index /*token*/) FASTROPE_LAMBDA {
        for (;;) {
          Group<Form> group = rest;
          if (!Form::has_gain) group.heads = smaller(rest.heads, slice.group);
          for_each_block<2 * lanes<typename Form::Real>, 4>(
              pass.count, [&](auto width, Index /*pair*/) FASTROPE_LAMBDA {
                rotate_block<decltype(width)::value, Pairs>(group);
              });
          if ((rest.heads -= group.heads) == 0) return;
          rest.source = moved(rest.source, group.heads * pass.head.source);
          rest.destination = moved(rest.destination, group.heads * pass.head.destination);
        }
      });
}

/// N pairs and up to `Last` more, in one pass, with their angles in registers for all the heads of
/// a token. The last block ends with the pairs and may overlap the first, so both are read before
/// either is written.
template <class Form, Pairing Pairs, int N, int Last>
static FASTROPE_KERNEL void rotate_in_registers(const Pass& pass, const Slice& slice,
                                                const std::byte* source, std::byte* destination) {
  for_each_token<Form>(
      pass, slice, source, destination, [&](Group<Form> group, Index /*token*/) FASTROPE_LAMBDA {
        if constexpr (Last == 0) {
          rotate_block<N, Pairs>(group);
        } else {
          Group<Form> end = group;
          move_on<Pairs>(end, pass.count - Last);
          const Index channel = end.source - group.source;
          auto rotate_last = rotor<Last, Pairs>(end);
          rotate_block<N, Pairs>(group, [&](const auto* x, auto* y, Index head) FASTROPE_LAMBDA {
            rotate_last(x + channel, y + channel, head, Nothing{});
          });
        }
      });
}

/// For one or two heads, which would not repay a tile: their angles go from the plan straight into
/// registers. The pairs fill whole groups.
template <class Form, Pairing Pairs>
static FASTROPE_KERNEL void rotate_by_plan(const Pass& pass, const Slice& slice,
                                           const std::byte* source, std::byte* destination) {
  using Real = typename Form::Real;
  const auto circle = circle_of<Real>(*slice.angles);
  for_each_token<Form>(pass, slice, source, destination,
                       [&](Group<Form> group, Index token) FASTROPE_LAMBDA {
                         const TurnGroup* turns = slice.angles->plan.turns;
                         const std::uint32_t position = slice.positions[token];
                         const TurnGroup* const end = turns + (pass.count >> 4);
                         do {
                           Real cos[pairs_per_group];
                           Real sin[pairs_per_group];
                           write_angles(*turns, position, circle, cos, sin);
                           group.cos = cos;
                           group.sin = sin;
                           rotate_block<pairs_per_group, Pairs>(group);
                         } while (++turns != end);
                       });
}

/// One head, with no loop over heads or tokens, and all the arguments in registers.
template <class From, class To, Pairing Pairs>
static FASTROPE_KERNEL void rotate_one(const From* source, To* destination,
                                       const Arithmetic<From, To>* cos,
                                       const Arithmetic<From, To>* sin, Index pairs) {
  Group<Form<From, To, false, false>> group{
      source, destination, cos, sin, 1, {}, {pairs * size_of<From>, pairs * size_of<To>}, 0, {}};
  for_each_block<4 * lanes<Arithmetic<From, To>>, 4>(
      pairs, [&](auto width, Index /*pair*/)
                 FASTROPE_LAMBDA { rotate_block<decltype(width)::value, Pairs>(group); });
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
