# find_package(stepc) gives the libraries stepc::compiler and stepc::runtime, and the commands
# stepc::stepc, stepc::stepc-opt and stepc::stepc-run. stepc-mlir.cmake has the component `mlir`.

get_filename_component(stepc_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(stepc_PREFIX "${stepc_PREFIX}/../../.." ABSOLUTE)

if(NOT TARGET stepc::runtime)
  foreach(_stepc_name compiler runtime)
    add_library(stepc::${_stepc_name} SHARED IMPORTED)
    set_target_properties(stepc::${_stepc_name} PROPERTIES
      IMPORTED_LOCATION "${stepc_PREFIX}/lib/libstepc_${_stepc_name}.so"
      INTERFACE_INCLUDE_DIRECTORIES "${stepc_PREFIX}/include")
  endforeach()
  foreach(_stepc_name stepc stepc-opt stepc-run)
    add_executable(stepc::${_stepc_name} IMPORTED)
    set_target_properties(stepc::${_stepc_name} PROPERTIES
      IMPORTED_LOCATION "${stepc_PREFIX}/bin/${_stepc_name}")
  endforeach()
endif()

foreach(_stepc_name IN LISTS stepc_FIND_COMPONENTS)
  if(_stepc_name STREQUAL "mlir")
    include("${CMAKE_CURRENT_LIST_DIR}/stepc-mlir.cmake")
  endif()
  if(TARGET stepc::${_stepc_name})
    set(stepc_${_stepc_name}_FOUND TRUE)
  elseif(stepc_FIND_REQUIRED_${_stepc_name})
    set(stepc_FOUND FALSE)
    set(stepc_NOT_FOUND_MESSAGE
      "There is no '${_stepc_name}'. The components are compiler, runtime and mlir. The last needs "
      "MLIR 21.1, which CMAKE_PREFIX_PATH or MLIR_DIR can name.")
  endif()
endforeach()
