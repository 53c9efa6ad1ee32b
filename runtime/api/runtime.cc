#include "runtime/include/stepc/runtime.h"

#include <algorithm>
#include <cstring>
#include <exception>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/api/description.h"
#include "runtime/artifact/format.h"
#include "runtime/collectives/host_communicator.h"
#include "runtime/collectives/mpi_communicator.h"
#include "runtime/device/initial_state.h"
#include "runtime/executor/devices.h"
#include "runtime/executor/executor.h"
#include "runtime/support/status.h"

struct stepc_error {
  std::string message;
};

struct stepc_artifact {
  std::shared_ptr<const stepc::artifact::ArtifactT> contents;
  std::string description;
};

struct stepc_communicator {
  std::unique_ptr<stepc::Communicator> impl;
};

struct stepc_context {
  std::shared_ptr<stepc::Context> impl;
};

struct stepc_executor {
  std::unique_ptr<stepc::Executor> impl;
};

struct stepc_profile {
  std::string table;
  std::string trace;
};

namespace stepc {
namespace {

/// Needs no memory to be reported.
stepc_error* outOfMemory() {
  static absl::NoDestructor<stepc_error> error(stepc_error{"out of memory"});
  return error.get();
}

/// The border between statuses and exceptions inside, and errors outside.
template <typename Body>
stepc_error* guard(const Body& body) {
  try {
    try {
      absl::Status status = body();
      return status.ok() ? nullptr : new stepc_error{std::string(status.message())};
    } catch (const std::exception& exception) {
      return new stepc_error{std::string("internal error: ") + exception.what()};
    }
  } catch (const std::bad_alloc&) {
    return outOfMemory();
  }
}

absl::Status checkNotNull(const void* pointer, std::string_view name) {
  return pointer ? absl::OkStatus() : invalidArgument("`", name, "` is null");
}

/// Stores a new handle of what `make` returns, or null if that fails.
template <typename Handle, typename Make>
stepc_error* create(Handle** handle, const Make& make) {
  return guard([&]() -> absl::Status {
    if (!handle) return invalidArgument("there is nowhere to store the result");
    *handle = nullptr;
    STEPC_ASSIGN_OR_RETURN(auto contents, make());
    *handle = new Handle{std::move(contents)};
    return absl::OkStatus();
  });
}

/// Calls `body` on what a handle stands for.
template <typename Handle, typename Body>
stepc_error* with(Handle* handle, std::string_view name, const Body& body) {
  return guard([&]() -> absl::Status {
    STEPC_RETURN_IF_ERROR(checkNotNull(handle, name));
    return body(*handle->impl);
  });
}

/// Fields that the caller's header did not have yet are zero.
template <typename Struct>
absl::StatusOr<Struct> readStruct(const Struct* given, std::string_view name) {
  Struct copy{};
  if (!given) return copy;
  if (given->struct_size == 0) return invalidArgument("`", name, "` has no struct_size");
  std::memcpy(&copy, given, std::min(given->struct_size, sizeof copy));
  return copy;
}

/// Fills as many fields as the caller's header has.
template <typename Struct>
absl::Status writeStruct(Struct value, Struct* given, std::string_view name) {
  STEPC_RETURN_IF_ERROR(checkNotNull(given, name));
  STEPC_RETURN_IF_ERROR(readStruct(given, name).status());
  value.struct_size = given->struct_size;
  std::memcpy(given, &value, std::min(value.struct_size, sizeof value));
  return absl::OkStatus();
}

absl::StatusOr<std::span<const Buffer>> readBuffers(const stepc_buffer* buffers, size_t count,
                                                    std::string_view name) {
  if (count > 0) STEPC_RETURN_IF_ERROR(checkNotNull(buffers, name));
  return std::span(buffers, count);
}

Buffer elementOrNull(std::span<const Buffer> buffers, size_t index) {
  return index < buffers.size() ? buffers[index] : Buffer{};
}

}  // namespace
}  // namespace stepc

using namespace stepc;

int32_t stepc_runtime_api_version() { return STEPC_RUNTIME_API_VERSION; }

const char* stepc_error_message(const stepc_error* error) {
  return error ? error->message.c_str() : "";
}

void stepc_error_destroy(stepc_error* error) {
  if (error != outOfMemory()) delete error;
}

