// The command line of `stepc`.

#include <exception>
#include <utility>

#include "CLI/CLI.hpp"
#include "llvm/Support/WithColor.h"
#include "tools/cli/commands.h"
#include "version.h"

namespace stepc::cli {

void printDiagnostic(Severity severity, const std::string& message) {
  using llvm::WithColor;
  (severity == Severity::Error     ? WithColor::error()
   : severity == Severity::Warning ? WithColor::warning()
                                   : WithColor::remark())
      << message << "\n";
}

llvm::LogicalResult fail(const llvm::Twine& message) {
  printDiagnostic(Severity::Error, message.str());
  return llvm::failure();
}

namespace {

void addPipelineOptions(CLI::App& command, PipelineOptions& options) {
  for (const OptionInfo& option : allOptions()) {
    auto set = [&](const std::string& value) {
      if (llvm::Error error = setOption(options, option.name, value)) {
        throw CLI::ValidationError("--" + toString(std::move(error)));
      }
    };
    std::string flag = "--" + option.name.str();
    if (option.placeholder.empty()) {
      auto setSwitch = [set](int64_t count) { set(count > 0 ? "true" : "false"); };
      command.add_flag_function(flag, setSwitch, option.description.str());
      continue;
    }
    command.add_option_function<std::string>(flag, set, option.description.str())
        ->type_name(option.placeholder.str())
        ->trigger_on_parse();
  }
}

void addCheckOptions(CLI::App& command, CheckRequest& request) {
  command.add_option("--state", request.states, "A safetensors file of states; may be repeated")
      ->allow_extra_args(false);
  command.add_option("--data", request.data, "A safetensors file of batches, whose first is used");
  command.add_option("--seed", request.seed, "For the state and inputs that are made up");
}

void addReportOptions(CLI::App& command, ReportRequest& request) {
  command.add_option("artifact", request.artifact, "A .stepc file")->required();
  CLI::Option* json = command.add_flag("--json", request.asJson, "Print all of it as JSON");
  command
      .add_flag("--html", request.asHtml,
                "Print it as one web page, with the timeline and the memory curve")
      ->excludes(json);
  command.add_option("-o,--output", request.output, "A file to write, in place of standard output");
  command.add_option("--link", request.link, "Predict the step on this link profile");
  command.add_option("--ranks", request.ranks, "Predict the step on this many ranks")
      ->check(CLI::Range(1, 1 << 20));
}

llvm::LogicalResult run(int argc, char** argv) {
  CLI::App app("Compiles training steps, and explains them.", "stepc");
  app.set_version_flag("--version", "stepc " STEPC_VERSION);
  app.require_subcommand(1);
  std::string input;
  std::string output;
  PipelineOptions options;

  CLI::App* compiling =
      app.add_subcommand("compile", "Compile a step into an artifact for stepc-run");
  compiling->add_option("input", input, "The IR, or - for standard input")->required();
  compiling->add_option("-o,--output", output,
                        "The artifact; by default the input's name with .stepc");
  addPipelineOptions(*compiling, options);

  CheckRequest checkRequest;
  CLI::App* checking = app.add_subcommand("check",
                                          "Interpret a step after every pass, and name the first "
                                          "that changes its result, or the op that overflows");
  checking->add_option("input", input, "The IR, or - for standard input")->required();
  addCheckOptions(*checking, checkRequest);
  addPipelineOptions(*checking, options);

  ReportRequest request;
  addReportOptions(
      *app.add_subcommand(
          "report", "Show an artifact's launches, memory and buckets, and what each pass changed"),
      request);

  std::string action = "list";
  CLI::App* caching = app.add_subcommand("cache", "List or remove the cached steps");
  caching->add_option("action", action)
      ->check(CLI::IsMember({"list", "clear"}))
      ->capture_default_str();

  std::string profile = "link.json";
  CLI::App* calibrating = app.add_subcommand(
      "calibrate", "Under mpiexec, measure the ranks and the link between them for --link");
  calibrating->add_option("-o,--output", profile, "The profile")->capture_default_str();

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return llvm::success(app.exit(error) == 0);
  }
  if (compiling->parsed()) return compileFile(input, output, options);
  if (checking->parsed()) return checkFile(input, options, checkRequest);
  if (calibrating->parsed()) return calibrate(profile);
  if (caching->parsed()) return action == "clear" ? clearCache() : listCache();
  return report(request);
}

}  // namespace
}  // namespace stepc::cli

int main(int argc, char** argv) {
  try {
    return llvm::failed(stepc::cli::run(argc, argv)) ? 1 : 0;
  } catch (const std::exception& error) {
    stepc::cli::printDiagnostic(stepc::Severity::Error, error.what());
    return 1;
  }
}
