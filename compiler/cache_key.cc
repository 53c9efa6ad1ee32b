#include "compiler/cache_key.h"

#include "compiler/codegen/cpu.h"
#include "compiler/own_image.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "mlir/IR/OperationSupport.h"

namespace stepc {
namespace {

std::string hashOf(llvm::ArrayRef<llvm::StringRef> parts) {
  llvm::BLAKE3 hash;
  for (llvm::StringRef part : parts) {
    hash.update(std::to_string(part.size()) + ":");
    hash.update(part);
  }
  return llvm::toHex(hash.final<20>(), /*LowerCase=*/true);
}

}  // namespace

std::string digestOf(mlir::ModuleOp module, const PipelineOptions& options) {
  std::string program;
  llvm::raw_string_ostream stream(program);
  module.print(stream, mlir::OpPrintingFlags().assumeVerified().useLocalScope());
  return hashOf({program, fingerprint(options)});
}

std::optional<std::string> cacheKey(const std::string& digest, const PipelineOptions& options) {
  if (buildId().empty()) return std::nullopt;
  if (options.sm != 0) return hashOf({digest, buildId()});
  codegen::CpuTarget target = codegen::CpuTarget::ofLevel(options.cpuLevel);
  return hashOf({digest, buildId(), target.processor, llvm::join(target.features, ",")});
}

}  // namespace stepc