stepc_error* stepc_artifact_load(const void* bytes, size_t size, stepc_artifact** artifact) {
  return create(artifact, [&]() -> absl::StatusOr<stepc_artifact> {
    if (size > 0) STEPC_RETURN_IF_ERROR(checkNotNull(bytes, "bytes"));
    STEPC_ASSIGN_OR_RETURN(auto contents, artifact::parse({static_cast<const char*>(bytes), size}));
    std::string description = describe(*contents);
    return stepc_artifact{std::move(contents), std::move(description)};
  });
}

void stepc_artifact_destroy(stepc_artifact* artifact) { delete artifact; }

const char* stepc_artifact_describe(const stepc_artifact* artifact) {
  return artifact ? artifact->description.c_str() : "{}";
}

size_t stepc_artifact_tensor_count(const stepc_artifact* artifact, int32_t role) {
  return artifact ? tensorCount(*artifact->contents, role) : 0;
}

stepc_error* stepc_artifact_tensor_info(const stepc_artifact* artifact, int32_t role, size_t index,
                                        stepc_tensor_info* info) {
  return guard([&]() -> absl::Status {
    STEPC_RETURN_IF_ERROR(checkNotNull(artifact, "artifact"));
    STEPC_ASSIGN_OR_RETURN(auto found, describeTensor(*artifact->contents, role, index));
    return writeStruct(found, info, "info");
  });
}

stepc_error* stepc_artifact_initialize_state(const stepc_artifact* artifact, size_t index,
                                             uint64_t seed, stepc_buffer memory) {
  return guard([&]() -> absl::Status {
    STEPC_RETURN_IF_ERROR(checkNotNull(artifact, "artifact"));
    const auto& states = artifact->contents->states;
    if (index >= states.size()) return invalidArgument("there is no state ", index);
    return initializeState(*states[index], seed, memory);
  });
}

stepc_error* stepc_communicator_create_host(const stepc_host_collectives* collectives,
                                            stepc_communicator** communicator) {
  return create(communicator, [&]() -> absl::StatusOr<std::unique_ptr<Communicator>> {
    STEPC_ASSIGN_OR_RETURN(stepc_host_collectives host, readStruct(collectives, "collectives"));
    return createHostCommunicator(host);
  });
}

stepc_error* stepc_communicator_create_mpi(stepc_communicator** communicator) {
  return create(communicator, [] { return createMpiCommunicator(); });
}

int32_t stepc_communicator_rank(const stepc_communicator* communicator) {
  return communicator ? communicator->impl->rank() : 0;
}

int32_t stepc_communicator_world_size(const stepc_communicator* communicator) {
  return communicator ? communicator->impl->worldSize() : 1;
}

int64_t stepc_communicator_bytes(const stepc_communicator* communicator) {
  return communicator ? communicator->impl->heldBytes() : 0;
}

void stepc_communicator_destroy(stepc_communicator* communicator) { delete communicator; }

stepc_error* stepc_context_create(const char* device, stepc_context** context) {
  return create(context, [&]() -> absl::StatusOr<std::shared_ptr<Context>> {
    STEPC_RETURN_IF_ERROR(checkNotNull(device, "device"));
    return createContext(device);
  });
}

void stepc_context_destroy(stepc_context* context) { delete context; }

stepc_error* stepc_context_set_stream(stepc_context* context, void* stream) {
  return with(context, "context", [&](Context& impl) { return impl.setStream(stream); });
}

stepc_error* stepc_context_allocate(stepc_context* context, size_t bytes, void** memory) {
  return with(context, "context", [&](Context& impl) -> absl::Status {
    STEPC_RETURN_IF_ERROR(checkNotNull(memory, "memory"));
    *memory = nullptr;
    STEPC_ASSIGN_OR_RETURN(*memory, impl.allocate(bytes));
    return absl::OkStatus();
  });
}

stepc_error* stepc_context_free(stepc_context* context, void* memory) {
  return with(context, "context", [&](Context& impl) { return impl.free(memory); });
}

stepc_error* stepc_context_upload(stepc_context* context, void* device, const void* host,
                                  size_t bytes) {
  return with(context, "context", [&](Context& impl) { return impl.upload(device, host, bytes); });
}

stepc_error* stepc_context_download(stepc_context* context, void* host, const void* device,
                                    size_t bytes) {
  return with(context, "context",
              [&](Context& impl) { return impl.download(host, device, bytes); });
}

