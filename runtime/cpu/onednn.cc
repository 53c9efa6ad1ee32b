#include "runtime/cpu/onednn.h"

#include <dlfcn.h>

#include <functional>
#include <string>

#include "absl/strings/str_cat.h"
#include "oneapi/dnnl/dnnl_threadpool.h"
#include "oneapi/dnnl/dnnl_threadpool_iface.hpp"
#include "runtime/support/libraries.h"
#include "runtime/support/status.h"

namespace stepc::cpu {
namespace {

thread_local bool inParallel = false;

class PoolAdapter final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  explicit PoolAdapter(ThreadPool* pool) : pool_(pool) {}

  int get_num_threads() const override { return pool_ ? pool_->size() : 1; }
  bool get_in_parallel() const override { return !pool_ || inParallel; }
  uint64_t get_flags() const override { return 0; }
  void wait() override {}

  // oneDNN calls this only when it is not in parallel, and so only when there is a pool.
  void parallel_for(int parts, const std::function<void(int, int)>& body) override {
    pool_->run(parts, [&](int part) {
      inParallel = true;
      body(part, parts);
      inParallel = false;
    });
  }

 private:
  ThreadPool* pool_;
};

/// PyTorch brings an OpenMP build of the same name, so each candidate is opened by path and tested.
absl::StatusOr<void*> findSgemm() {
  // If that build's symbols are global, this one must still call its own.
  int flags = RTLD_NOW | RTLD_LOCAL | (dlsym(RTLD_DEFAULT, "dnnl_version") ? RTLD_DEEPBIND : 0);
  std::string rejected;
  for (const std::string& path : libraryCandidates("STEPC_DNNL_LIBRARY", "libdnnl.so.3")) {
    void* library = dlopen(path.c_str(), flags);
    if (!library) {
      absl::StrAppend(&rejected, "; ", loaderError());
      continue;
    }
    if (void* sgemm = dlsym(library, "dnnl_threadpool_interop_sgemm")) return sgemm;
    absl::StrAppend(&rejected, "; '", path, "' is not that build");
    dlclose(library);
  }
  return failedPrecondition(
      "matrix products need the threadpool build of oneDNN 3, which STEPC_DNNL_LIBRARY can name",
      rejected);
}

}  // namespace

absl::StatusOr<OneDnn> OneDnn::load() {
  STEPC_ASSIGN_OR_RETURN(void* sgemm, findSgemm());
  return OneDnn(sgemm);
}

bool OneDnn::run(const Sgemm& product, ThreadPool* pool) const {
  PoolAdapter adapter(pool);
  auto sgemm = reinterpret_cast<decltype(&dnnl_threadpool_interop_sgemm)>(sgemm_);
  const auto& [m, n, k, lhs, rhs, out, outLeadingDimension, accumulate] = product;
  return sgemm(lhs.transposed ? 'T' : 'N', rhs.transposed ? 'T' : 'N', m, n, k, 1.0F, lhs.data,
               lhs.leadingDimension, rhs.data, rhs.leadingDimension, accumulate ? 1.0F : 0.0F, out,
               outLeadingDimension, &adapter) == dnnl_success;
}

}  // namespace stepc::cpu
