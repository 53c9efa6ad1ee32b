// The simulated NCCL's results and its rules.

#include <nccl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>
#include <thread>

#include "tests/simulator/tests/fixture.h"

namespace stepc::test {
namespace {

class Nccl : public Simulator {
 protected:
  struct Rank {
    int index;
    ncclComm_t comm;
    CUstream stream;
  };

  static ncclUniqueId makeId() {
    ncclUniqueId id;
    ok(ncclGetUniqueId(&id));
    return id;
  }

  static Rank join(const ncclUniqueId& id, int index, int ranks) {
    useDevice(index);
    Rank rank{index, nullptr, makeStream()};
    ok(ncclCommInitRank(&rank.comm, ranks, id, index));
    return rank;
  }

  static void onThreads(int ranks, const std::function<void(Rank)>& body) {
    stepc_sim_reset();
    stepc_sim_set("device_count", ranks);
    ok(cuInit(0));
    ncclUniqueId id = makeId();
    std::vector<std::jthread> threads;
    for (int index = 0; index < ranks; ++index) {
      threads.emplace_back([=] {
        Rank rank = join(id, index, ranks);
        body(rank);
        ok(ncclCommDestroy(rank.comm));
      });
    }
  }

  /// Two ranks that this thread drives, each with a buffer.
  void joinBoth() {
    ncclUniqueId id = makeId();
    ok(ncclGroupStart());
    for (int index : {1, 0}) {
      useDevice(index);
      both[index] = {index, nullptr, makeStream()};
      buffers[index] = pointer(upload({1, 2}));
      ok(ncclCommInitRank(&both[index].comm, 2, id, index));
    }
    ok(ncclGroupEnd());
  }

  static ncclResult_t sum(Rank rank, void* buffer, size_t count = 1) {
    return ncclAllReduce(buffer, buffer, count, ncclFloat, ncclSum, rank.comm, rank.stream);
  }

  static ncclResult_t stateOf(ncclComm_t comm) {
    ncclResult_t state = ncclInternalError;
    ok(ncclCommGetAsyncError(comm, &state));
    return state;
  }

  static void sumAcrossProcesses(const ncclUniqueId& id, int index) {
    Rank rank = join(id, index, 2);
    CUdeviceptr buffer = upload({index + 1.0f});
    ok(sum(rank, pointer(buffer)));
    EXPECT_EQ(download(buffer, 1), Floats{3});
    ok(ncclCommDestroy(rank.comm));
  }

