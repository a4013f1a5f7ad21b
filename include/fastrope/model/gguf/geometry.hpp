#pragma once

// The head of one type of layer: which channels rotate, from which base, and on which axes.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "fastrope/compat/ggml/args.hpp"
#include "fastrope/model/gguf/architecture.hpp"
#include "fastrope/model/gguf/keys.hpp"
#include "fastrope/model/layer_rope.hpp"

namespace fastrope::detail::gguf {

class GeometryReader {
 public:
  GeometryReader(Keys& keys, const Architecture& architecture, bool sliding)
      : keys_(keys), architecture_(architecture), sliding_(sliding) {}

  /// Nothing if the keys describe no valid head, which is then reported.
  std::optional<LayerRope> read() const {
    const std::vector<int> sizes = section_sizes();
    const bool is_interleaved = architecture_.layout == interleaved && sizes.empty();
    Spec spec{head_dim(), base(), is_interleaved ? Pairing::interleaved : Pairing::half};
    spec.rotary_dim = rotary_dim(spec.head_dim);
    if (architecture_.has(tail))
      spec.rotary_offset = larger(spec.head_dim - spec.rotary_dim, Index{0});
    if (const Result<Spec> checked = resolve(spec); !checked) {
      keys_.refuse(checked.error());
      return std::nullopt;
    }
    LayerRope layer{spec};
    if (!sizes.empty()) deal_pairs(sizes, layer);
    if (!sliding_) layer.indexer = indexer_head(spec);
    return layer;
  }

 private:
  /// The key's variant for sliding layers, if that applies and is present.
  std::string own(const std::string& key) const {
    return sliding_ && keys_.number(key + "_swa") ? key + "_swa" : key;
  }

  Index head_dim() const {
    const std::optional<int> mla = keys_.count(own("attention.key_length_mla"));
    if (mla > 0 && !architecture_.has(tail))
      keys_.refuse("attention.key_length_mla", "is set, but this architecture has no MLA");
    if (mla > 0 && !architecture_.has(absorbed_mla_key)) return *mla;
    if (const auto size = keys_.count(own("attention.key_length")); size > 0) return *size;
    const std::vector<int> per_layer = keys_.counts("attention.head_count");
    const auto heads =
        std::find_if(per_layer.begin(), per_layer.end(), [](int count) { return count > 0; });
    const int width = keys_.required_count("embedding_length");
    if (heads != per_layer.end() && width % *heads == 0) return width / *heads;
    keys_.refuse("attention.head_count",
                 "is missing or does not divide embedding_length, and there is no key_length");
    return 2;
  }

  Index rotary_dim(Index head) const {
    Index width = keys_.count(own("rope.dimension_count")).value_or(static_cast<int>(head));
    if (width == 0 && architecture_.has(zero_is_whole)) width = head;
    const std::string key =
        sliding_ ? "rope.swa.partial_rotary_factor" : "rope.partial_rotary_factor";
    const std::optional<double> share = keys_.nonzero(key);
    if (share && std::fabs(*share * static_cast<double>(head) - static_cast<double>(width)) >= 2)
      keys_.refuse(key, "needs a rope.dimension_count that agrees with it");
    return architecture_.has(halved_when_full) && !sliding_ ? width / 2 : width;
  }

  double base() const {
    if (sliding_ && architecture_.has(local_base))
      return keys_.number("rope.freq_base_swa").value_or(10000);
    if (sliding_ || !architecture_.has(compressed))
      return keys_.number(own("rope.freq_base")).value_or(10000);
    const std::string key = "attention.compress_rope_freq_base";
    if (!keys_.number(key)) keys_.refuse(key, "is missing");
    return keys_.number(key).value_or(10000);
  }

  /// The pairs on each of ggml's four axes. Empty with one axis.
  std::vector<int> section_sizes() const {
    const std::string key = "rope.dimension_sections";
    std::vector<int> sizes = keys_.counts(key);
    if (sizes.size() == 3) sizes.push_back(0);
    const bool is_stated = std::any_of(sizes.begin(), sizes.end(), [](int n) { return n > 0; });
    const bool is_dealt = architecture_.layout == interleaved_sections;
    if (architecture_.layout != sections && !is_dealt) {
      if (!is_stated) return {};
      if (!architecture_.has(optional_sections))
        keys_.refuse(key, "is set, but this architecture has one axis");
    }
    if (sizes.size() != 4 || sizes[0] == 0 || sizes[1] == 0) {
      keys_.refuse(key, "must be three or four integers, the first two of them positive");
      return {};
    }
    keys_.require("rope.mrope_interleaved", is_dealt ? 1 : 0);
    if (keys_.word("rope.section_order").value_or("tyxz") != "tyxz")
      keys_.refuse("rope.section_order", "is not understood unless it is tyxz");
    return sizes;
  }

  void deal_pairs(const std::vector<int>& sizes, LayerRope& layer) const {
    const int mode = architecture_.layout == interleaved_sections ? ggml::imrope : ggml::mrope;
    const GgmlSections sections{{sizes[0], sizes[1], sizes[2], sizes[3]}};
    // ggml gives leftover pairs to a fourth axis that these models do not have.
    const bool to_first = mode == ggml::imrope && sizes[3] == 0;
    layer.axes = 4;
    for (Index pair = 0; pair < layer.spec.rotary_dim / 2; ++pair) {
      const Index axis = sections.axis_at(to_first ? pair : pair % sections.cycle(), mode);
      layer.axis_of_pair.push_back(to_first && axis == 3 ? 0 : axis);
    }
  }

  std::optional<Spec> indexer_head(Spec spec) const {
    if (!architecture_.has(indexer | indexer_half | indexer_tail)) return std::nullopt;
    const std::string key = "attention.indexer.key_length";
    spec.head_dim = keys_.count(key).value_or(0);
    if (spec.head_dim == 0) return std::nullopt;
    spec.rotary_offset = architecture_.has(indexer_tail) ? spec.head_dim - spec.rotary_dim : 0;
    if (architecture_.has(indexer_half)) spec.pairing = Pairing::half;
    if (!resolve(spec)) keys_.refuse(key, "must be from rope.dimension_count to 65536");
    return spec;
  }

  Keys& keys_;
  const Architecture& architecture_;
  bool sliding_;
};

}  // namespace fastrope::detail::gguf
