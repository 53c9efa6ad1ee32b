#include "tests/cuda/harness.h"

#include <numeric>
#include <thread>
#include <utility>

#include "runtime/artifact/format.h"
#include "runtime/artifact/stage.h"
#include "runtime/artifact/tensors.h"
#include "tests/properties/thread_collectives.h"
#include "tests/simulator/control.h"

#define RETURN_MESSAGE(expression) \
  if (std::string message = (expression); !message.empty()) return message

namespace stepc::test {
namespace {

bool crashExpected = false;

void checkCopy(stepc_error* error) {
  std::string message = messageOf(error);
  EXPECT_TRUE(message.empty() || crashExpected) << message;
}

}  // namespace

std::string messageOf(stepc_error* error) {
  std::string message = stepc_error_message(error);
  stepc_error_destroy(error);
  return message;
}

Simulator::Simulator() { stepc_sim_reset(); }

Simulator::~Simulator() {
  EXPECT_STREQ(stepc_sim_take_violation(), "");
  if (std::exchange(crashExpected, false)) return;
  for (const char* alive :
       {"leaks", "allocated_bytes", "pinned_bytes", "contexts", "streams", "events", "modules",
        "graphs", "graph_execs", "cublaslt_handles", "cublaslt_descriptors", "communicators"}) {
    EXPECT_EQ(count(alive), 0) << alive;
  }
}

void Simulator::expectCrash() { crashExpected = true; }

void Simulator::set(const char* setting, int64_t value) {
  ASSERT_EQ(stepc_sim_set(setting, value), 0) << setting;
}

int64_t Simulator::count(const char* counter) {
  int64_t value = stepc_sim_counter(counter);
  EXPECT_GE(value, 0) << counter;
  return value;
}

std::map<std::string, int64_t> Simulator::callsDuring(const std::function<void()>& body) {
  std::map<std::string, int64_t> growth;
  for (const char* total :
       {"allocations", "pinned_allocations", "launches", "matmuls", "collectives", "copies",
        "memsets", "host_functions", "pageable_copies", "captures", "graph_instantiations",
        "graph_launches", "host_waits", "polls", "heuristics"}) {
    growth[total] = -count(total);
  }
  body();
  for (auto& [total, amount] : growth) amount += count(total.c_str());
  std::erase_if(growth, [](const auto& entry) { return entry.second == 0; });
  return growth;
}

ContextPointer makeContext(const std::string& device, std::string* error) {
  stepc_context* context = nullptr;
  std::string message = messageOf(stepc_context_create(device.c_str(), &context));
  if (error) {
    *error = message;
  } else {
    EXPECT_NO_ERROR(message);
  }
  return {context, stepc_context_destroy};
}

stepc_holdings holdingsOf(const ContextPointer& context) {
  stepc_holdings holdings{};
  holdings.struct_size = sizeof holdings;
  EXPECT_NO_ERROR(messageOf(stepc_context_holdings(context.get(), &holdings)));
  return holdings;
}

int64_t deviceBytes(const stepc_holdings& holdings) {
  return holdings.arena_bytes + holdings.workspace_bytes + holdings.step_bytes +
         holdings.buffer_bytes;
}

std::string Rank::create(const std::string& artifactBytes, const Options& options) {
  stepc_artifact* loaded = nullptr;
  RETURN_MESSAGE(
      messageOf(stepc_artifact_load(artifactBytes.data(), artifactBytes.size(), &loaded)));
  std::shared_ptr<stepc_artifact> owner(loaded, stepc_artifact_destroy);
  artifact_ = artifact::parse(artifactBytes).value();
  context_ = options.context;
  std::string error;
  if (!context_)
    context_ = makeContext(artifact_->target->name == "cpu" ? "cpu" : "cuda:0", &error);
  RETURN_MESSAGE(error);

  stepc_executor_options given{.struct_size = sizeof given,
                               .communicator = options.communicator,
                               .threads = 1,
                               .timeout_seconds = options.timeoutSeconds,
                               .context = context_.get(),
                               .disable_graphs = !options.graphs};
  stepc_executor* executor = nullptr;
  RETURN_MESSAGE(messageOf(stepc_executor_create(loaded, &given, &executor)));
  executor_ = {executor, stepc_executor_destroy};
  int rank = stepc_communicator_rank(options.communicator);
  artifact::Stage stage(*artifact_, artifact::stageOf(*artifact_, rank));
  for (const auto& state : artifact_->states) {
    RETURN_MESSAGE(addBuffer(stage.bytesOf(*state), states));
  }
  for (const auto& input : artifact_->inputs) {
    RETURN_MESSAGE(addBuffer(artifact::byteSize(*input), inputs));
  }
  for (const auto& result : artifact_->results) {
    RETURN_MESSAGE(addBuffer(artifact::byteSize(*result), results));
  }
  return bind();
}

Bytes Rank::gather(size_t state) {
  Bytes whole(artifact::byteSize(*artifact_->states[state]->tensor));
  EXPECT_NO_ERROR(
      messageOf(stepc_executor_gather_state(executor(), state, {whole.data(), whole.size()})));
  return whole;
}

std::string Rank::addBuffer(int64_t bytes, std::vector<stepc_buffer>& buffers) {
  Bytes zeros(bytes);
  stepc_buffer& buffer = buffers.emplace_back(stepc_buffer{nullptr, zeros.size()});
  RETURN_MESSAGE(messageOf(stepc_context_allocate(context_.get(), buffer.bytes, &buffer.data)));
  return messageOf(stepc_context_upload(context_.get(), buffer.data, zeros.data(), zeros.size()));
}

stepc_buffer Rank::allocate(const Bytes& contents) {
  stepc_buffer buffer{nullptr, contents.size()};
  EXPECT_NO_ERROR(messageOf(stepc_context_allocate(context_.get(), buffer.bytes, &buffer.data)));
  write(buffer, contents);
  return buffer;
}

void Rank::write(const stepc_buffer& buffer, const Bytes& contents) {
  ASSERT_EQ(contents.size(), buffer.bytes);
  checkCopy(stepc_context_upload(context_.get(), buffer.data, contents.data(), buffer.bytes));
}

Bytes Rank::read(const stepc_buffer& buffer) {
  Bytes contents(buffer.bytes);
  checkCopy(stepc_context_download(context_.get(), contents.data(), buffer.data, buffer.bytes));
  return contents;
}

std::string Rank::bind() {
  return messageOf(stepc_executor_bind_state(executor(), states.data(), states.size()));
}

std::string Rank::run() {
  return messageOf(
      stepc_executor_run(executor(), inputs.data(), inputs.size(), results.data(), results.size()));
}

std::string Rank::synchronize() { return messageOf(stepc_executor_synchronize(executor())); }

std::string Rank::step(const std::vector<Bytes>& contents) {
  for (size_t i = 0; i < contents.size(); ++i) write(inputs[i], contents[i]);
  RETURN_MESSAGE(run());
  return synchronize();
}

void onRanks(const std::vector<int64_t>& mesh,
             const std::function<void(int rank, Rank::Options options)>& body) {
  properties::ThreadCollectives collectives(mesh);
  int64_t ranks = std::accumulate(mesh.begin(), mesh.end(), int64_t{1}, std::multiplies());
  Simulator::set("device_count", ranks);
  std::vector<std::jthread> threads;
  for (int rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      stepc_host_collectives host = collectives.forRank(rank);
      stepc_communicator* communicator = nullptr;
      ASSERT_NO_ERROR(messageOf(stepc_communicator_create_host(&host, &communicator)));
      body(rank, {makeContext("cuda:" + std::to_string(rank)), communicator});
      stepc_communicator_destroy(communicator);
    });
  }
}

}  // namespace stepc::test
