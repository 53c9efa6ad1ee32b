include "mlir/Pass/PassBase.td"

def EmitCpuKernels : Pass<"emit-cpu-kernels", "::mlir::ModuleOp"> {
  let summary = "Replaces an exec module by the loops that a CPU runs for its kernels";
  let description = [{
    Each distinct launch, scatter or strided copy becomes a function in the `scf`, `vector` and
    `arith` dialects, with its number of work items as an attribute. This is what the compiler
    lowers to LLVM, once it has expanded the math functions.
  }];
  let options = [ListOption<"features", "features", "std::string",
                            "What the processor has beyond plain x86-64, such as avx2">];
}

def EmitPtx : Pass<"emit-ptx", "::mlir::ModuleOp"> {
  let summary = "Writes the kernels of an exec module as PTX";
  let description = [{
    It leaves the module as it is. A scatter is an error.
  }];
  let options = [
    Option<"architecture", "arch", "std::string", [{"sm_90"}], "The GPU's architecture">,
    Option<"output", "output", "std::string", [{"-"}], "The file to write">,
    Option<"libdevice", "libdevice", "std::string", "",
           "The path of libdevice.10.bc; by default it is under $STEPC_CUDA">,
  ];
}
