// stepc-opt: mlir-opt with stepc's dialects and passes.

#include "compiler/codegen/passes.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "passes/registration.h"

int main(int argc, char** argv) {
  mlir::DialectRegistry registry;
  stepc::registerDialects(registry);
  mlir::registerTransformsPasses();
  stepc::registerPasses();
  stepc::codegen::registerCodegenPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "stepc's pass driver\n", registry));
}
