// Runs artifacts on the simulated device, through the runtime's C interface.

#ifndef STEPC_TESTS_CUDA_HARNESS_H_
#define STEPC_TESTS_CUDA_HARNESS_H_

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/artifact/artifact_generated.h"
#include "runtime/include/stepc/runtime.h"

namespace stepc::test {

using Bytes = std::vector<char>;

template <typename T = float>
Bytes bytesOf(const std::vector<T>& values) {
  const auto* begin = reinterpret_cast<const char*>(values.data());
  return {begin, begin + values.size() * sizeof(T)};
}

template <typename T = float>
std::vector<T> valuesOf(const Bytes& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
  return values;
}

/// Empty for success.
std::string messageOf(stepc_error* error);
#define ASSERT_NO_ERROR(message) ASSERT_EQ(message, "")
#define EXPECT_NO_ERROR(message) EXPECT_EQ(message, "")

/// A fresh simulated device. At its end, no rule may have been broken and nothing may be left.
class Simulator {
 public:
  Simulator();
  ~Simulator();

  /// The device is going to fault, after which CUDA can neither copy nor free.
  static void expectCrash();

  static void set(const char* setting, int64_t value);
  static int64_t count(const char* counter);
  /// How the totals that `body` changed have grown, leaving aside the work that ran.
  static std::map<std::string, int64_t> callsDuring(const std::function<void()>& body);
};

using ContextPointer = std::shared_ptr<stepc_context>;
/// Null, with the message in `error` or else a failure, if it cannot be made.
ContextPointer makeContext(const std::string& device, std::string* error = nullptr);
stepc_holdings holdingsOf(const ContextPointer& context);
int64_t deviceBytes(const stepc_holdings& holdings);

/// An executor, with memory of its context for every tensor. Functions return an error's message.
class Rank {
 public:
  struct Options {
    /// Null for GPU 0, or the CPU if the step is for that.
    ContextPointer context = nullptr;
    stepc_communicator* communicator = nullptr;
    bool graphs = true;
    double timeoutSeconds = 30;
  };

  /// The state is bound, and starts as zeros.
  std::string create(const std::string& artifactBytes, const Options& options);
  std::string create(const std::string& artifactBytes) { return create(artifactBytes, Options()); }
  void destroyExecutor() { executor_.reset(); }

  stepc_buffer allocate(const Bytes& contents);
  void write(const stepc_buffer& buffer, const Bytes& contents);
  Bytes read(const stepc_buffer& buffer);
  /// Collective.
  Bytes gather(size_t state);

  std::string bind();
  /// Starts a step on `inputs` and `results`.
  std::string run();
  std::string synchronize();
  /// Writes the inputs, runs a step and waits for it.
  std::string step(const std::vector<Bytes>& contents);

  const artifact::ArtifactT& artifact() const { return *artifact_; }
  const ContextPointer& context() const { return context_; }
  stepc_executor* executor() const { return executor_.get(); }

  std::vector<stepc_buffer> states, inputs, results;

 private:
  std::string addBuffer(int64_t bytes, std::vector<stepc_buffer>& buffers);

  std::unique_ptr<artifact::ArtifactT> artifact_;
  ContextPointer context_;
  std::shared_ptr<stepc_executor> executor_;
};

/// Calls `body` on a thread for each rank of a mesh, with options for the GPU of that number.
void onRanks(const std::vector<int64_t>& mesh,
             const std::function<void(int rank, Rank::Options options)>& body);

}  // namespace stepc::test

#endif  // STEPC_TESTS_CUDA_HARNESS_H_