  Rank both[2] = {};
  void* buffers[2] = {};
};

TEST_F(Nccl, MovesDataAsEachCollectiveSays) {
  onThreads(2, [](Rank rank) {
    auto [r, comm, stream] = rank;
    void* in = pointer(upload(r == 0 ? Floats{1, 2} : Floats{10, 20}));
    CUdeviceptr address = upload({0, 0});
    void* out = pointer(address);
    auto expect = [&](ncclResult_t result, const Floats& first, const Floats& second) {
      ok(result);
      EXPECT_EQ(download(address, 2), rank.index == 0 ? first : second);
      ok(cuMemsetD32Async(address, 0, 2, rank.stream));
    };
    expect(ncclAllReduce(in, out, 2, ncclFloat, ncclSum, comm, stream), {11, 22}, {11, 22});
    expect(ncclReduce(in, out, 2, ncclFloat, ncclProd, 1, comm, stream), {0, 0}, {10, 40});
    expect(ncclReduceScatter(in, out, 1, ncclFloat, ncclMin, comm, stream), {1, 0}, {2, 0});
    expect(ncclBroadcast(in, out, 2, ncclFloat, 1, comm, stream), {10, 20}, {10, 20});
    expect(ncclAllGather(in, out, 1, ncclFloat, comm, stream), {1, 10}, {1, 10});
    expect(ncclAlltoAll(in, out, 1, ncclFloat, comm, stream), {1, 10}, {2, 20});
    expect(ncclGather(in, out, 1, ncclFloat, 0, comm, stream), {1, 10}, {0, 0});
    expect(ncclScatter(in, out, 1, ncclFloat, 0, comm, stream), {1, 0}, {2, 0});
    ok(ncclGroupStart());
    ok(ncclSend(in, 2, ncclFloat, 1 - r, comm, stream));
    ok(ncclRecv(out, 2, ncclFloat, 1 - r, comm, stream));
    expect(ncclGroupEnd(), {10, 20}, {1, 2});
  });
}

TEST_F(Nccl, AveragesWithARoundedShareAndDropsNanFromAMaximum) {
  onThreads(3, [](Rank rank) {
    auto reduce = [&]<typename T>(T value, ncclDataType_t type, ncclRedOp_t reduction) {
      CUdeviceptr address = upload<T>({value});
      void* buffer = pointer(address);
      ok(ncclAllReduce(buffer, buffer, 1, type, reduction, rank.comm, rank.stream));
      return download<T>(address, 1)[0];
    };
    // In bf16, 5/3 rounds to 0x3fd5, and 5 times 0.333984375 to 0x3fd6.
    EXPECT_EQ(reduce(uint16_t(rank.index == 0 ? 0x40a0 : 0), ncclBfloat16, ncclAvg), 0x3fd6);
    EXPECT_EQ(reduce(rank.index == 0 ? -5 : 0, ncclInt32, ncclAvg), -1);
    EXPECT_EQ(reduce(rank.index == 0 ? NAN : 1.0f, ncclFloat, ncclMax), 1);
  });
}

TEST_F(Nccl, ReplaysInGraphsThatMustGoBeforeTheCommunicator) {
  joinBoth();
  CUgraphExec graphs[2];
  for (Rank rank : both) {
    useDevice(rank.index);
    ok(cuStreamBeginCapture(rank.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    ok(sum(rank, buffers[rank.index]));
    graphs[rank.index] = instantiate(rank.stream);
    for (int i = 0; i < 3; ++i) ok(cuGraphLaunch(graphs[rank.index], rank.stream));
  }
  EXPECT_EQ(download(reinterpret_cast<CUdeviceptr>(buffers[1]), 1), Floats{8});
  refused(ncclCommDestroy(both[0].comm), ncclInvalidUsage, "graph");
  refused(ncclCommAbort(both[0].comm), ncclInvalidUsage, "graph");
  ok(cuGraphExecDestroy(graphs[0]));
  ok(ncclCommDestroy(both[0].comm));
  ok(cuGraphExecDestroy(graphs[1]));
  ok(ncclCommDestroy(both[1].comm));
  EXPECT_EQ(stepc_sim_counter("communicators"), 0);
}

TEST_F(Nccl, RanksMustMatch) {
  joinBoth();
  ok(sum(both[0], buffers[0], 1));
  ok(sum(both[1], buffers[1], 2));
  refused(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED, "has issued an allreduce of 2 f32");
}

TEST_F(Nccl, TwoRanksThatSendFirstHang) {
  joinBoth();
  ok(ncclGroupStart());
  for (auto [r, comm, stream] : both) {
    ok(ncclSend(buffers[r], 1, ncclFloat, 1 - r, comm, stream));
    ok(ncclRecv(static_cast<float*>(buffers[r]) + 1, 1, ncclFloat, 1 - r, comm, stream));
  }
  ok(ncclGroupEnd());
  ok(cuCtxSynchronize());
  stepc_sim_set("hang_ms", 5);
  for (auto [r, comm, stream] : both) {
    ok(ncclSend(buffers[r], 1, ncclFloat, 1 - r, comm, stream));
    ok(ncclRecv(buffers[r], 1, ncclFloat, 1 - r, comm, stream));
  }
  refused(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_TIMEOUT, "hangs");
}

TEST_F(Nccl, TheFirstMessageHoldsTheHostUntilThePeerCalls) {
  joinBoth();
  stepc_sim_set("hang_ms", 5);
  auto [r, comm, stream] = both[0];
  refused(ncclRecv(buffers[r], 1, ncclFloat, 1, comm, stream), ncclUnhandledCudaError, "hangs");
}

TEST_F(Nccl, ChecksArgumentsAndGroups) {
  joinBoth();
  auto [r, comm, stream] = both[0];
  auto* floats = static_cast<float*>(buffers[0]);
  refused(ncclAllGather(floats + 1, floats, 1, ncclFloat, comm, stream), ncclInvalidArgument,
          "overlap");
  refused(ncclBcast(floats, 1, ncclFloat, 2, comm, stream), ncclInvalidArgument, "no rank 2");
  refused(sum(both[0], floats, 3), ncclUnhandledCudaError, "pass the end");
  refused(sum({r, comm, both[1].stream}, floats), ncclUnhandledCudaError, "differ in device");
  refused(ncclSend(floats, 1, ncclFloat, r, comm, stream), ncclInvalidUsage, "itself");
  refused(ncclGroupEnd(), ncclInvalidUsage, "no group");
  ok(ncclGroupStart());
  ok(sum(both[0], floats));
  ok(sum(both[1], buffers[1]));
  ok(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  refused(ncclGroupEnd(), ncclInvalidUsage, "captured and uncaptured");
}

TEST_F(Nccl, TwoRanksCannotShareADevice) {
  ncclUniqueId id = makeId();
  ncclComm_t comms[2];
  ok(ncclGroupStart());
  for (int rank : {0, 1}) ok(ncclCommInitRank(&comms[rank], 2, id, rank));
  declined(ncclGroupEnd(), ncclInvalidUsage);
  EXPECT_STREQ(ncclGetLastError(nullptr), "two ranks share a device");
  EXPECT_EQ(stepc_sim_counter("communicators"), 0);
}

TEST_F(Nccl, TwoCommunicatorsNeedOneOrder) {
  Rank first = join(makeId(), 0, 1), second = join(makeId(), 0, 1);
  void *x = pointer(upload({1})), *y = pointer(upload({1}));
  ok(sum(first, x));
  order(first.stream, second.stream);
  ok(sum(second, y));
  ok(cuCtxSynchronize());
  ok(sum(first, x));
  ok(sum(second, y));
  refused(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED, "another communicator");
}

TEST_F(Nccl, ANonBlockingCallTakesEffectOnlyOncePolled) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  Rank rank{0, nullptr, makeStream()};
  void* buffer = pointer(upload({1}));
  declined(ncclCommInitRankConfig(&rank.comm, 1, makeId(), 0, &config), ncclInProgress);
  refused(sum(rank, buffer), ncclInvalidArgument, "before ncclCommGetAsyncError");
  EXPECT_EQ(stateOf(rank.comm), ncclSuccess);
  declined(sum(rank, buffer), ncclInProgress);
  EXPECT_EQ(stepc_sim_counter("pending"), 0);
  EXPECT_EQ(stateOf(rank.comm), ncclSuccess);
  EXPECT_EQ(stepc_sim_counter("pending"), 1);
  declined(ncclCommFinalize(rank.comm), ncclInProgress);
  EXPECT_EQ(stateOf(rank.comm), ncclSuccess);
  ok(ncclCommDestroy(rank.comm));
}

TEST_F(Nccl, AFailedOperationEndsOnlyWithAnAbort) {
  Rank rank = join(makeId(), 0, 1);
  stepc_sim_set("fail_collective", 1);
  ok(sum(rank, pointer(upload({1}))));
  for (int i = 0; i < 3; ++i) declined(cuStreamQuery(rank.stream), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(stateOf(rank.comm), ncclRemoteError);
  refused(ncclCommDestroy(rank.comm), ncclInvalidArgument, "must be aborted");
  ok(ncclCommAbort(rank.comm));
  ok(cuStreamQuery(rank.stream));
}

TEST_F(Nccl, AStalledOperationReportsNothing) {
  Rank rank = join(makeId(), 0, 1);
  stepc_sim_set("stall_collective", 1);
  ok(sum(rank, pointer(upload({1}))));
  for (int i = 0; i < 3; ++i) declined(cuStreamQuery(rank.stream), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(stateOf(rank.comm), ncclSuccess);
}

TEST_F(Nccl, RanksMayBeProcesses) {
  ncclUniqueId id = {};
  if (const char* given = std::getenv("SIMULATOR_TEST_ID")) {
    std::strncpy(id.internal, given, sizeof id.internal - 1);
    return sumAcrossProcesses(id, 1);
  }
  id = makeId();
  std::string program = "/proc/self/exe", filter = "--gtest_filter=Nccl.RanksMayBeProcesses";
  std::string variable = std::string("SIMULATOR_TEST_ID=") + id.internal;
  std::string folder = "TEST_TMPDIR=" + testing::TempDir();
  char* arguments[] = {program.data(), filter.data(), nullptr};
  char* environment[] = {variable.data(), folder.data(), nullptr};
  pid_t child = 0;
  ASSERT_EQ(posix_spawn(&child, program.c_str(), nullptr, nullptr, arguments, environment), 0);
  sumAcrossProcesses(id, 0);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace stepc::test
