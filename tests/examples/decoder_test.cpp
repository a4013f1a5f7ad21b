// A tiny saved Llama with YaRN, against the logits that transformers gave: data/make_tiny_llama.py.

#include "../../examples/decoder/decoder.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "support/cases.hpp"
#include "support/values.hpp"

namespace example::decoder_test {

namespace fs = std::filesystem;
using fr::test::close_to;
using fr::test::doubles;

const fs::path saved = fs::path(FASTROPE_TEST_DATA) / "tiny_llama";

TEST(DecoderExample, AgreesWithTransformersWhereverItStarts) {
  const fr::test::Json expected = fr::test::read_json(saved / "expected.json");
  const std::vector<Index> ids = expected["ids"];
  const Model model = load_model(saved);
  for (const Index start : {0, 10'000'000}) {
    Decoder decoder(model, *model.rope.plan(), 60, start);
    const Matrix logits = decoder.feed(ids);
    EXPECT_TRUE(close_to(doubles(logits.data(), logits.size()), expected["logits"], 1e-4));
    EXPECT_NEAR(perplexity(surprise(logits, ids), ids), expected["perplexity"], 1e-3);
    EXPECT_EQ(generate(decoder, logits, 12), expected["generated"].get<std::vector<Index>>());
    EXPECT_THROW(decoder.feed({24}), std::runtime_error);
  }
}

TEST(DecoderExample, AStreamAgreesWithTransformersUntilItsWindowSlides) {
  const fr::test::Json expected = fr::test::read_json(saved / "expected.json");
  const std::vector<Index> ids = expected["ids"];
  const Model model = load_model(saved);
  Decoder decoder(model, *model.rope.plan(),
                  Stream{static_cast<Index>(ids.size()) - 2, 2, KeyCache::shifted_double});
  const Matrix logits = decoder.feed(ids);
  EXPECT_TRUE(close_to(doubles(logits.data(), logits.size()), expected["logits"], 1e-4));
  EXPECT_TRUE(decoder.feed(ids).allFinite());
}

TEST(DecoderExample, ReadsALongPromptInPiecesAsItWouldAtOnce) {
  const Model model = load_model(saved);
  std::vector<Index> ids;
  for (Index t = 0; t < 513; ++t) ids.push_back(t * t % 23);
  const auto fresh = [&] { return Decoder(model, *model.rope.plan(), 513); };
  const Matrix expected = fresh().feed(ids);
  for (const auto& [kept, rows] : {std::pair{KeptLogits::all, 513}, {KeptLogits::last, 1}}) {
    Decoder decoder = fresh();
    const Reading reading = read_prompt(decoder, ids, kept);
    ASSERT_EQ(reading.logits.rows(), rows);
    EXPECT_LT((reading.logits - expected.bottomRows(rows)).cwiseAbs().maxCoeff(), 1e-4);
    EXPECT_NEAR(reading.surprise, surprise(expected, ids), 1e-2);
  }
  Decoder decoder = fresh();
  const double start = read_prompt(decoder, ids, KeptLogits::last, 0, 100).surprise;
  const Reading rest = read_prompt(decoder, ids, KeptLogits::all, 100);
  ASSERT_EQ(rest.logits.rows(), 413);
  EXPECT_LT((rest.logits - expected.bottomRows(413)).cwiseAbs().maxCoeff(), 1e-4);
  EXPECT_NEAR(start + rest.surprise, surprise(expected, ids), 1e-2);
}

/// The error from loading a copy of the model in which `edit` has changed one file's bytes.
template <class Edit>
std::string error_after(const char* name, const Edit& edit) {
  const fs::path copy = fs::path(testing::TempDir()) / "fastrope_damaged_model";
  fs::remove_all(copy);
  fs::copy(saved, copy);
  std::ifstream original(saved / name, std::ios::binary);
  std::ofstream(copy / name, std::ios::binary)
      << edit(std::string(std::istreambuf_iterator<char>(original), {}));
  std::string message = "no error";
  try {
    load_model(copy);
  } catch (const std::runtime_error& error) {
    message = error.what();
  }
  fs::remove_all(copy);
  return message;
}

TEST(DecoderExample, NamesWhatIsWrongWithADamagedFolder) {
  using testing::HasSubstr;
  const char* const weights = "model.safetensors";
  const auto cut_to = [](std::size_t size) {
    return [size](const std::string& bytes) { return bytes.substr(0, size); };
  };
  const auto replacing = [](const std::string& from, const char* to) {
    return [=](std::string bytes) { return bytes.replace(bytes.find(from), from.size(), to); };
  };
  EXPECT_THAT(error_after(weights, cut_to(20000)), HasSubstr("truncated"));
  EXPECT_THAT(error_after(weights, cut_to(100)), HasSubstr("truncated"));
  EXPECT_THAT(error_after(weights, cut_to(0)), HasSubstr("not a safetensors file"));
  EXPECT_THAT(
      error_after(weights,
                  [](const std::string&) { return "version https://git-lfs.github.com/spec/v1"; }),
      HasSubstr("not a safetensors file"));
  EXPECT_THAT(error_after(weights, replacing("\"shape\"", "\"shope\"")),
              HasSubstr("header is malformed"));
  EXPECT_THAT(error_after(weights, replacing("\"BF16\"", "\"BOOL\"")),
              HasSubstr("not F32, F16 or BF16"));
  EXPECT_THAT(error_after(weights, replacing("\"BF16\"", "\"F32\" ")),
              HasSubstr("wrong number of bytes"));
  EXPECT_THAT(error_after(weights, replacing("model.norm", "model.nerm")),
              HasSubstr("no tensor model.norm.weight"));
  EXPECT_THAT(error_after(weights, replacing("layers.1.mlp.up", "layers.0.mlp.up")),
              HasSubstr("model.layers.0.mlp.up_proj.weight is named twice"));
  EXPECT_THAT(error_after("config.json", cut_to(50)), HasSubstr("not valid JSON"));
  EXPECT_THAT(error_after("config.json", replacing("\"llama\"", "\"qwen2\"")),
              HasSubstr("only model_type llama"));
  EXPECT_THAT(error_after("config.json", replacing("\"vocab_size\": 24", "\"vocab_size\": 25")),
              HasSubstr("shape"));
}

}  // namespace example::decoder_test
