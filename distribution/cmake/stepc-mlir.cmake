# stepc::mlir is the dialects and passes, for a tool that links MLIR itself.
# stepc::plugin is their headers alone, for a plugin, which takes all code from stepc-opt.

if(TARGET stepc::mlir)
  return()
endif()

# LLVM's package tests the C compiler.
enable_language(C)
find_package(MLIR 21.1 QUIET CONFIG)
if(NOT MLIR_FOUND)
  return()
endif()

add_library(stepc::plugin INTERFACE IMPORTED)
target_compile_features(stepc::plugin INTERFACE cxx_std_20)
target_include_directories(stepc::plugin INTERFACE
  "${stepc_PREFIX}/include" ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})

add_library(stepc::mlir STATIC IMPORTED)
set_target_properties(stepc::mlir PROPERTIES
  IMPORTED_LOCATION "${stepc_PREFIX}/lib/libstepc_mlir.a")
target_link_libraries(stepc::mlir INTERFACE stepc::plugin)
if(MLIR_LINK_MLIR_DYLIB)
  target_link_libraries(stepc::mlir INTERFACE MLIR)
else()
  target_link_libraries(stepc::mlir INTERFACE
    MLIRArithDialect MLIRDialectUtils MLIRIR MLIRMathDialect MLIRParser MLIRPass MLIRTransforms)
endif()
