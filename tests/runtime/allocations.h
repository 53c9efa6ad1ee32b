// Counts the heap allocations of the whole process.

#ifndef STEPC_TESTS_RUNTIME_ALLOCATIONS_H_
#define STEPC_TESTS_RUNTIME_ALLOCATIONS_H_

#include <cstdint>

namespace stepc::test {

int64_t allocationCount();

}  // namespace stepc::test

#endif  // STEPC_TESTS_RUNTIME_ALLOCATIONS_H_
