cmake_minimum_required(VERSION 3.20)
project(stepc_cpp_example LANGUAGES CXX)

find_package(stepc 0.1 REQUIRED)

add_executable(train train.cc)
target_compile_features(train PRIVATE cxx_std_17)
target_link_libraries(train PRIVATE stepc::compiler stepc::runtime)