stepc_error* stepc_context_holdings(const stepc_context* context, stepc_holdings* holdings) {
  return with(context, "context", [&](const Context& impl) {
    return writeStruct(impl.holdings(), holdings, "holdings");
  });
}

stepc_error* stepc_executor_create(const stepc_artifact* artifact,
                                   const stepc_executor_options* options,
                                   stepc_executor** executor) {
  return create(executor, [&]() -> absl::StatusOr<std::unique_ptr<Executor>> {
    STEPC_RETURN_IF_ERROR(checkNotNull(artifact, "artifact"));
    STEPC_ASSIGN_OR_RETURN(stepc_executor_options given, readStruct(options, "options"));
    Communicator* communicator = given.communicator ? given.communicator->impl.get() : nullptr;
    return Executor::create(artifact->contents,
                            {.communicator = communicator,
                             .threads = given.threads,
                             .timeoutSeconds = given.timeout_seconds,
                             .context = given.context ? given.context->impl : nullptr,
                             .graphs = given.disable_graphs == 0});
  });
}

void stepc_executor_destroy(stepc_executor* executor) { delete executor; }

size_t stepc_executor_state_bytes(const stepc_executor* executor, size_t index) {
  if (!executor) return 0;
  const artifact::Stage& stage = executor->impl->stage();
  const auto& states = stage.artifact().states;
  return index < states.size() ? stage.bytesOf(*states[index]) : 0;
}

stepc_error* stepc_executor_bind_state(stepc_executor* executor, const stepc_buffer* states,
                                       size_t count) {
  return with(executor, "executor", [&](Executor& impl) -> absl::Status {
    STEPC_ASSIGN_OR_RETURN(auto buffers, readBuffers(states, count, "states"));
    return impl.bindState(buffers);
  });
}

stepc_error* stepc_executor_broadcast_state(stepc_executor* executor) {
  return with(executor, "executor", [](Executor& impl) { return impl.broadcastState(); });
}

stepc_error* stepc_executor_gather_state(stepc_executor* executor, size_t index,
                                         stepc_buffer whole) {
  return with(executor, "executor", [&](Executor& impl) { return impl.gatherState(index, whole); });
}

stepc_error* stepc_executor_run(stepc_executor* executor, const stepc_buffer* inputs,
                                size_t input_count, const stepc_buffer* results,
                                size_t result_count) {
  return with(executor, "executor", [&](Executor& impl) -> absl::Status {
    STEPC_ASSIGN_OR_RETURN(auto inputBuffers, readBuffers(inputs, input_count, "inputs"));
    STEPC_ASSIGN_OR_RETURN(auto resultBuffers, readBuffers(results, result_count, "results"));
    return impl.run(inputBuffers, resultBuffers);
  });
}

stepc_error* stepc_executor_synchronize(stepc_executor* executor) {
  return with(executor, "executor", [](Executor& impl) { return impl.synchronize(); });
}

stepc_error* stepc_executor_poll(stepc_executor* executor) {
  return with(executor, "executor", [](Executor& impl) { return impl.poll(); });
}

stepc_error* stepc_executor_start_profile(stepc_executor* executor) {
  return with(executor, "executor", [](Executor& impl) { return impl.startProfile(); });
}

stepc_error* stepc_executor_finish_profile(stepc_executor* executor, stepc_profile** profile) {
  return create(profile, [&]() -> absl::StatusOr<stepc_profile> {
    STEPC_RETURN_IF_ERROR(checkNotNull(executor, "executor"));
    STEPC_ASSIGN_OR_RETURN(Profile finished, executor->impl->finishProfile());
    return stepc_profile{toTable(finished), toChromeTrace(finished)};
  });
}

void stepc_profile_destroy(stepc_profile* profile) { delete profile; }

const char* stepc_profile_table(const stepc_profile* profile) {
  return profile ? profile->table.c_str() : "";
}

const char* stepc_profile_trace(const stepc_profile* profile) {
  return profile ? profile->trace.c_str() : "{}";
}

stepc_buffer stepc_executor_input(const stepc_executor* executor, size_t index) {
  return executor ? elementOrNull(executor->impl->ownBuffers().inputs, index) : Buffer{};
}

stepc_buffer stepc_executor_result(const stepc_executor* executor, size_t index) {
  return executor ? elementOrNull(executor->impl->ownBuffers().results, index) : Buffer{};
}
