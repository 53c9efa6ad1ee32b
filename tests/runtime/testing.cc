#include "tests/runtime/testing.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/artifact/format.h"
#include "runtime/support/files.h"

namespace stepc::test {
namespace {

using namespace artifact;

template <typename T>
T& append(std::vector<std::unique_ptr<T>>& table) {
  return *table.emplace_back(std::make_unique<T>());
}

std::unique_ptr<TensorT> tensor(std::string name, ElementType type, std::vector<int64_t> shape) {
  auto result = std::make_unique<TensorT>();
  result->name = std::move(name);
  result->type = type;
  result->shape = std::move(shape);
  return result;
}

std::unique_ptr<MatrixT> denseMatrix(Address address, int64_t columns) {
  auto matrix = std::make_unique<MatrixT>();
  matrix->address = std::make_unique<Address>(address);
  matrix->strides = {columns, 1};
  return matrix;
}

int lastIndex(const auto& table) { return static_cast<int>(table.size()) - 1; }

}  // namespace

ArtifactBuilder::ArtifactBuilder() {
  artifact_.target = std::make_unique<TargetT>();
  artifact_.target->name = "cpu";
  artifact_.locations = {"model.py:7:3"};
  artifact_.schedule = {{0, 0, 0}};
  program();
}

void ArtifactBuilder::axis(std::string name, int size) {
  MeshAxisT& axis = append(artifact_.mesh);
  axis.name = std::move(name);
  axis.size = size;
}

Address ArtifactBuilder::state(std::string name, std::vector<int64_t> shape, bool written,
                               StateKind kind) {
  StateT& state = append(artifact_.states);
  state.tensor = tensor(std::move(name), ElementType::F32, std::move(shape));
  state.written = written;
  state.kind = kind;
  return at(Space::State, lastIndex(artifact_.states));
}

Address ArtifactBuilder::input(std::string name, std::vector<int64_t> shape, ElementType type) {
  artifact_.inputs.push_back(tensor(std::move(name), type, std::move(shape)));
  return at(Space::Input, lastIndex(artifact_.inputs));
}

Address ArtifactBuilder::result(std::vector<int64_t> shape, ElementType type) {
  artifact_.results.push_back(
      tensor(absl::StrCat(artifact_.results.size()), type, std::move(shape)));
  return at(Space::Result, lastIndex(artifact_.results));
}

void ArtifactBuilder::program(int stage) { append(artifact_.programs).stage = stage; }

template <typename Action>
Action& ArtifactBuilder::add(int location) {
  CommandT& command = append(artifact_.programs.back()->commands);
  command.location = location;
  command.action.Set(Action());
  return *static_cast<Action*>(command.action.value);
}

template <typename Action>
Action& ArtifactBuilder::start(int completion, int axis) {
  auto& action = add<Action>(/*location=*/0);
  action.completion = completion;
  action.axis = axis;
  artifact_.completions = std::max(artifact_.completions, completion + 1);
  return action;
}

void ArtifactBuilder::launch(std::string symbol, int64_t items, std::vector<Address> operands,
                             int stamp) {
  std::string code = readFile(absl::StrCat("tests/runtime/libkernels", stamp, ".so")).value();
  artifact_.code.assign(code.begin(), code.end());
  KernelT& kernel = append(artifact_.kernels);
  kernel.symbol = std::move(symbol);
  kernel.items = items;
  kernel.nanoseconds = 1'000'000;
  auto& launch = add<LaunchT>();
  launch.kernel = lastIndex(artifact_.kernels);
  launch.operands = std::move(operands);
}

void ArtifactBuilder::copy(Address source, Address destination, int64_t bytes) {
  auto& copy = add<CopyT>();
  copy.source = std::make_unique<Address>(source);
  copy.destination = std::make_unique<Address>(destination);
  copy.bytes = bytes;
}

void ArtifactBuilder::zero(Address destination, int64_t bytes) {
  auto& zero = add<ZeroT>();
  zero.destination = std::make_unique<Address>(destination);
  zero.bytes = bytes;
}

MatmulT& ArtifactBuilder::matmul(Address lhs, Address rhs, Address out, int64_t m, int64_t n,
                                 int64_t k) {
  auto& matmul = add<MatmulT>();
  matmul.m = m;
  matmul.n = n;
  matmul.k = k;
  matmul.lhs = denseMatrix(lhs, k);
  matmul.rhs = denseMatrix(rhs, n);
  matmul.out = denseMatrix(out, n);
  return matmul;
}

void ArtifactBuilder::allreduce(Address buffer, int64_t count, int completion, int axis,
                                ElementType type, Reduction reduction) {
  auto& allreduce = start<AllreduceT>(completion, axis);
  allreduce.buffer = std::make_unique<Address>(buffer);
  allreduce.count = count;
  allreduce.type = type;
  allreduce.reduction = reduction;
}

template <typename Action>
void ArtifactBuilder::message(Address buffer, int64_t count, int peer, int completion) {
  auto& message = start<Action>(completion, /*axis=*/0);
  message.buffer = std::make_unique<Address>(buffer);
  message.count = count;
  message.peer = peer;
  message.per_slot = true;
}

void ArtifactBuilder::send(Address buffer, int64_t count, int peer, int completion) {
  message<SendT>(buffer, count, peer, completion);
}

void ArtifactBuilder::receive(Address buffer, int64_t count, int peer, int completion) {
  message<ReceiveT>(buffer, count, peer, completion);
}

void ArtifactBuilder::reduceScatter(std::vector<Part> parts, int completion, int axis) {
  start<ReduceScatterT>(completion, axis).parts = std::move(parts);
}

void ArtifactBuilder::allGather(std::vector<Part> parts, int completion, int axis) {
  start<AllGatherT>(completion, axis).parts = std::move(parts);
}

void ArtifactBuilder::shard(const Part& part, int axis) {
  auto& shard = add<ShardT>();
  shard.whole = std::make_unique<Address>(part.whole());
  shard.piece = std::make_unique<Address>(part.piece());
  shard.count = part.count();
  shard.axis = axis;
}

void ArtifactBuilder::wait(int completion, bool perSlot) {
  auto& wait = add<WaitT>();
  wait.completion = completion;
  wait.per_slot = perSlot;
}

void ArtifactBuilder::reportFault(Address code) {
  auto& report = add<ReportFaultT>();
  report.code = std::make_unique<Address>(code);
  CheckT& check = append(report.checks);
  check.message = "{} is negative";
  check.location = 0;
}

std::string ArtifactBuilder::bytes() const { return serialize(artifact_); }

std::shared_ptr<const ArtifactT> ArtifactBuilder::build() const { return parse(bytes()).value(); }

ArtifactBuilder summingStep(int ranks, int64_t size) {
  ArtifactBuilder step;
  step.axis("data", ranks);
  Address w = step.state("w", {size}), x = step.input("x", {size});
  Address code = arena(), sum = arena(64);
  step->arena_bytes = 64 + 4 * size;
  step.launch("check_sign", 1, {code, x});
  step.allreduce(code, 1, 0, 0, ElementType::I64, Reduction::Max);
  step.copy(x, sum, 4 * size);
  step.allreduce(sum, size, 1);
  step.wait(1);
  step.wait(0);
  step.reportFault(code);
  step.launch("guarded_add", size, {w, sum, code});
  step.copy(w, step.result({}), 4);
  return step;
}

std::string freshDirectory() {
  std::string path = testing::TempDir() + "/XXXXXX";
  EXPECT_NE(mkdtemp(path.data()), nullptr);
  return path;
}

Outcome shell(const std::string& command) {
  std::string line =
      absl::StrCat("PATH='", TOOLCHAIN, "/bin':$PATH; exec 2>&1 </dev/null; ", command);
  FILE* pipe = popen(line.c_str(), "r");
  std::string output;
  for (int c = 0; (c = fgetc(pipe)) != EOF;) output.push_back(static_cast<char>(c));
  int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, output};
}

}  // namespace stepc::test
