cmake_minimum_required(VERSION 3.20)
project(stepc_mlir_example LANGUAGES CXX)

find_package(stepc 0.1 REQUIRED COMPONENTS mlir)

# A pass for `stepc-opt --load-pass-plugin`.
add_library(example_plugin MODULE plugin.cc)
target_link_libraries(example_plugin PRIVATE stepc::plugin)

# A tool of one's own that knows stepc's dialects and passes.
add_executable(example-opt opt.cc)
target_link_libraries(example-opt PRIVATE stepc::mlir MLIROptLib)
