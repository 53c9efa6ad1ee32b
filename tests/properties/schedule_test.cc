// verify-schedule against the interpreter, on compiled random programs that are then damaged.

#include <random>
#include <vector>

#include "dialects/exec/ops.h"
#include "passes/verification/passes.h"
#include "tests/properties/fixture.h"
#include "tests/properties/random_program.h"

namespace stepc::properties {
namespace {

using namespace mlir;

class Schedule : public PipelineTest {
 protected:
  void SetUp() override {
    RandomProgram program = randomProgram(GetParam());
    ASSERT_TRUE(complete(program.source, program.options, compilation_));
    ASSERT_TRUE(finish(compilation_));
    data_ = dataFor(module());
    ASSERT_TRUE(interpret(module(), data_, expected_));
  }

  ModuleOp module() { return *compilation_.module; }
  exec::ProgramOp program() { return *module().getOps<exec::ProgramOp>().begin(); }

  testing::AssertionResult isAccepted() {
    PipelineStage stage{PipelineStage::Purpose::Lowers, createVerifySchedulePass()};
    return run(stage, module());
  }

  testing::AssertionResult runsAsBefore() {
    std::vector<RankOutcome> actual;
    testing::AssertionResult ran = interpret(module(), data_, actual);
    return ran ? agree(expected_, actual, /*tolerance=*/0) : ran;
  }

  Compilation compilation_;
  std::vector<RankData> data_;
  std::vector<RankOutcome> expected_;
};

TEST_P(Schedule, DeletingAnyWaitIsCaught) {
  for (exec::WaitOp wait : llvm::to_vector(program().getOps<exec::WaitOp>())) {
    OpBuilder builder(wait->getBlock(), ++wait->getIterator());
    Location location = wait.getLoc();
    Value completion = wait.getCompletion();
    wait.erase();
    ASSERT_FALSE(isAccepted());
    builder.create<exec::WaitOp>(location, completion);
  }
  ASSERT_TRUE(isAccepted());
}

TEST_P(Schedule, AWaitMayBeDelayedOnlyUntilItsMemoryIsNeeded) {
  for (exec::WaitOp wait : llvm::to_vector(program().getOps<exec::WaitOp>())) {
    Operation* passed = nullptr;
    bool accepted = true;
    while (accepted && (passed = wait->getNextNode())) {
      wait->moveAfter(passed);
      accepted = isAccepted();
    }
    if (passed) wait->moveBefore(passed);
    ASSERT_TRUE(runsAsBefore());
  }
}

TEST_P(Schedule, ABufferMayMoveOnlyWhereItDoesNoHarm) {
  std::vector<exec::AllocOp> buffers;
  program().walk([&](exec::AllocOp buffer) { buffers.push_back(buffer); });
  std::mt19937_64 engine(GetParam());
  for (exec::AllocOp buffer : buffers) {
    IntegerAttr offset = buffer.getOffsetAttr();
    buffer.setOffsetAttr(buffers[engine() % buffers.size()].getOffsetAttr());
    if (!isAccepted()) buffer.setOffsetAttr(offset);
  }
  ASSERT_TRUE(runsAsBefore());
}

INSTANTIATE_TEST_SUITE_P(Seeds, Schedule, seeds(60), testing::PrintToStringParamName());

}  // namespace
}  // namespace stepc::properties
