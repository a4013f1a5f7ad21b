// Any shapes, strides, options, positions and slots. A call either is refused and writes nothing,
// or stays inside the memory that its views describe.

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <list>
#include <vector>

#include <fastrope/fastrope.hpp>

#include "use_model.hpp"

namespace fastrope::test {
namespace {

constexpr double most_elements = 1 << 14;

/// No machine has this many elements, so a view that spans them must be refused.
constexpr double impossible_elements = 0x1p60;

class Arguments {
 public:
  explicit Arguments(FuzzedDataProvider& bytes) : bytes_(bytes) {}

  /// Whether some array was too large to allocate, and yet might exist.
  bool is_too_large() const { return is_too_large_; }
  bool is_untouched() const {
    return std::all_of(data_.begin(), data_.end(), [](const std::vector<float>& block) {
      return std::all_of(block.begin(), block.end(), [](float value) { return value == 0.5F; });
    });
  }

  /// Mostly `usual`, or else small, or else anything.
  Index number(Index usual) {
    const int kind = bytes_.ConsumeIntegralInRange(0, 7);
    if (kind == 7) return bytes_.ConsumeIntegral<Index>();
    if (kind == 6)
      return bytes_.PickValueInArray({INT64_MIN, INT64_MAX, Index{1} << 62, Index{1} << 32});
    return kind == 5 ? bytes_.ConsumeIntegralInRange(-2, 70) : usual;
  }

  double real() { return detail::bit_cast<double>(number(detail::bit_cast<Index>(1.0))); }

  template <class T>
  Heads<T> view(Index batches, Index tokens, Index heads, Index head_dim) {
    Heads<T> made{nullptr,
                  number(batches),
                  number(tokens),
                  number(heads),
                  number(head_dim / detail::Element<T>::channels),
                  0,
                  0,
                  0};
    made.head_stride = number(made.head_dim);
    made.token_stride = number(detail::stride_over(made.heads, made.head_stride));
    made.batch_stride = number(detail::stride_over(made.tokens, made.token_stride));
    made.data = memory<T>(span(made.head_dim, {{made.batches, made.batch_stride},
                                               {made.tokens, made.token_stride},
                                               {made.heads, made.head_stride}}));
    return made;
  }

  Table<float> table(const Spec& spec) {
    const auto layout = static_cast<TableLayout>(bytes_.ConsumeIntegralInRange(0, 3));
    Table<float> made{spec,
                      layout,
                      nullptr,
                      nullptr,
                      number(8),
                      number(spec.head_dim / 2),
                      number(spec.head_dim),
                      number(1),
                      number(0)};
    const Index width = layout == TableLayout::plain
                            ? made.pairs
                            : std::clamp(made.pairs, -INT64_MAX / 2, INT64_MAX / 2) * 2;
    const double size =
        span(width, {{made.rows, made.row_stride}, {made.head_sets, made.head_set_stride}});
    made.cos = memory<float>(size);
    made.sin = memory<float>(size);
    return made;
  }

  const Index* integers(double count, Index step) {
    is_too_large_ = is_too_large_ || count > 300;
    std::vector<Index>& values =
        lists_.emplace_back(count > 0 && count <= 300 ? static_cast<std::size_t>(count) : 0);
    Index usual = 0;
    for (Index& value : values) value = number(std::exchange(usual, usual + step));
    return values.data();
  }

  Positions positions(Index rows) {
    const Index count = number(rows);
    const Index axes = number(1);
    const auto size = static_cast<double>(count);
    switch (bytes_.ConsumeIntegralInRange(0, 6)) {
      case 0:
        return Positions::starting_at(count);
      case 1:
        return Positions::all(count);
      case 2:
        return Positions::in_order();
      case 3:
        return Positions::starting_at(integers(size, 1), count);
      case 4:
        return Positions::ragged(integers(size + 1, 1), integers(size, 1), count);
      case 5:
        return Positions::list(reinterpret_cast<const double*>(integers(size, 0)), count);
      default:
        return Positions::axis_major(integers(size * static_cast<double>(axes), 1), axes, count);
    }
  }

