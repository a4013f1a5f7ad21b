#pragma once

// Each layer's type: from `layer_types`, from a family's own key, or from its default pattern.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "fastrope/model/hf/config.hpp"

namespace fastrope::detail::hf {

struct LayerLetter {
  char letter;
  bool attends;  // To the tokens, with a softmax.
  std::string_view type;
};

/// Nemotron-H's own letters are among these.
inline constexpr LayerLetter layer_letters[] = {
    {'F', true, full_attention},
    {'*', true, full_attention},
    {'S', true, sliding_attention},
    {'K', true, chunked_attention},
    {'I', true, "indexed_attention"},
    {'P', true, sparse_attention},
    {'H', true, heavily_compressed_attention},
    {'A', true, "attention"},
    {'Y', true, "hybrid"},
    {'Z', true, "hybrid_sliding"},
    {'L', false, linear_attention},
    {'M', false, linear_attention},
    {'X', false, cross_attention},
    {'B', false, "mamba"},
    {'C', false, "conv"},
    {'R', false, "recurrent"},
    {'E', false, "moe"},
    {'-', false, "mlp"},
};

inline bool is_self_attention(std::string_view type) {
  for (const LayerLetter& known : layer_letters) {
    if (known.type == type) return known.attends;
  }
  return true;
}

inline std::string read_layer_type(const Value& entry) {
  std::string name = entry.word().value_or("");
  if (is_self_attention(name) && !contains(name, "attention") && !contains(name, "sparse") &&
      !contains(name, "hybrid")) {
    entry.must_be("a known type of layer");
  }
  return name;
}

/// The entries of a list that has one for each layer, or none if it is absent or empty. More may
/// follow, for blocks that predict further tokens.
inline std::vector<Value> per_layer(const Value& list, std::size_t layers) {
  std::vector<Value> entries = list.list();
  if (!entries.empty() && entries.size() < layers) {
    list.refuse("has " + std::to_string(entries.size()) + " entries for " + std::to_string(layers) +
                " layers");
    entries.clear();
  }
  if (entries.size() > layers)
    entries.erase(entries.begin() + static_cast<std::ptrdiff_t>(layers), entries.end());
  return entries;
}

/// `cycle`, stretched to the period that `key` gives.
inline std::string with_period(std::string_view cycle, const Value& key) {
  // EXAONE spells a period of four as "LLLG".
  const std::string word = key && key.json().is_string() ? *key.word() : "";
  const bool is_spelled = !word.empty() && word == std::string(word.size() - 1, 'L') + 'G';
  if (!key) return std::string(cycle);
  const std::size_t others =
      is_spelled ? word.size() - 1 : static_cast<std::size_t>(key.whole(1, 65536).value_or(1) - 1);
  return cycle.front() == 'F' ? 'F' + std::string(others, cycle.back())
                              : std::string(others, cycle.front()) + cycle.back();
}

inline std::string repeated(std::string lead, const std::string& cycle, std::size_t count) {
  while (lead.size() < count) lead += cycle;
  return lead.substr(0, count);
}

inline std::size_t dense_layers(const Config& config) {
  return static_cast<std::size_t>(config["first_k_dense_replace"].whole(0, max_layers).value_or(0));
}

inline std::string letters_by_cycle(const Config& config, std::size_t count) {
  const LayerPattern& pattern = config.type.pattern;
  const bool has_period = pattern.key != nullptr && pattern.listing == LayerPattern::period;
  const std::string cycle =
      has_period ? with_period(pattern.cycle, config[pattern.key]) : std::string(pattern.cycle);
  std::string lead(pattern.lead);
  if (config.type.indexer.layers == Indexer::by_use_dsa &&
      config["use_sliding_window"].equals(false)) {
    lead.assign(count, 'I');
  }
  if (config.type.has(dense_prefix)) {
    const Value period = config["prefix_dense_sliding_window_pattern"];
    lead = repeated("", period ? with_period("SF", period) : "F", dense_layers(config));
  }
  std::string letters = repeated(lead, cycle, count);
  if (pattern.end == LayerPattern::counted_from_end) std::reverse(letters.begin(), letters.end());
  if (pattern.end == LayerPattern::ends_full ||
      (pattern.end == LayerPattern::full_if_none && !contains(letters, "F"))) {
    letters.back() = 'F';
  }
  return letters;
}

inline char letter_of_entry(const Value& entry, const LayerPattern& pattern) {
  if (pattern.listing == LayerPattern::blocks) {
    const bool is_gone = entry.at("attention.no_op").flag().value_or(false) ||
                         entry.at("attention.replace_with_linear").flag().value_or(false);
    return is_gone ? '-' : 'F';
  }
  const Index number = entry.whole(0).value_or(0);
  if (pattern.listing == LayerPattern::flags)
    return number == 0 ? pattern.kinds.front() : pattern.kinds.back();
  if (number != 0 && number != 4 && number != 128) entry.must_be("0, 4 or 128");
  return number == 0 ? 'S' : (number == 4 ? 'P' : 'H');
}

inline std::string letters_by_list(const Value& list, const LayerPattern& pattern,
                                   std::size_t count) {
  std::string letters;
  if (pattern.listing == LayerPattern::indices || pattern.listing == LayerPattern::ordinals) {
    const Index first = pattern.listing == LayerPattern::ordinals ? 1 : 0;
    letters.assign(count, pattern.kinds.front());
    for (const Value& entry : list.list()) {
      const auto layer = static_cast<std::size_t>(entry.whole(first).value_or(first) - first);
      if (layer < count) letters[layer] = pattern.kinds.back();
    }
    return letters;
  }
  for (const Value& entry : per_layer(list, count)) letters += letter_of_entry(entry, pattern);
  return letters;
}

inline std::vector<std::string> types_by_pattern(const Config& config, std::size_t count) {
  const LayerPattern& pattern = config.type.pattern;
  const bool has_list = pattern.listing != LayerPattern::period;
  const Value list = has_list ? config[pattern.key] : config.object.absent("layer_types");
  std::vector<std::string> types;
  if (list && pattern.listing == LayerPattern::names) {
    const std::vector<Value> names = list.list();
    for (std::size_t i = 0; i < count && !names.empty(); ++i)
      types.push_back(read_layer_type(names[i % names.size()]));
    return types;
  }
  const std::string letters = !list ? letters_by_cycle(config, count)
                              : pattern.listing == LayerPattern::letters
                                  ? list.word().value_or("").substr(0, max_layers + 1)
                                  : letters_by_list(list, pattern, count);
  for (const char letter : letters) {
    const auto has_it = [&](const LayerLetter& known) { return known.letter == letter; };
    const auto* const known =
        std::find_if(std::begin(layer_letters), std::end(layer_letters), has_it);
    if (known == std::end(layer_letters)) return list.must_be("made of M, E, * and -"), types;
    types.emplace_back(known->type);
  }
  return types;
}

inline std::vector<std::string> stated_types(const Config& config, const Value& count) {
  const Value list = config["layer_types"];
  std::vector<std::string> types;
  for (const Value& entry : list.list()) types.push_back(read_layer_type(entry));
  const auto size = static_cast<Index>(types.size());
  const Index layers = count.whole(1, max_layers).value_or(size);
  if (size > layers && config["num_nextn_predict_layers"].equals(size - layers)) {
    types.resize(static_cast<std::size_t>(layers));
  } else if (size != layers) {
    list.refuse("must have one entry for each of num_hidden_layers");
  }
  if (config.type.has(lists_mlp_layers))
    types.erase(std::remove(types.begin(), types.end(), "mlp"), types.end());
  return types;
}

struct LayerTypes {
  std::vector<std::string> names;
  bool counted;  // If not, `names` is only a sample that shows which types there are.
};

inline LayerTypes read_layer_types(const Config& config) {
  constexpr Index sample_size = 60;
  const LayerPattern& pattern = config.type.pattern;
  const bool has_own_count = pattern.count_key != nullptr && config[pattern.count_key];
  const Value count = config[has_own_count ? pattern.count_key : "num_hidden_layers"];
  const Value stated = config["layer_types"];
  Index layers = count.whole(1, max_layers).value_or(config.type.sizes.layers);
  if (count && !has_own_count) layers /= pattern.attentions_per_layer;
  LayerTypes types{
      stated
          ? stated_types(config, count)
          : types_by_pattern(config, static_cast<std::size_t>(layers > 0 ? layers : sample_size)),
      stated || layers > 0};
  if (types.names.empty() || types.names.size() > max_layers) {
    (stated || pattern.key == nullptr ? stated : config[pattern.key])
        .refuse("must describe from 1 to 4096 layers");
    return {{std::string(full_attention)}, false};
  }
  if (pattern.end == LayerPattern::forced_full) types.names.back() = full_attention;
  return types;
}

}  // namespace fastrope::detail::hf
