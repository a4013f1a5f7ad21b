#pragma once

// An operand with its types erased. Everything that takes one is compiled only once.

#include <type_traits>

#include "fastrope/kernels/jobs.hpp"
#include "fastrope/ops/operand.hpp"
#include "fastrope/ops/view.hpp"

namespace fastrope::detail {

struct Work;

/// Those of a plain view.
inline constexpr OperandOptions no_options{};

struct Task {
  View source;
  View destination;
  const OperandOptions* options;

  bool is_staged;
  bool copies;  // Whether channels that do not rotate must be written too.
  Range heads;  // That this thread is working on.
  const Kernels* kernels = nullptr;
  void (*run)(const Task&, const Work&) noexcept = nullptr;

  /// An operand without heads is absent, whatever its other fields say.
  FASTROPE_INLINE bool is_absent() const noexcept {
    return source.heads == 0 && destination.heads == 0;
  }

  FASTROPE_INLINE bool rotates() const noexcept { return options->range != RotaryRange::none; }

  FASTROPE_INLINE bool has_slots() const noexcept {
    return options->source_slots.count != no_slots || options->destination_slots.count != no_slots;
  }

  FASTROPE_INLINE bool normalises_rows() const noexcept { return options->norm == Norm::whole_row; }

  FASTROPE_INLINE Grid grid() const noexcept {
    const Index slots = options->source_slots.count;
    return slots == no_slots ? source.grid() : Grid{1, slots};
  }

  /// Whether each channel is written to the address that it is read from.
  FASTROPE_INLINE bool overwrites_source() const noexcept {
    if (!options->has_destination) return true;
    const View& from = source;
    const View& to = destination;
    return from.data == to.data && from.element_bytes == to.element_bytes &&
           from.head_dim == to.head_dim && !has_slots() &&
           (from.batches == 1 || from.batch_stride == to.batch_stride) &&
           (from.tokens == 1 || from.token_stride == to.token_stride) &&
           (from.heads == 1 || from.head_stride == to.head_stride);
  }

  /// The channels that rotate.
  FASTROPE_INLINE Range rotary_range(const Spec& spec) const noexcept {
    if (!rotates()) return {0, 0};
    const Index first =
        options->range == RotaryRange::own_offset ? options->rotary_offset : spec.rotary_offset;
    return {first, first + spec.rotary_dim};
  }
};

/// What the type of a view or an `Operand` settles.
template <class AnyOperand>
struct TypesOf;

template <class Source, class Destination, Gain When>
struct TypesOf<Operand<Source, Destination, When>> {
  using From = Channel<Source>;
  using To = Channel<Destination>;
  static constexpr Gain when = When;
  static constexpr bool is_staged =
      When != Gain::none || std::is_same_v<From, q8_0> || std::is_same_v<To, q8_0>;

  static_assert(!std::is_const_v<Destination>,
                "a const view needs a destination: operand(view).into(destination)");
  static_assert(!std::is_same_v<From, q8_0> || When == Gain::none,
                "a q8_0 source takes no norm or scale");
};

template <class T>
struct TypesOf<Heads<T>> : TypesOf<Operand<T>> {};

/// The task, still without its kernels.
template <class Source, class Destination, Gain When>
static FASTROPE_INLINE Task describe(const Operand<Source, Destination, When>& operand) noexcept {
  using Types = TypesOf<Operand<Source, Destination, When>>;
  Task task{erase(operand.source),
            erase(operand.destination),
            &operand.options,
            Types::is_staged,
            true,
            {0, operand.source.heads}};
  task.copies =
      !std::is_same_v<typename Types::From, typename Types::To> || !task.overwrites_source();
  return task;
}

template <class T>
static FASTROPE_INLINE Task describe(const Heads<T>& view) noexcept {
  return {erase(view), erase(view),    &no_options, TypesOf<Heads<T>>::is_staged,
          false,       {0, view.heads}};
}

struct Tasks {
  Task* first;
  Index count;

  FASTROPE_INLINE Task* begin() const noexcept { return first; }
  FASTROPE_INLINE Task* end() const noexcept { return first + count; }

  FASTROPE_INLINE const Task* first_present() const noexcept {
    const Task* task = first;
    while (task != end() && task->is_absent()) ++task;
    return task;
  }

  /// The tokens that all must have.
  FASTROPE_INLINE Grid grid() const noexcept {
    const Task* const task = first_present();
    return task == end() ? Grid{} : task->grid();
  }
};

}  // namespace fastrope::detail
