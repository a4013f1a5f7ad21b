// From a config and an image's size to rotated Q and K, in the vision tower and in the text model.
// It is for models with M-RoPE, such as Qwen-VL, GLM-V and ERNIE-VL.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <fstream>
#include <iterator>
#include <numeric>
#include <string>
#include <vector>

#include <fastrope/hf_config.hpp>

#include "checked.hpp"
#include "decimal.hpp"
#include "output.hpp"

namespace fr = fastrope;
using example::require;
using example::value_of;

namespace {

/// Rotates heads of ones, and prints the score of the last token's query with the first one's key.
void rotate_and_show(const char* name, const fr::Plan& plan, const fr::Positions& positions,
                     fr::Index tokens) {
  constexpr fr::Index heads = 2;
  const fr::Index head_dim = plan.spec().head_dim;
  std::vector<float> q(static_cast<std::size_t>(tokens * heads * head_dim), 1);
  std::vector<float> k = q;
  require(fr::rotate(plan, positions, fr::token_major(q.data(), tokens, heads, head_dim),
                     fr::token_major(k.data(), tokens, heads, head_dim)));
  const double score = std::inner_product(q.end() - head_dim, q.end(), k.begin(), 0.0);
  std::printf("%s: %lld tokens, heads of %lld, q.k %.3f\n", name, static_cast<long long>(tokens),
              static_cast<long long>(head_dim), score);
}

void run(const std::string& config, fr::Index height, fr::Index width) {
  const fr::ModelRope model = value_of(fr::read_hf_config(config));
  const fr::ModelRope tower = value_of(model.tower("vision"));
  const fr::PatchLayout layout = value_of(tower.patch_layout());

  // The image processor resizes to whole blocks of patches.
  const fr::Index block_pixels = std::max<fr::Index>(layout.block * layout.patch_size, 1);
  const fr::Index rows = (height + block_pixels / 2) / block_pixels * layout.block;
  const fr::Index columns = (width + block_pixels / 2) / block_pixels * layout.block;

  const std::vector<double> coordinates = value_of(layout.positions(rows, columns));
  const fr::Index patches = static_cast<fr::Index>(coordinates.size()) / layout.axes();
  rotate_and_show("tower", value_of(tower.plan()),
                  fr::Positions::token_major(coordinates.data(), patches, layout.axes()), patches);

  const fr::PromptPositions prompt =
      value_of(model.prompt_positions({fr::Segment::text(4), fr::Segment::image(rows, columns)}));
  rotate_and_show("text", value_of(model.plan({}, prompt.tokens())), prompt.positions(),
                  prompt.tokens());
  std::printf("the next token stands at %g\n", prompt.next);
}

}  // namespace

int main(int argc, char** argv) try {
  std::string path;
  fr::Index height = 0;
  fr::Index width = 0;
  CLI::App app("Rotates an image's patches in a model's tower, and a prompt with it in its text.");
  app.add_option("config", path, "The model's config.json")->required()->check(CLI::ExistingFile);
  app.add_option("height", height, "In pixels")
      ->transform(CLI::Validator(example::as_decimal, ""))
      ->required()
      ->check(CLI::Range(1, 8192));
  app.add_option("width", width, "In pixels")
      ->transform(CLI::Validator(example::as_decimal, ""))
      ->required()
      ->check(CLI::Range(1, 8192));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return example::finish(app.exit(error));
  }

  std::ifstream file(path);
  run(std::string(std::istreambuf_iterator<char>(file), {}), height, width);
  return example::finish();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