  template <class T>
  T* memory(double elements) {
    is_too_large_ = is_too_large_ || (elements > most_elements && elements < impossible_elements);
    const std::size_t size =
        elements > most_elements ? 1 : static_cast<std::size_t>(std::max(elements, 0.0));
    const std::size_t floats = (size * sizeof(T) + sizeof(float) - 1) / sizeof(float);
    const int kind = bytes_.ConsumeIntegralInRange(0, 15);
    if (kind == 15) return nullptr;
    if (kind == 14 && !data_.empty() && floats <= data_.back().size())  // Overlaps the one before.
      return reinterpret_cast<T*>(data_.back().data() + bytes_.ConsumeIntegralInRange<std::size_t>(
                                                            0, data_.back().size() - floats));
    return reinterpret_cast<T*>(data_.emplace_back(floats, 0.5F).data());
  }

 private:
  static double span(Index run, std::initializer_list<std::pair<Index, Index>> axes) {
    auto elements = static_cast<double>(run);
    for (const auto& [count, stride] : axes) {
      if (count <= 0) return 0;
      elements += static_cast<double>(count - 1) * static_cast<double>(stride);
    }
    return elements;
  }

  FuzzedDataProvider& bytes_;
  std::list<std::vector<float>> data_;
  std::list<std::vector<Index>> lists_;
  bool is_too_large_ = false;
};

template <class Angles>
void call_with(const Angles& angles, Index head_dim, FuzzedDataProvider& bytes, Arguments& any) {
  const Index batches = bytes.ConsumeIntegralInRange(1, 2);
  const Index tokens = bytes.ConsumeIntegralInRange(1, 3);
  const Part part{any.number(0), any.number(1)};
  const Positions positions = any.positions(batches * tokens);
  const Index slot_count = any.number(batches * tokens);
  const Index* const slots = any.integers(static_cast<double>(slot_count), 1);
  const Heads<float> q = any.view<float>(batches, tokens, 2, head_dim);
  const Heads<float> k = any.view<float>(batches, tokens, 2, head_dim);
  auto keys = bytes.ConsumeBool() ? operand(k, slots, slot_count) : operand(k);
  if (bytes.ConsumeBool())
    keys = bytes.ConsumeBool() ? keys.unrotated() : keys.rotary_offset(any.number(0));

  const auto call = [&](const auto& second) {
    if (!any.is_too_large() && !rotate(part, angles, positions, q, second).ok())
      require(any.is_untouched());
  };
  const auto into = [&](const auto& made, const auto& view) {
    call(bytes.ConsumeBool() ? made.into(view, slots, slot_count) : made.into(view));
  };
  const int kind = bytes.ConsumeIntegralInRange(0, 3);
  if (kind == 0) return call(k);
  if (kind == 1) return call(keys);
  if (kind == 2) return into(keys, any.view<float>(batches, tokens, 2, head_dim));
  const auto norm = static_cast<Norm>(bytes.ConsumeIntegralInRange(0, 3));
  const float* const weights = any.memory<float>(
      static_cast<double>(k.head_dim) * static_cast<double>(norm == Norm::whole_row ? k.heads : 1));
  into(keys.rms_norm(weights, any.real(), norm).scale(any.real()),
       any.view<q8_0>(batches, tokens, 2, head_dim));
}

void call_anything(FuzzedDataProvider& bytes) {
  Arguments any(bytes);
  const Spec spec{any.number(32), 10000, static_cast<Pairing>(bytes.ConsumeIntegralInRange(0, 2)),
                  any.number(rest_of_head), any.number(0)};
  const Index head_dim = std::clamp<Index>(spec.head_dim, 0, 128);
  const Result<Plan> plan =
      make_plan({head_dim, spec.base, spec.pairing, spec.rotary_dim, spec.rotary_offset});
  const int kind = bytes.ConsumeIntegralInRange(0, 3);
  if (kind == 0) return plan ? call_with(*plan, head_dim, bytes, any) : void();

  const Table<float> table = any.table(spec);
  if (kind == 1) return call_with(table, head_dim, bytes, any);
  const Positions positions = any.positions(8);
  const float* const source = any.memory<float>(static_cast<double>(spec.head_dim));
  auto* const destination = any.memory<float>(static_cast<double>(spec.head_dim));
  if (any.is_too_large() || !plan) return;
  const Status status = kind == 2
                            ? fill(table, *plan, positions)
                            : rotate_head(table, any.number(0), source, destination, any.number(0));
  require(status.ok() || any.is_untouched());
}

}  // namespace
}  // namespace fastrope::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzedDataProvider bytes(data, size);
  fastrope::test::call_anything(bytes);
  return 0;
}
