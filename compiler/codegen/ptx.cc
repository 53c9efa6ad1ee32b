#include "compiler/codegen/ptx.h"

#include <limits>

#include "compiler/codegen/gpu/expand.h"
#include "compiler/codegen/gpu/functions.h"
#include "compiler/codegen/gpu/libdevice.h"
#include "compiler/codegen/lowering.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

namespace stepc::codegen {
namespace {

struct Architecture {
  int64_t sm;
  /// Ten times the first version of PTX that knows it. A later one would need a later driver.
  int version;
};

constexpr Architecture kArchitectures[] = {{80, 70}, {86, 71},  {89, 78},
                                           {90, 78}, {100, 86}, {120, 87}};
constexpr Architecture kFirstWithFp8 = {89, 81};

mlir::Operation* findUseOfFp8(mlir::ModuleOp module) {
  mlir::Operation* found = nullptr;
  module.walk([&](mlir::Operation* op) {
    bool usesFp8 =
        llvm::any_of(op->getOperandTypes(), isFp8) || llvm::any_of(op->getResultTypes(), isFp8);
    if (usesFp8 && !found) found = op;
  });
  return found;
}

llvm::FailureOr<int> versionFor(mlir::ModuleOp module, int64_t sm) {
  const auto* known = llvm::find_if(kArchitectures, [&](auto& entry) { return entry.sm == sm; });
  if (known == std::end(kArchitectures)) {
    return mlir::emitError(module.getLoc()) << "unknown architecture sm_" << sm;
  }
  mlir::Operation* fp8 = findUseOfFp8(module);
  if (!fp8 || sm > kFirstWithFp8.sm) return known->version;
  if (sm == kFirstWithFp8.sm) return kFirstWithFp8.version;
  return mlir::emitError(fp8->getLoc())
         << "FP8 needs sm_" << kFirstWithFp8.sm << " or later, and the target is sm_" << sm;
}

/// Inlines libdevice, and leaves vectors only in loads and stores. `instcombine` is left out: it
/// moves arithmetic into the branch of a masked load, which the next load then has to wait for.
void optimize(llvm::Module& module, llvm::TargetMachine& machine) {
  constexpr llvm::StringRef kPipeline =
      "nvvm-reflect,function(nvvm-intr-range,sroa,simplifycfg),cgscc(inline),globaldce,"
      "function(scalarizer,instsimplify,early-cse,simplifycfg,loop-mssa(licm),adce)";
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, kPipeline));
  passes.run(module, modules);
}

}  // namespace

llvm::FailureOr<PtxCode> generatePtx(mlir::ModuleOp module, int64_t sm) {
  llvm::FailureOr<int> version = versionFor(module, sm);
  if (llvm::failed(version)) return llvm::failure();
  mlir::DialectRegistry registry;
  registerEmittedDialects(registry);
  loadDialects(*module.getContext(), registry);

  mlir::OwningOpRef<mlir::ModuleOp> functions = mlir::ModuleOp::create(module.getLoc());
  PtxCode code = gpu::emitFunctions(describeKernels(module), *functions);
  if (code.kernels.empty()) return code;
  for (auto [command, number] : code.kernelOf) {
    if (code.kernels[number].blocks <= std::numeric_limits<int32_t>::max()) continue;
    return mlir::emitError(command->getLoc(), "this needs more blocks than a GPU can launch");
  }
  gpu::expandArithmetic(*functions);
  callMathLibrary(*functions, gpu::kLibdevicePrefix);
  removeRedundantOps(*functions);

  auto machine = createMachine("nvptx64-nvidia-cuda", "sm_" + std::to_string(sm),
                               "+ptx" + std::to_string(*version));
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> lowered = lowerToLlvm(*functions, *machine, context);
  if (!lowered) return llvm::failure();
  for (const PtxKernel& kernel : code.kernels) {
    llvm::Function* function = lowered->getFunction(kernel.symbol);
    function->setCallingConv(llvm::CallingConv::PTX_Kernel);
    function->addFnAttr("nvvm.reqntid", std::to_string(kernel.threads));
  }
  if (llvm::failed(gpu::linkLibdevice(*lowered, module.getLoc()))) return llvm::failure();
  optimize(*lowered, *machine);
  code.text = runBackEnd(*lowered, *machine, llvm::CodeGenFileType::AssemblyFile);
  return code;
}

}  // namespace stepc::codegen
