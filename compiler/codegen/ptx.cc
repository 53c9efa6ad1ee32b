#include "compiler/codegen/ptx.h"

#include <cstdlib>
#include <mutex>
#include <utility>

#include "compiler/codegen/gpu/emitters.h"
#include "compiler/codegen/lowering.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

namespace stepc::codegen {
namespace {

constexpr llvm::StringRef kLibdevicePrefix = "__nv_";

void initializeBackEnd() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
}

/// The PTX version to write, as LLVM's feature, or nothing for an unknown architecture.
llvm::StringRef versionFor(llvm::StringRef architecture) {
  return llvm::StringSwitch<llvm::StringRef>(architecture)
      .Cases("sm_80", "sm_86", "sm_89", "sm_90", "+ptx80")
      .Case("sm_100", "+ptx86")
      .Default("");
}

llvm::LogicalResult linkLibdevice(llvm::Module& module, std::string path, mlir::Location location) {
  auto isWanted = [](llvm::Function& function) {
    return function.getName().starts_with(kLibdevicePrefix);
  };
  if (llvm::none_of(module, isWanted)) return llvm::success();
  if (path.empty()) {
    const char* toolkit = std::getenv("STEPC_CUDA");
    if (!toolkit) return mlir::emitError(location, "cannot find libdevice: STEPC_CUDA is not set");
    path = std::string(toolkit) + "/nvvm/libdevice/libdevice.10.bc";
  }
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> library =
      llvm::getLazyIRFileModule(path, error, module.getContext());
  if (!library) {
    return mlir::emitError(location)
           << "cannot read libdevice at " << path << ": " << error.getMessage();
  }
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded)) {
    return mlir::emitError(location) << "cannot link libdevice at " << path;
  }
  for (llvm::Function& function : llvm::make_filter_range(module, isWanted)) {
    if (function.isDeclaration()) {
      return mlir::emitError(location) << path << " does not define " << function.getName();
    }
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  return llvm::success();
}

/// Inlines libdevice, and drops its variants for other settings.
void optimize(llvm::Module& module, llvm::TargetMachine& machine) {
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
  builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2).run(module, modules);
}

}  // namespace

void registerPtxDialects(mlir::DialectRegistry& registry) {
  registerEmittedDialects(registry);
  mlir::registerGPUDialectTranslation(registry);
  mlir::registerNVVMDialectTranslation(registry);
}

llvm::FailureOr<std::string> generatePtx(mlir::ModuleOp module, llvm::StringRef architecture,
                                         llvm::StringRef libdevice) {
  mlir::MLIRContext* context = module.getContext();
  llvm::StringRef version = versionFor(architecture);
  if (version.empty()) {
    return mlir::emitError(module.getLoc()) << "unknown architecture '" << architecture
                                            << "': use sm_80, sm_86, sm_89, sm_90 or sm_100";
  }
  mlir::DialectRegistry registry;
  registerPtxDialects(registry);
  loadDialects(*context, registry);

  mlir::OwningOpRef<mlir::gpu::GPUModuleOp> functions =
      mlir::OpBuilder(context).create<mlir::gpu::GPUModuleOp>(module.getLoc(), "kernels");
  for (const Kernel& kernel : describeKernels(module).kernels) {
    if (llvm::failed(gpu::emitKernel(kernel, *functions))) return llvm::failure();
  }
  callMathLibrary(*functions, kLibdevicePrefix);
  removeRedundantOps(*functions);

  mlir::LLVMTypeConverter converter(context);
  mlir::configureGpuToNVVMTypeConverter(converter);
  mlir::RewritePatternSet patterns(context);
  // Its patterns for arithmetic call libdevice's inexact variants, so they come last.
  mlir::populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);
  initializeBackEnd();
  auto machine = createMachine("nvptx64-nvidia-cuda", architecture, version);
  llvm::LLVMContext llvmContext;
  auto lowered = lowerToLlvm(*functions, converter, std::move(patterns), *machine, llvmContext);
  if (!lowered) return llvm::failure();

  if (llvm::failed(linkLibdevice(*lowered, libdevice.str(), module.getLoc())))
    return llvm::failure();
  optimize(*lowered, *machine);
  return runBackEnd(*lowered, *machine, llvm::CodeGenFileType::AssemblyFile);
}

}  // namespace stepc::codegen
