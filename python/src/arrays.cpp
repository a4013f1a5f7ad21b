#include "arrays.hpp"

#include <array>
#include <cstdint>
#include <string>

namespace fastrope::python {
namespace {

using Array = nb::ndarray<nb::ro>;
using detail::text;

[[noreturn]] void refuse_type(const std::string& message) { throw nb::type_error(message.c_str()); }

/// The start of DLPack's `DLPackExchangeAPI`, which nanobind does not declare.
struct ExchangeApi {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  void* previous;
  void* allocate;
  int (*managed_tensor_from)(void* object, void** tensor);
};

nb::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

nb::handle dlpack_name() {
  static const nb::handle name = interned("__dlpack__");
  return name;
}

/// PyTorch's `__dlpack__` costs more than a token's rotation, and its table of C functions does
/// not. Gives nothing if the type has no such table. The capsule does not own its tensor.
nb::object exchange(nb::handle object) {
  static const nb::handle table_name = interned("__dlpack_c_exchange_api__");
  static const nb::handle requires_grad = interned("requires_grad");
  const nb::object table = nb::getattr(object, table_name, nb::none());
  if (PyCapsule_IsValid(table.ptr(), "dlpack_exchange_api") == 0) return {};
  const auto* api = static_cast<const ExchangeApi*>(nb::borrow<nb::capsule>(table).data());
  // Only `__dlpack__` refuses a tensor that autograd follows.
  if (api->major_version != 1 || nb::getattr(object, requires_grad, nb::none()).is(Py_True))
    return {};
  void* tensor = nullptr;
  if (api->managed_tensor_from(object.ptr(), &tensor) == 0)
    return nb::capsule(tensor, "dltensor_versioned");
  PyErr_Clear();  // It holds a C++ backtrace, where `__dlpack__` names the cause.
  return {};
}

/// nanobind would export too, but it drops the reason for a refusal and then works around it.
nb::object export_capsule(const char* name, nb::handle object) {
  if (nb::isinstance<nb::capsule>(object)) return nb::borrow(object);
  if (nb::object capsule = exchange(object); capsule.is_valid()) return capsule;
  const nb::object method = nb::getattr(object, dlpack_name(), nb::none());
  if (method.is_none()) {
    refuse_type(std::string(name) + " must be an array that supports DLPack, but is a " +
                nb::inst_name(object).c_str());
  }
  try {
    return method("max_version"_a = nb::make_tuple(1, 0), "copy"_a = false);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    return method();  // Before DLPack 1.0, it took neither argument.
  }
}

Array borrow_array(const char* name, nb::handle object, Access access) {
  nb::object capsule;
  try {
    capsule = export_capsule(name, object);
  } catch (nb::python_error& error) {
    if (!error.matches(PyExc_BufferError)) throw;
    nb::raise_from(error, PyExc_TypeError, "%s cannot be shared: %s", name,
                   nb::str(error.value()).c_str());
  }
  Array array;
  nb::ndarray<> writable;
  const bool may_write =
      access == Access::write && nb::try_cast(capsule, writable, /*convert=*/false);
  if (may_write) {
    array = Array(writable);
  } else if (!nb::try_cast(capsule, array, /*convert=*/false)) {
    refuse_type(std::string(name) + " gave no DLPack tensor");
  }
  if (access == Access::write && !may_write) throw Refusal(std::string(name) + " is read-only");
  if (array.device_type() != nb::device::cpu::value)
    throw Refusal(std::string(name) + " is not in the CPU's memory");
  return array;
}

std::string type_of(const Array& array) {
  constexpr std::array kinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const nb::dlpack::dtype type = array.dtype();
  return (type.code < kinds.size() ? kinds[type.code] : "float") + text(Index{type.bits});
}

std::string shape_of(const Array& array) {
  std::string sizes;
  for (std::size_t i = 0; i < array.ndim(); ++i)
    sizes += (i == 0 ? "" : ", ") + std::to_string(array.shape(i));
  return "[" + sizes + "]";
}

detail::ChannelType channel_type_of(const char* name, const Array& array) {
  using Kind = nb::dlpack::dtype_code;
  const auto is = [&](Kind kind, std::uint8_t bits) {
    return array.dtype() == nb::dlpack::dtype{static_cast<std::uint8_t>(kind), bits, 1};
  };
  if (is(Kind::Float, 32)) return detail::ChannelType::f32;
  if (is(Kind::Float, 64)) return detail::ChannelType::f64;
  if (is(Kind::Float, 16)) return detail::ChannelType::f16;
  if (is(Kind::Bfloat, 16)) return detail::ChannelType::bf16;
  refuse_type(std::string(name) + " must hold float32, float64, float16 or bfloat16, but holds " +
              type_of(array));
}

bool is_layout(std::string_view layout) {
  for (std::size_t i = 0; i < layout.size(); ++i) {
    if (layout.find(layout[i]) != i) return false;
  }
  return layout.find('s') != std::string_view::npos && layout.back() == 'd' &&
         layout.find_first_not_of("bshd") == std::string_view::npos;
}

/// An array of positions as `[axes, batches, tokens]`.
struct Block {
  std::array<Index, 3> sizes{1, 1, 1};
  std::array<Index, 3> strides{0, 0, 0};

