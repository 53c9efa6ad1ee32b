// Another project's mlir-opt, with stepc's dialects and passes. Its own would go beside them.

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "stepc/passes/registration.h"

int main(int argc, char** argv) {
  mlir::DialectRegistry registry;
  stepc::registerDialects(registry);
  stepc::registerPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "example-opt\n", registry));
}
