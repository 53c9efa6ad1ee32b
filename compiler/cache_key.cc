#include "compiler/cache_key.h"

#include "compiler/codegen/cpu.h"
#include "compiler/own_image.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "mlir/IR/OperationSupport.h"

namespace stepc {
namespace {

std::string describeTarget(const PipelineOptions& options) {
  if (options.sm != 0) return "sm_" + std::to_string(options.sm);
  codegen::CpuTarget target = codegen::CpuTarget::ofLevel(options.cpuLevel);
  return target.processor + " (" + llvm::join(target.features, ",") + ")";
}

std::string hashWithoutTarget(PipelineOptions options) {
  options.sm = 0;
  options.cpuLevel.clear();
  return hashOf({fingerprint(options)});
}

}  // namespace

std::string hashOf(llvm::ArrayRef<llvm::StringRef> parts) {
  llvm::BLAKE3 hash;
  for (llvm::StringRef part : parts) {
    hash.update(std::to_string(part.size()) + ":");
    hash.update(part);
  }
  return llvm::toHex(hash.final<20>(), /*LowerCase=*/true);
}

std::string hashOf(mlir::ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, mlir::OpPrintingFlags().assumeVerified().useLocalScope());
  return hashOf({text});
}

std::optional<CacheKey> CacheKey::of(mlir::ModuleOp module, const PipelineOptions& options) {
  if (buildId().empty()) return std::nullopt;
  std::string program = hashOf(module);
  return CacheKey{.program = program,
                  .options = hashWithoutTarget(options),
                  .target = describeTarget(options),
                  .compiler = llvm::toHex(buildId(), /*LowerCase=*/true),
                  .digest = hashOf({program, fingerprint(options)})};
}

std::string CacheKey::name() const { return hashOf({digest, compiler, target}); }

}  // namespace stepc