  bool is_dense() const {
    return (sizes[2] <= 1 || strides[2] == 1) && (sizes[1] <= 1 || strides[1] == sizes[2]) &&
           (sizes[0] <= 1 || strides[0] == sizes[1] * sizes[2]);
  }
};

Block block_of(const Array& array, const Heads<void>& heads, Index axes) {
  const std::size_t rank = array.ndim();
  const auto refuse = [&](const std::string& why) {
    throw Refusal("the positions have the shape " + shape_of(array) + ", " + why);
  };
  Block block;
  const bool has_rank = rank >= 1 && rank <= 3;
  for (std::size_t i = 0; has_rank && i < rank; ++i) {
    block.sizes[3 - rank + i] = array.shape_ptr()[i];
    block.strides[3 - rank + i] = array.stride(i);
  }
  if (rank == 2 && axes > 1 && block.sizes[1] == axes) {
    if (heads.batches == axes) {
      refuse(
          "which may be [axes, tokens] or [batch, tokens]: pass [axes, 1, tokens] or [1, batch, "
          "tokens]");
    }
    std::swap(block.sizes[0], block.sizes[1]);
    std::swap(block.strides[0], block.strides[1]);
  }
  const auto fits = [&](std::size_t i, Index size) {
    return block.sizes[i] == size || block.sizes[i] == 1;
  };
  if (!has_rank || !fits(0, axes) || !fits(1, heads.batches) || block.sizes[2] != heads.tokens) {
    refuse("but must be [tokens], [batch, tokens] or [axes, batch, tokens], which here is [" +
           text(axes) + ", " + text(heads.batches) + ", " + text(heads.tokens) + "]");
  }
  return block;
}

std::vector<std::byte> gather(const Array& array, const Block& block) {
  const auto width = static_cast<Index>(array.itemsize());
  std::vector<std::byte> dense;
  dense.reserve(array.nbytes());
  for (Index axis = 0; axis < block.sizes[0]; ++axis) {
    for (Index batch = 0; batch < block.sizes[1]; ++batch) {
      for (Index token = 0; token < block.sizes[2]; ++token) {
        const std::byte* const first =
            static_cast<const std::byte*>(array.data()) +
            width * (axis * block.strides[0] + batch * block.strides[1] + token * block.strides[2]);
        dense.insert(dense.end(), first, first + width);
      }
    }
  }
  return dense;
}

}  // namespace

HeadArray::HeadArray(const char* name, nb::handle object, std::string_view layout, Access access)
    : name_(name),
      array_(borrow_array(name, object, access)),
      type_(channel_type_of(name, array_)) {
  if (!is_layout(layout)) {
    throw Refusal("'" + std::string(layout) +
                  "' is no layout: name each dimension b, s, h or d, as in 'bshd', 'bhsd' or "
                  "'shd'; it needs s, and d comes last");
  }
  if (array_.ndim() != layout.size()) {
    throw Refusal(std::string(name) + " has the shape " + shape_of(array_) + ", but the layout '" +
                  std::string(layout) + "' has " + std::to_string(layout.size()) + " dimensions");
  }
  const auto take = [&](char letter, Index& size, Index& stride) {
    const std::size_t i = layout.find(letter);
    if (i == std::string_view::npos) return;
    size = array_.shape_ptr()[i];
    stride = size > 1 ? array_.stride(i) : 0;  // DLPack leaves any other stride open.
  };
  Index channel_stride = 0;
  take('b', heads_.batches, heads_.batch_stride);
  take('s', heads_.tokens, heads_.token_stride);
  take('h', heads_.heads, heads_.head_stride);
  take('d', heads_.head_dim, channel_stride);
  if (channel_stride != 1 && heads_.head_dim > 1 && array_.size() != 0)
    throw Refusal("the last dimension of " + std::string(name) + " is not contiguous");
  heads_.data = const_cast<void*>(array_.data());
}

void HeadArray::require_type_of(const HeadArray& other) const {
  if (type_ == other.type_) return;
  refuse_type(std::string(name_) + " holds " + type_of(array_) + ", but " + other.name_ +
              " holds " + type_of(other.array_));
}

PositionArray::PositionArray(nb::handle object, const Heads<void>& heads, Index axes,
                             Action action) {
  const bool is_list = nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object) ||
                       PyRange_Check(object.ptr());
  // NumPy's integers are no `int`, and arrays have `__index__` too.
  if (PyIndex_Check(object.ptr()) != 0 && !nb::hasattr(object, dlpack_name())) {
    const Index value = PyLong_AsLongLong(object.ptr());
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    positions_ = action == Action::shift ? Positions::all(value) : Positions::starting_at(value);
    return;
  }
  array_ = borrow_array("positions",
                        is_list ? nb::module_::import_("numpy").attr("array")(object) : object,
                        Access::read);
  const Block block = block_of(array_, heads, axes);
  const bool is_dense = block.is_dense();
  if (!is_dense) gathered_ = gather(array_, block);
  const auto take = [&](auto number) {
    using Number = decltype(number);
    if (array_.dtype() != nb::dtype<Number>()) return false;
    const void* const data = is_dense ? array_.data() : gathered_.data();
    positions_ = Positions::axis_major(static_cast<const Number*>(data), block.sizes[0],
                                       block.sizes[1] * block.sizes[2]);
    return true;
  };
  if (!take(std::int64_t{}) && !take(std::int32_t{}) && !take(std::uint64_t{}) &&
      !take(std::uint32_t{}) && !take(double{}) && !take(float{})) {
    refuse_type("positions must be integers or floats of 32 or 64 bits, but are " +
                type_of(array_));
  }
}

}  // namespace fastrope::python
