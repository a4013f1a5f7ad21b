#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <string>

#include "check.hpp"
#include "plot.hpp"
#include "recommend.hpp"
#include "show.hpp"

namespace inspect {
namespace {

constexpr const char* examples = R"(Examples:
  fastrope-inspect show Llama-3.1-8B/
  fastrope-inspect check model.gguf --length 131072 --json
  fastrope-inspect recommend Qwen2.5-7B/config.json --length 131072
  fastrope-inspect recommend --head-dim 128 --pairing half --length 32768
  fastrope-inspect plot --head-dim 128 --pairing half --trained-length 4096 --length 32768 -o pictures)";

using Command = Report (*)(const Input&, const Options&);

void add_options(CLI::App& command, Options& options) {
  const auto length = CLI::Range(Index{1}, fr::analysis::max_length);
  CLI::Option* const path =
      command.add_option("model", options.path, "A config.json, a folder with one, or a GGUF file");
  command
      .add_option_function<std::string>(
          "--pairing",
          [&](const std::string& name) {
            options.pairing = name == "half" ? fr::Pairing::half : fr::Pairing::interleaved;
          },
          "Of the weights, in place of the model type's")
      ->check(CLI::IsMember({"half", "interleaved"}));
  command.add_option("--like", options.like, "A known type or architecture, for an unknown one")
      ->needs(path);
  command.add_option("--length", options.length, "The context to run at; by default the model's")
      ->check(length);
  command
      .add_option("--trained-length", options.trained_length,
                  "The context before any scaling; by default the model's")
      ->check(length);
  command.add_option("--layer-type", options.layer_type, "Such as sliding_attention");
  command.add_flag("--json", options.json, "Print JSON");

  const auto instead = [&](const char* name, auto& value, const char* help) {
    return command.add_option(name, value, help)->excludes(path)->group("Instead of a model");
  };
  instead("--head-dim", options.spec.head_dim, "Channels in a head");
  instead("--base", options.spec.base, "rope_theta; by default 10000");
  instead("--rotary-dim", options.spec.rotary_dim, "Channels that rotate; by default the rest");
  instead("--rotary-offset", options.spec.rotary_offset, "The first of them");
  CLI::Option* const scaling =
      instead("--scaling", options.scaling, "The policy")
          ->check(CLI::IsMember({"linear", "ntk", "dynamic", "yarn", "llama3"}));
  scaling->needs(instead("--factor", options.factor, "Its factor")->needs(scaling));
}

int run(int argc, char** argv) {
  Options options;
  Command chosen = nullptr;
  CLI::App app("Shows, checks and extends a model's rotary position embedding.",
               "fastrope-inspect");
  app.footer(examples)->require_subcommand(1);
  app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
    return std::string("fastrope-inspect: ") + error.what() + "; see --help\n";
  });
  const auto add = [&](const char* name, const char* help, Command command) {
    CLI::App* const added =
        app.add_subcommand(name, help)->callback([&chosen, command] { chosen = command; });
    add_options(*added, options);
    return added;
  };
  add("show", "Each layer type's plan, and the C++ that makes it", show);
  add("check", "Diagnostics; exits with 1 if there is an error", check);
  add("recommend", "Config keys for --length; with no trained length, for a new model", recommend);
  add("plot", "SVG pictures of the spectrum, decay, phases and attention", plot)
      ->add_option("-o,--output", options.output, "The folder to write to");
  CLI11_PARSE(app, argc, argv);

  const Report report = chosen(read_input(options), options);
  const std::string output =
      options.json ? report.json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"
                   : report.text;
  std::fputs(output.c_str(), stdout);
  return report.failed ? 1 : 0;
}

}  // namespace
}  // namespace inspect

int main(int argc, char** argv) try {
  return inspect::run(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "fastrope-inspect: %s\n", error.what());
  return 1;
}
