#include <malloc.h>

#include <exception>

#include "compiler/compiler.h"
#include "compiler/include/stepc/compiler.h"
#include "compiler/own_image.h"

static_assert(static_cast<int>(stepc::Severity::Remark) == STEPC_REMARK &&
              static_cast<int>(stepc::Severity::Warning) == STEPC_WARNING &&
              static_cast<int>(stepc::Severity::Error) == STEPC_ERROR);

struct stepc_compiler {
  stepc::DiagnosticHandler handler;
  stepc::PipelineOptions options;
};

struct stepc_output {
  std::string bytes;
  bool wasCached;
};

namespace {

constexpr int32_t kFailed = 1;

int32_t fail(const stepc_compiler* compiler, const std::string& message) {
  if (compiler != nullptr) compiler->handler(stepc::Severity::Error, message);
  return kFailed;
}

stepc::Source sourceOf(const char* text, size_t size, const char* name) {
  return {{text, size}, name != nullptr ? name : "<source>"};
}

/// `make` gives null once it has reported an error. No exception gets past this.
int32_t produce(const stepc_compiler* compiler, const char* source, stepc_output** output,
                llvm::function_ref<stepc_output*()> make) {
  if (compiler == nullptr || source == nullptr || output == nullptr) {
    return fail(compiler, "the compiler needs a source, and somewhere to put its output");
  }
  *output = nullptr;
  try {
    *output = make();
  } catch (const std::exception& error) {
    return fail(compiler, std::string("the compiler failed: ") + error.what());
  }
  return *output == nullptr ? kFailed : 0;
}

}  // namespace

int32_t stepc_compiler_api_version(void) { return STEPC_COMPILER_API_VERSION; }

stepc_compiler* stepc_compiler_create(stepc_diagnostic_handler handler, void* user) {
  auto forward = [=](stepc::Severity severity, const std::string& message) {
    if (handler != nullptr) handler(user, static_cast<int32_t>(severity), message.c_str());
  };
  return new stepc_compiler{forward, {}};
}

void stepc_compiler_destroy(stepc_compiler* compiler) {
  delete compiler;
  // Training comes next, and its peak should not stand on what compiling left.
  malloc_trim(0);
  stepc::releaseReadOnlyPages();
}

int32_t stepc_compiler_set_option(stepc_compiler* compiler, const char* name, const char* value) {
  if (compiler == nullptr || name == nullptr || value == nullptr) {
    return fail(compiler, "an option needs a name and a value");
  }
  llvm::Error error = stepc::setOption(compiler->options, name, value);
  return error ? fail(compiler, toString(std::move(error))) : 0;
}

const void* stepc_output_data(const stepc_output* output) { return output->bytes.data(); }
size_t stepc_output_size(const stepc_output* output) { return output->bytes.size(); }
int32_t stepc_output_was_cached(const stepc_output* output) { return output->wasCached ? 1 : 0; }
void stepc_output_destroy(stepc_output* output) { delete output; }

int32_t stepc_compiler_compile(stepc_compiler* compiler, const char* source, size_t source_size,
                               const char* source_name, stepc_output** artifact) {
  return produce(compiler, source, artifact, [&]() -> stepc_output* {
    llvm::FailureOr<stepc::CompiledStep> step = stepc::compile(
        sourceOf(source, source_size, source_name), compiler->options, compiler->handler);
    return failed(step) ? nullptr : new stepc_output{std::move(step->artifact), step->wasCached};
  });
}

int32_t stepc_compiler_print_ir(stepc_compiler* compiler, const char* source, size_t source_size,
                                const char* source_name, const char* after, stepc_output** text) {
  return produce(compiler, source, text, [&]() -> stepc_output* {
    std::optional<llvm::StringRef> pass;
    if (after != nullptr) pass = after;
    llvm::FailureOr<std::string> printed = stepc::printIr(
        sourceOf(source, source_size, source_name), compiler->options, pass, compiler->handler);
    return failed(printed) ? nullptr : new stepc_output{std::move(*printed), /*wasCached=*/false};
  });
}
