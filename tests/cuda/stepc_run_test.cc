// stepc-run with a CUDA artifact.

#include <cstdlib>
#include <filesystem>

#include "tests/cuda/steps.h"
#include "tests/runtime/stepc_run_fixture.h"

namespace stepc::test {
namespace {

class StepcRunOnGpu : public StepcRun {
 protected:
  StepcRunOnGpu() {
    // The tool runs in another directory.
    for (const char* name :
         {"STEPC_CUDA_DRIVER_LIBRARY", "STEPC_CUBLASLT_LIBRARY", "STEPC_NCCL_LIBRARY"}) {
      setenv(name, std::filesystem::absolute(std::getenv(name)).c_str(), 1);
    }
    compile(descentStep());
    write("state", {{"w", stored({2}, {100, 200})}, {"rate", stored({}, {2})}});
    writeData({0});
  }

  void writeData(const std::vector<int64_t>& codes) {
    Bytes bytes = bytesOf(codes);
    write("data", {{"x", stored({8}, {1, 2, 4, 8, 16, 32, 64, 128})},
                   {"code", {"I64", {std::ssize(codes)}, {bytes.data(), bytes.size()}}}});
  }
};

TEST_F(StepcRunOnGpu, TrainsAndSaves) {
  EXPECT_THAT(succeeds("$train --save out --results last"), HasSubstr("ran 4 steps"));
  EXPECT_THAT(read("out"), ElementsAre(270, 540));
  EXPECT_THAT(read("last", "0"), ElementsAre(270, 540));
}

TEST_F(StepcRunOnGpu, ProfilesWithoutChangingTheResult) {
  EXPECT_THAT(succeeds("$train --save out --profile trace"),
              AllOf(HasSubstr("ms a step over 3"), HasSubstr("launch")));
  EXPECT_THAT(read("out"), ElementsAre(270, 540));
}

TEST_F(StepcRunOnGpu, TakesAGpuForEachProcessAndTheStateOfTheFirst) {
  ArtifactBuilder step = descentStep(2);
  step.allreduce(at(Space::Result), 2);
  step.wait();
  compile(step);
  write("state0", {});
  write("state1", {{"w", stored({2}, {-1, -1})}});
  succeeds(R"(mpiexec -n 2 sh -c 'exec "$@" --state state$PMI_RANK' - $train --results last)");
  EXPECT_THAT(read("last", "0"), ElementsAre(2 * 270, 2 * 540));
}

TEST_F(StepcRunOnGpu, StopsAtTheStepOfAFault) {
  writeData({0, 0, faultCode(-3), 0});
  expectError("$train --save out", "step 3: model.py:7:3: -3 is negative\nThe state after step 2");
  EXPECT_FALSE(exists("out"));
}

TEST_F(StepcRunOnGpu, SaysOnceThatThereIsNoGpu) {
  compile(descentStep(2));
  expectError("STEPC_SIM_DEVICE_COUNT=0 mpiexec -n 2 $train", "the NVIDIA driver finds no GPU");
}

}  // namespace
}  // namespace stepc::test
