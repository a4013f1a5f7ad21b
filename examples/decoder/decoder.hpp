#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "../attention/streaming.hpp"
#include "model.hpp"

namespace example {

enum class AnglePrecision { exact, float32 };

/// One sequence on its way through a model, which must outlive it.
class Decoder {
 public:
  Decoder(const Model& model, const fr::Plan& plan, Index capacity, Index first_position = 0,
          AnglePrecision precision = AnglePrecision::exact)
      : model_(model),
        plan_(plan),
        precision_(precision),
        position_(first_position),
        attention_(model.layers.size(), Attention(plan.spec().head_dim, model.kv_heads, capacity)) {
  }

  /// With a cache of fixed size, for a sequence of any length.
  Decoder(const Model& model, const fr::Plan& plan, const Stream& stream)
      : model_(model),
        plan_(plan),
        streams_(model.layers.size(), StreamingAttention(plan, model.kv_heads, stream)) {}

  void check(const std::vector<Index>& ids) const {
    for (const Index id : ids) {
      if (id < 0 || id >= model_.embedding.rows())
        throw std::runtime_error("token id " + std::to_string(id) + " is outside the vocabulary");
    }
  }

  /// Continues the sequence, and returns a row of logits for each new token.
  Matrix feed(const std::vector<Index>& ids) {
    check(ids);
    Matrix x = model_.embedding(ids, Eigen::seq(0, model_.embedding.cols() - 1));
    const fr::Table<float> angles = prepare_angles(x.rows());
    for (std::size_t i = 0; i < model_.layers.size(); ++i) {
      const LayerWeights& layer = model_.layers[i];
      Matrix h = rms_norm(x, layer.attention_norm);
      const Matrix q = project(h, layer.q);
      const Matrix k = project(h, layer.k);
      const Matrix v = project(h, layer.v);
      x += project(streams_.empty() ? attention_[i](q, k, v, angles, fr::Positions::in_order())
                                    : streams_[i](q, k, v),
                   layer.output);
      h = rms_norm(x, layer.mlp_norm);
      const Matrix gate = project(h, layer.gate);
      x += project(gate.array() / (1 + (-gate.array()).exp()) * project(h, layer.up).array(),
                   layer.down);
    }
    position_ += x.rows();
    return project(rms_norm(x, model_.final_norm),
                   model_.unembedding.size() > 0 ? model_.unembedding : model_.embedding);
  }

  /// Rotates later tokens by another plan of the same geometry. A stream keeps its first plan.
  void switch_to(const fr::Plan& plan) { plan_ = plan; }

  /// In preparing angles, and in the calls that rotate Q and K and write the cache.
  std::chrono::duration<double> rope_time() const {
    std::chrono::duration<double> total = angle_time_;
    for (const Attention& layer : attention_) total += layer.rope_time();
    return total;
  }

 private:
  static Matrix project(const Matrix& x, const Matrix& weights) { return x * weights.transpose(); }

  Matrix rms_norm(Matrix x, const Matrix& weights) const {
    for (auto row : x.rowwise())
      row = row.cwiseProduct(weights) /
            std::sqrt(row.squaredNorm() / static_cast<float>(x.cols()) + model_.epsilon);
    return x;
  }

  /// Once for all layers.
  fr::Table<float> prepare_angles(Index tokens) {
    const auto start = std::chrono::steady_clock::now();
    angles_.resize(tokens, 2 * plan_.pairs());
    const fr::Table<float> table = fr::prepared_table(plan_, angles_.data(), tokens);
    require(fr::fill(table, plan_, fr::Positions::starting_at(position_)));
    if (precision_ == AnglePrecision::float32) overwrite_as_most_engines_do();
    angle_time_ += std::chrono::steady_clock::now() - start;
    return table;
  }

  void overwrite_as_most_engines_do() {
    const auto magnitude = static_cast<float>(plan_.magnitude());
    for (Index t = 0; t < angles_.rows(); ++t) {
      for (Index i = 0; i < plan_.pairs(); ++i) {
        const float angle =
            static_cast<float>(position_ + t) * static_cast<float>(plan_.frequency(i));
        angles_(t, i) = magnitude * std::cos(angle);
        angles_(t, plan_.pairs() + i) = magnitude * std::sin(angle);
      }
    }
  }

  const Model& model_;
  fr::Plan plan_;
  AnglePrecision precision_ = AnglePrecision::exact;
  Index position_ = 0;
  std::vector<Attention> attention_;
  std::vector<StreamingAttention> streams_;  // In its place.
  Matrix angles_;
  std::chrono::duration<double> angle_time_{};
};

/// The negative log-likelihood of the `ids` that follow rows of logits, from that of `ids[first]`
/// on.
inline double surprise(const Matrix& logits, const std::vector<Index>& ids, std::size_t first = 0) {
  double sum = 0;
  std::size_t next = first + 1;
  for (Index t = 0; t < logits.rows() && next < ids.size(); ++t, ++next) {
    Eigen::ArrayXd row = logits.row(t).cast<double>();
    row -= row.maxCoeff();
    sum += std::log(row.exp().sum()) - row[ids[next]];
  }
  return sum;
}

/// Of each token but the first, given those before it.
inline double perplexity(double total_surprise, const std::vector<Index>& ids) {
  if (ids.size() < 2) throw std::runtime_error("a perplexity needs at least two tokens");
  return std::exp(total_surprise / static_cast<double>(ids.size() - 1));
}

struct Reading {
  double surprise = 0;
  Matrix logits;  ///< A row for the last token, or for each.
};

enum class KeptLogits { last, all };

/// Feeds a prompt, or its tokens from `begin` to `end`. It goes in pieces, since attention takes
/// memory for each new token times each cached one.
inline Reading read_prompt(Decoder& decoder, const std::vector<Index>& ids, KeptLogits kept,
                           std::size_t begin = 0, std::size_t end = SIZE_MAX) {
  decoder.check(ids);
  constexpr std::size_t piece = 256;
  end = std::min(end, ids.size());
  Reading reading;
  for (std::size_t first = begin; first < end; first += piece) {
    const Matrix logits =
        decoder.feed({ids.data() + first, ids.data() + std::min(first + piece, end)});
    reading.surprise += surprise(logits, ids, first);
    if (kept == KeptLogits::all) {
      // Only the first piece changes the size.
      reading.logits.resize(static_cast<Index>(end - begin), logits.cols());
      reading.logits.middleRows(static_cast<Index>(first - begin), logits.rows()) = logits;
    } else {
      reading.logits = logits.bottomRows(1);
    }
  }
  return reading;
}

/// Continues greedily from the logits of the last token that `decoder` was fed.
inline std::vector<Index> generate(Decoder& decoder, Matrix logits, Index count) {
  std::vector<Index> ids(static_cast<std::size_t>(count));
  for (Index& id : ids) {
    logits.row(logits.rows() - 1).maxCoeff(&id);
    if (&id != &ids.back()) logits = decoder.feed({id});
  }
  return ids;
}

}  // namespace example
