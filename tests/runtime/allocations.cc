#include "tests/runtime/allocations.h"

#include <atomic>
#include <cerrno>
#include <cstddef>

namespace {

std::atomic<int64_t> count = 0;

}  // namespace

int64_t stepc::test::allocationCount() { return count; }

#pragma GCC visibility push(default)
extern "C" {

#if __has_feature(address_sanitizer)

void __sanitizer_malloc_hook(const volatile void*, size_t) { ++count; }

#else

void* __libc_malloc(size_t bytes);
void* __libc_calloc(size_t elements, size_t bytes);
void* __libc_realloc(void* old, size_t bytes);
void* __libc_memalign(size_t alignment, size_t bytes);

void* malloc(size_t bytes) { return ++count, __libc_malloc(bytes); }
void* calloc(size_t elements, size_t bytes) { return ++count, __libc_calloc(elements, bytes); }
void* realloc(void* old, size_t bytes) { return ++count, __libc_realloc(old, bytes); }
void* aligned_alloc(size_t alignment, size_t bytes) {
  return ++count, __libc_memalign(alignment, bytes);
}
int posix_memalign(void** result, size_t alignment, size_t bytes) {
  *result = aligned_alloc(alignment, bytes);
  return *result ? 0 : ENOMEM;
}

#endif
}
#pragma GCC visibility pop
