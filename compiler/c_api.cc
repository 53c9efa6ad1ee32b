#include <malloc.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/check.h"
#include "compiler/compiler.h"
#include "compiler/include/stepc/compiler.h"
#include "compiler/own_image.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

static_assert(static_cast<int>(stepc::Severity::Remark) == STEPC_REMARK &&
              static_cast<int>(stepc::Severity::Warning) == STEPC_WARNING &&
              static_cast<int>(stepc::Severity::Error) == STEPC_ERROR);

struct stepc_compiler {
  stepc::DiagnosticHandler handler;
  stepc::ProgressHandler progress;
  stepc::PipelineOptions options;
};

struct stepc_output {
  std::string bytes;
  bool wasCached = false;
  std::optional<std::string> missReason = std::nullopt;
};

namespace {

constexpr int32_t kFailed = 1;

int32_t fail(const stepc_compiler* compiler, const std::string& message) {
  if (compiler != nullptr) compiler->handler(stepc::Severity::Error, message);
  return kFailed;
}

/// No exception gets past this.
int32_t attempt(const stepc_compiler* compiler, llvm::function_ref<int32_t()> work) {
  try {
    return work();
  } catch (const std::exception& error) {
    return fail(compiler, std::string("the compiler failed: ") + error.what());
  }
}

stepc::Source sourceOf(const char* text, size_t size, const char* name) {
  return {{text, size}, name != nullptr ? name : "<source>"};
}

/// `make` gives null once it has reported an error.
int32_t produce(const stepc_compiler* compiler, const char* source, stepc_output** output,
                llvm::function_ref<stepc_output*()> make) {
  if (output != nullptr) *output = nullptr;
  if (compiler == nullptr || source == nullptr || output == nullptr) {
    return fail(compiler, "the compiler needs a source, and somewhere to put its output");
  }
  return attempt(compiler, [&] { return (*output = make()) == nullptr ? kFailed : 0; });
}

bool convert(const stepc_named_tensor* tensors, size_t count,
             std::vector<stepc::CheckData::Tensor>& converted) {
  if (tensors == nullptr) return count == 0;
  for (const auto& [name, data, size] : llvm::ArrayRef(tensors, count)) {
    if (name == nullptr || (data == nullptr && size != 0)) return false;
    converted.push_back({name, {static_cast<const char*>(data), size}});
  }
  return true;
}

/// Fields that the caller's header did not have yet are zero.
bool convert(const stepc_check_data* given, stepc::CheckData& converted) {
  if (given->struct_size == 0) return false;
  stepc_check_data data{};
  std::memcpy(&data, given, std::min(given->struct_size, sizeof data));
  converted.seed = data.seed;
  return convert(data.inputs, data.input_count, converted.inputs) &&
         convert(data.states, data.state_count, converted.states);
}

}  // namespace

int32_t stepc_compiler_api_version(void) { return STEPC_COMPILER_API_VERSION; }

stepc_compiler* stepc_compiler_create(stepc_diagnostic_handler handler, void* user) {
  auto forward = [=](stepc::Severity severity, const std::string& message) {
    if (handler != nullptr) handler(user, static_cast<int32_t>(severity), message.c_str());
  };
  return new (std::nothrow) stepc_compiler{forward, nullptr, {}};
}

void stepc_compiler_destroy(stepc_compiler* compiler) {
  if (compiler == nullptr) return;
  delete compiler;
  // Training comes next, and its peak should not stand on what compiling left.
  malloc_trim(0);
  stepc::releaseReadOnlyPages();
}

int32_t stepc_compiler_set_option(stepc_compiler* compiler, const char* name, const char* value) {
  if (compiler == nullptr || name == nullptr || value == nullptr) {
    return fail(compiler, "an option needs a name and a value");
  }
  return attempt(compiler, [&] {
    llvm::Error error = stepc::setOption(compiler->options, name, value);
    return error ? fail(compiler, toString(std::move(error))) : 0;
  });
}

void stepc_compiler_set_progress_handler(stepc_compiler* compiler, stepc_progress_handler handler,
                                         void* user) {
  if (compiler == nullptr) return;
  compiler->progress = [=](const stepc::Progress& now) {
    return handler == nullptr || handler(user, now.phase.c_str(), now.done, now.total) == 0;
  };
}

const void* stepc_output_data(const stepc_output* output) {
  return output != nullptr ? output->bytes.c_str() : nullptr;
}

size_t stepc_output_size(const stepc_output* output) {
  return output != nullptr ? output->bytes.size() : 0;
}

int32_t stepc_output_was_cached(const stepc_output* output) {
  return output != nullptr && output->wasCached ? 1 : 0;
}

const char* stepc_output_miss_reason(const stepc_output* output) {
  return output != nullptr && output->missReason ? output->missReason->c_str() : nullptr;
}

void stepc_output_destroy(stepc_output* output) { delete output; }

int32_t stepc_compiler_compile(stepc_compiler* compiler, const char* source, size_t source_size,
                               const char* source_name, stepc_output** artifact) {
  return produce(compiler, source, artifact, [&]() -> stepc_output* {
    llvm::FailureOr<stepc::CompiledStep> step =
        stepc::compile(sourceOf(source, source_size, source_name), compiler->options,
                       compiler->handler, compiler->progress);
    if (failed(step)) return nullptr;
    return new stepc_output{std::move(step->artifact), !step->missReason, step->missReason};
  });
}

int32_t stepc_compiler_print_ir(stepc_compiler* compiler, const char* source, size_t source_size,
                                const char* source_name, const char* after, stepc_output** text) {
  return produce(compiler, source, text, [&]() -> stepc_output* {
    std::optional<llvm::StringRef> pass;
    if (after != nullptr) pass = after;
    llvm::FailureOr<std::string> printed =
        stepc::printIr(sourceOf(source, source_size, source_name), compiler->options, pass,
                       compiler->handler, compiler->progress);
    return failed(printed) ? nullptr : new stepc_output{std::move(*printed)};
  });
}

int32_t stepc_compiler_check(stepc_compiler* compiler, const char* source, size_t source_size,
                             const char* source_name, const stepc_check_data* data,
                             stepc_output** verdicts) {
  return produce(compiler, source, verdicts, [&]() -> stepc_output* {
    namespace json = llvm::json;
    stepc::CheckData given;
    if (data != nullptr && !convert(data, given)) {
      fail(compiler,
           "the data to check on needs its struct_size, and each tensor a name and bytes");
      return nullptr;
    }
    json::Array passes;
    auto note = [&](llvm::StringRef pass, llvm::StringRef verdict) {
      passes.push_back(json::Object{{"name", pass.str()}, {"verdict", verdict.str()}});
    };
    if (failed(stepc::check(sourceOf(source, source_size, source_name), compiler->options, given,
                            note, compiler->handler, compiler->progress))) {
      return nullptr;
    }
    return new stepc_output{
        llvm::formatv("{0}", json::Value(json::Object{{"passes", std::move(passes)}}))};
  });
}
