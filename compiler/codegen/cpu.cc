#include "compiler/codegen/cpu.h"

#include <algorithm>
#include <utility>

#include "compiler/codegen/cpu/emitters.h"
#include "compiler/codegen/cpu/expand.h"
#include "compiler/codegen/cpu/groups.h"
#include "compiler/codegen/cpu/link.h"
#include "compiler/codegen/kernel.h"
#include "compiler/codegen/lowering.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"
#include "mlir/IR/Threading.h"

namespace stepc::codegen {
namespace {

constexpr llvm::StringRef kFeatures[] = {"sse3", "ssse3",   "sse4.1",   "sse4.2",   "popcnt",
                                         "avx",  "avx2",    "fma",      "f16c",     "bmi",
                                         "bmi2", "avx512f", "avx512vl", "avx512bw", "avx512dq"};

/// An object has enough kernels to be worth setting up a back end for, and the linker holds a file
/// descriptor for each. Neither depends on the number of threads, and so the code does not.
constexpr size_t kKernelsPerObject = 6;
constexpr size_t kMostObjects = 64;

bool isKnown(llvm::StringRef processor) {
  return llvm::X86::parseArchX86(processor, /*Only64Bit=*/true) != llvm::X86::CK_None;
}

llvm::LogicalResult verifyTarget(const CpuTarget& target, mlir::Location location) {
  if (!isKnown(target.processor)) {
    return mlir::emitError(location) << "unknown processor '" << target.processor << "'";
  }
  for (const std::string& feature : target.features) {
    if (llvm::is_contained(kFeatures, feature)) continue;
    return mlir::emitError(location) << "unknown processor feature '" << feature << "'";
  }
  return llvm::success();
}

std::vector<std::string> libmFunctions() {
  std::vector<std::string> functions = mathLibraryFunctions();
  // LLVM calls these for a processor that lacks the instruction.
  functions.insert(functions.end(), {"floor", "floorf", "roundeven", "roundevenf", "fma", "fmaf"});
  return functions;
}

std::unique_ptr<llvm::TargetMachine> machineFor(const CpuTarget& target) {
  std::string features = target.features.empty() ? "" : "+" + llvm::join(target.features, ",+");
  return createMachine("x86_64-unknown-linux-gnu", "x86-64", features);
}

std::string compileGroups(const ModuleKernels& described, const CpuTarget& target,
                          std::vector<CpuKernel>& compiled) {
  auto machine = machineFor(target);
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module = cpu::emitGroups(described, compiled, context);
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  return runBackEnd(*module, *machine, llvm::CodeGenFileType::ObjectFile);
}

/// The emitters have hoisted and shared what they can, so no LLVM pass runs before the back end.
llvm::FailureOr<std::string> compileObject(mlir::ModuleOp module, const CpuTarget& target) {
  cpu::expandMath(module, target);
  cpu::expandArithmetic(module, target);
  callMathLibrary(module, "");
  removeRedundantOps(module);

  auto machine = machineFor(target);
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  auto lowered = lowerToLlvm(module, *machine, context);
  if (!lowered) return llvm::failure();
  for (llvm::Function& function : *lowered) {
    function.setDoesNotThrow();
    function.addFnAttr("tune-cpu", target.processor);
  }
  return runBackEnd(*lowered, *machine, llvm::CodeGenFileType::ObjectFile);
}

}  // namespace

CpuTarget CpuTarget::host() {
  CpuTarget target{llvm::sys::getHostCPUName().str(), {}};
  if (!isKnown(target.processor)) target.processor = "x86-64";
  llvm::StringMap<bool> present = llvm::sys::getHostCPUFeatures();
  for (llvm::StringRef feature : kFeatures) {
    if (present.lookup(feature)) target.features.push_back(feature.str());
  }
  return target;
}

CpuTarget CpuTarget::ofLevel(llvm::StringRef level) {
  if (level.empty()) return host();
  CpuTarget target{level.str(), {}};
  llvm::SmallVector<llvm::StringRef> present;
  if (isKnown(level)) llvm::X86::getFeaturesForCPU(level, present);
  // A level lists only its newest features, such as avx2 but not avx.
  llvm::StringMap<bool> implied;
  for (llvm::StringRef feature : present) llvm::X86::updateImpliedFeatures(feature, true, implied);
  for (llvm::StringRef feature : kFeatures) {
    if (llvm::is_contained(present, feature) || implied.lookup(feature))
      target.features.push_back(feature.str());
  }
  return target;
}

bool CpuTarget::has(llvm::StringRef feature) const { return llvm::is_contained(features, feature); }

llvm::FailureOr<CpuCode> generateCpuCode(mlir::ModuleOp module, const CpuTarget& target) {
  if (llvm::failed(verifyTarget(target, module.getLoc()))) return llvm::failure();
  ModuleKernels described = describeKernels(module);
  size_t count = described.kernels.size();
  CpuCode code{"", std::vector<CpuKernel>(count), std::move(described.kernelOf)};
  if (count == 0) return code;

  mlir::DialectRegistry registry;
  registerEmittedDialects(registry);
  loadDialects(*module.getContext(), registry);
  std::vector<std::string> objects(
      std::min(llvm::divideCeil(count, kKernelsPerObject), kMostObjects));
  auto compilePart = [&](size_t part) -> llvm::LogicalResult {
    mlir::OwningOpRef<mlir::ModuleOp> functions = mlir::ModuleOp::create(module.getLoc());
    for (size_t number = part; number < count; number += objects.size()) {
      code.kernels[number] = cpu::emitKernel(described.kernels[number], target, *functions);
    }
    llvm::FailureOr<std::string> object = compileObject(*functions, target);
    if (llvm::succeeded(object)) objects[part] = std::move(*object);
    return object;
  };
  if (llvm::failed(
          mlir::failableParallelForEachN(module.getContext(), 0, objects.size(), compilePart))) {
    return llvm::failure();
  }
  if (!described.groups.empty()) objects.push_back(compileGroups(described, target, code.kernels));

  auto linked = cpu::linkSharedObject(objects, libmFunctions(), module.getLoc());
  if (llvm::failed(linked)) return llvm::failure();
  code.object = std::move(*linked);
  return code;
}

}  // namespace stepc::codegen
