#pragma once

// The C functions that read a GGUF file's keys, and make plans from a model.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fastrope/c/handles.hpp"
#include "fastrope/gguf.hpp"

namespace fastrope::detail::c {

class CallbackLookup final : public GgufLookup {
 public:
  explicit CallbackLookup(const fastrope_gguf_lookup& given) : given_(given) {}

  std::vector<std::string> key_names() const override {
    std::vector<std::string> names;
    for (Index i = 0; i < given_.key_count; ++i) {
      const char* const name = given_.key_name(given_.file, i);
      if (name == nullptr) {
        fault_ = "the lookup's key_name is null for an index below its key_count";
        break;
      }
      names.emplace_back(name);
    }
    return names;
  }

  std::optional<std::string> text(const std::string& key) const override {
    const char* const value = given_.text(given_.file, key.c_str());
    return value == nullptr ? std::nullopt : std::optional<std::string>(value);
  }

  std::vector<double> numbers(const std::string& key) const override {
    return values_of(given_.numbers, key);
  }

  Index tensor_count() const override { return given_.tensor_count; }

  std::vector<float> tensor(const std::string& name) const override {
    return values_of(given_.tensor, name);
  }

  /// Null unless a callback has misbehaved.
  const char* fault() const { return fault_; }

 private:
  template <class T>
  std::vector<T> values_of(int64_t (*read)(void*, const char*, T*, int64_t),
                           const std::string& name) const {
    T first{};
    const Index count = read(given_.file, name.c_str(), &first, 1);
    if (count < 0 || count > max_values) {
      fault_ = "the lookup returned a count of values that is negative or over 2^24";
      return {};
    }
    std::vector<T> values(static_cast<std::size_t>(count), first);
    if (count > 1 && read(given_.file, name.c_str(), values.data(), count) != count)
      fault_ = "the lookup's count of values changed with the room: return how many there are";
    return values;
  }

  static constexpr Index max_values = Index{1} << 24;

  fastrope_gguf_lookup given_;
  mutable const char* fault_ = nullptr;
};

static inline std::string_view layer_type_of(const char* name) noexcept {
  return name == nullptr ? "" : name;
}

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

fastrope_model* fastrope_read_gguf(const fastrope_gguf_lookup* lookup, const char* like,
                                   fastrope_error* error) {
  if (lookup == nullptr || lookup->key_name == nullptr || lookup->text == nullptr ||
      lookup->numbers == nullptr || lookup->tensor == nullptr)
    return report(error, {null_argument, "the lookup, or one of its functions, is null"});
  if (lookup->key_count <= 0 || lookup->tensor_count < 0)
    return report(error, {Code::bad_model, "the lookup needs its key_count and tensor_count"});
  return make_handle<fastrope_model>(error, [&] {
    const CallbackLookup file(*lookup);
    Result<ModelRope> model = like == nullptr ? read_gguf(file) : read_gguf(file, Like{like});
    if (file.fault() != nullptr) return Result<ModelRope>(Error(Code::bad_model, file.fault()));
    return model;
  });
}

void fastrope_free_model(fastrope_model* model) { delete model; }

int64_t fastrope_layer_count(const fastrope_model* model) {
  return model == nullptr ? 0 : static_cast<int64_t>(model->rope.layers().size());
}

fastrope_status fastrope_get_layer(const fastrope_model* model, int64_t index, int64_t position,
                                   fastrope_layer* layer) {
  if (model == nullptr || layer == nullptr)
    return to_c(model == nullptr ? null_model : null_result);
  if (index < 0 || index >= fastrope_layer_count(model))
    return {FASTROPE_BAD_MODEL, "the model has no layer of that index"};
  if (position < 0) return {FASTROPE_BAD_POSITIONS, "a query scale needs a position of 0 or more"};
  const Layer& found = model->rope.layers()[static_cast<std::size_t>(index)];
  *layer = {found.type.c_str(), found.rotates, found.query_scale.at(position)};
  return to_c(Status{});
}

fastrope_plan* fastrope_layer_plan(const fastrope_model* model, int64_t index, int64_t seq_len,
                                   fastrope_error* error) {
  if (model == nullptr) return report(error, null_model);
  return make_handle<fastrope_plan>(error, [&] { return model->rope.layer_plan(index, seq_len); });
}

fastrope_plan* fastrope_model_plan(const fastrope_model* model, const char* layer_type,
                                   int64_t seq_len, fastrope_error* error) {
  if (model == nullptr) return report(error, null_model);
  return make_handle<fastrope_plan>(
      error, [&] { return model->rope.plan(layer_type_of(layer_type), seq_len); });
}

fastrope_plan* fastrope_indexer_plan(const fastrope_model* model, const char* layer_type,
                                     int64_t seq_len, fastrope_error* error) {
  if (model == nullptr) return report(error, null_model);
  return make_handle<fastrope_plan>(
      error, [&] { return model->rope.indexer_plan(layer_type_of(layer_type), seq_len); });
}

double fastrope_softmax_multiplier(const fastrope_model* model, const char* layer_type,
                                   fastrope_error* error) {
  if (model == nullptr) {
    report(error, null_model);
    return 0;
  }
  return allocating(error, [&] {
    const Result<LayerRope> rope = model->rope.settings(layer_type_of(layer_type));
    return succeeded(rope, error) ? rope->softmax_multiplier : 0;
  });
}

}  // extern "C"
// NOLINTEND(misc-definitions-in-headers)

}  // namespace fastrope::detail::c
