// Hand-built artifacts, status matchers and child processes for the runtime's tests.

#ifndef STEPC_TESTS_RUNTIME_TESTING_H_
#define STEPC_TESTS_RUNTIME_TESTING_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/status_matchers.h"
#include "absl/strings/match.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/include/stepc/runtime.h"

#define ASSERT_OK(status) ASSERT_THAT(status, absl_testing::IsOk())
#define EXPECT_OK(status) EXPECT_THAT(status, absl_testing::IsOk())

namespace stepc::test {

using artifact::Address;
using artifact::ElementType;
using artifact::Reduction;
using artifact::Space;
using testing::ElementsAre;
using testing::HasSubstr;

inline const absl::Status& statusOf(const absl::Status& status) { return status; }
inline const absl::Status& statusOf(const auto& statusOr) { return statusOr.status(); }

/// Matches a Status or a StatusOr whose error message contains `text`.
MATCHER_P(failsWith, text, "") { return absl::StrContains(statusOf(arg).message(), text); }

inline Address at(Space space, int index = 0, int64_t offset = 0) {
  return {space, index, offset, 0, 0};
}
inline Address arena(int64_t offset = 0) { return at(Space::Arena, 0, offset); }

template <typename T>
stepc_buffer bufferOf(std::vector<T>& values) {
  return {values.data(), values.size() * sizeof(T)};
}

/// Starts with one empty program, which the schedule runs once. Commands go to the last program.
class ArtifactBuilder {
 public:
  ArtifactBuilder();

  artifact::ArtifactT* operator->() { return &artifact_; }

  void axis(std::string name, int size);
  Address state(std::string name, std::vector<int64_t> shape, bool written = true,
                artifact::StateKind kind = artifact::StateKind::Parameter);
  Address input(std::string name, std::vector<int64_t> shape, ElementType type = ElementType::F32);
  Address result(std::vector<int64_t> shape, ElementType type = ElementType::F32);

  void program(int stage = 0);
  /// A kernel of kernels.cc, said to be slow enough for several threads.
  void launch(std::string symbol, int64_t items, std::vector<Address> operands, int stamp = 1);
  void copy(Address source, Address destination, int64_t bytes);
  void zero(Address destination, int64_t bytes);
  /// out[m, n] = lhs[m, k] * rhs[k, n], all dense and f32.
  artifact::MatmulT& matmul(Address lhs, Address rhs, Address out, int64_t m, int64_t n, int64_t k);
  /// Its location is "model.py:7:3".
  void allreduce(Address buffer, int64_t count, int completion = 0, int axis = 0,
                 ElementType type = ElementType::F32, Reduction reduction = Reduction::Sum);
  /// Along axis 0, in f32, with a completion for each slot.
  void send(Address buffer, int64_t count, int peer, int completion = 0);
  void receive(Address buffer, int64_t count, int peer, int completion = 0);
  /// In f32.
  void reduceScatter(std::vector<artifact::Part> parts, int completion = 0, int axis = 0);
  void allGather(std::vector<artifact::Part> parts, int completion = 0, int axis = 0);
  void shard(const artifact::Part& part, int axis = 0);
  void wait(int completion = 0, bool perSlot = false);
  /// With one check, "{} is negative" at "model.py:7:3".
  void reportFault(Address code);

  std::string bytes() const;
  /// Goes through the file format, and throws if that refuses it.
  std::shared_ptr<const artifact::ArtifactT> build() const;

 private:
  template <typename Action>
  Action& add(int location = -1);
  template <typename Action>
  Action& start(int completion, int axis);
  template <typename Action>
  void message(Address buffer, int64_t count, int peer, int completion);

  artifact::ArtifactT artifact_;
};

/// State 'w' of `size` elements gains the sum of input 'x' over the ranks, unless some rank's x[0]
/// is negative. Result 0 is the new w[0].
ArtifactBuilder summingStep(int ranks, int64_t size);

/// A new, empty directory that only this user can use.
std::string freshDirectory();

struct Outcome {
  int exitCode;
  /// Standard output and standard error.
  std::string output;
};

/// Runs a shell command, with the toolchain's programs on its path.
Outcome shell(const std::string& command);

}  // namespace stepc::test

#endif  // STEPC_TESTS_RUNTIME_TESTING_H_
