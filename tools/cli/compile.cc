// `stepc compile` and `stepc check`.

#include <filesystem>

#include "compiler/check.h"
#include "compiler/compiler.h"
#include "llvm/Support/FormatVariadic.h"
#include "runtime/support/files.h"
#include "tools/cli/commands.h"

namespace stepc::cli {

using llvm::LogicalResult;

namespace {

LogicalResult withSource(const std::string& path, llvm::function_ref<LogicalResult(Source)> use) {
  absl::StatusOr<std::string> text = readFile(path == "-" ? "/dev/stdin" : path);
  if (!text.ok()) return fail(text.status().message());
  return use({*text, path == "-" ? llvm::StringRef("<stdin>") : path});
}

}  // namespace

LogicalResult compileFile(const std::string& input, std::string output,
                          const PipelineOptions& options) {
  if (output.empty()) {
    if (input == "-") return fail("name the artifact with -o");
    output = std::filesystem::path(input).filename().replace_extension(".stepc");
  }
  if (std::error_code ignored; std::filesystem::equivalent(input, output, ignored)) {
    return fail("the artifact would overwrite its source, " + input);
  }
  return withSource(input, [&](Source source) {
    llvm::FailureOr<CompiledStep> step = compile(source, options, printDiagnostic);
    if (failed(step)) return llvm::failure();
    absl::Status written = writeFileAtomically(output, step->artifact);
    if (!written.ok()) return fail(written.message());
    llvm::errs() << "wrote " << output << " (cache " << (step->wasCached ? "hit" : "miss") << ")\n";
    return llvm::success();
  });
}

LogicalResult checkFile(const std::string& input, const PipelineOptions& options, uint64_t seed) {
  return withSource(input, [&](Source source) {
    return check(source, options, seed, printDiagnostic,
                 [](llvm::StringRef pass, llvm::StringRef verdict) {
                   llvm::outs() << llvm::formatv("{0,-24}{1}\n", pass, verdict);
                   llvm::outs().flush();
                 });
  });
}

}  // namespace stepc::cli
