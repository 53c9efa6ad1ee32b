/* The C interface of libstepc_runtime, which runs compiled training steps.
 *
 * A function that can fail returns a stepc_error, which is null on success and otherwise the
 * caller's to destroy. Nothing here aborts or prints. An object may be used by one thread at a
 * time, and an artifact by any number. Destroying null does nothing. A struct that starts with
 * `struct_size` may grow at its end: zero it, then set that field to its sizeof. */

#ifndef STEPC_RUNTIME_H_
#define STEPC_RUNTIME_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Grows when the interface gains something. Nothing is ever removed. */
#define STEPC_RUNTIME_API_VERSION 4
int32_t stepc_runtime_api_version(void);

typedef struct stepc_error stepc_error;
const char* stepc_error_message(const stepc_error* error);
void stepc_error_destroy(stepc_error* error);

/* A compiled step. It holds native code, so load only what you would trust as a library. */
typedef struct stepc_artifact stepc_artifact;
stepc_error* stepc_artifact_load(const void* bytes, size_t size, stepc_artifact** artifact);
void stepc_artifact_destroy(stepc_artifact* artifact);

/* A JSON object that lives as long as the artifact:
 *   "target":  "cpu", or a CUDA architecture such as "sm_90"
 *   "stages":  their number; if it is over 1, a rank's is its position along the axis "stage"
 *   "states":  a list of {"name", "type", "shape", "kind", "written", "initialized", "stages",
 *              "sharded"}; a kind is "parameter", "buffer", "optimizer" or "setting"
 *   "inputs":  a list of {"name", "type", "shape"}
 *   "results": likewise
 *   "mesh":    a list of {"name", "size"}; ranks are numbered in row-major order over these axes
 *   "report":  what `stepc report --json` prints
 * A type is one of f32, f64, f16, bf16, i1, i8, i16, i32, i64, ui8, ui16, ui32, ui64,
 * f8E4M3FN and f8E5M2.
 *
 * A state's "stages" lists those that hold it, and its "shape" is that of the whole. Of a "sharded"
 * state with n elements, the rank at position r of the D along the axis "data" holds a piece: the
 * p = ceil(n / D) elements from r * p on, with zeros past the end. */
const char* stepc_artifact_describe(const stepc_artifact* artifact);

typedef enum {
  STEPC_F32,
  STEPC_F64,
  STEPC_F16,
  STEPC_BF16,
  STEPC_BOOL,
  STEPC_I8,
  STEPC_I16,
  STEPC_I32,
  STEPC_I64,
  STEPC_F8E4M3FN,
  STEPC_F8E5M2,
} stepc_element_type;

typedef enum { STEPC_STATE, STEPC_INPUT, STEPC_RESULT } stepc_tensor_role;

/* A tensor of the description, for callers that read no JSON. It lives as long as the artifact. */
typedef struct {
  size_t struct_size;
  const char* name;
  int32_t type; /* A stepc_element_type. */
  int32_t is_unsigned;
  const int64_t* shape;
  size_t dimensions;
  size_t bytes;           /* Of the whole. */
  int32_t is_initialized; /* Whether it is a state that has a first value. */
} stepc_tensor_info;

/* `role` is a stepc_tensor_role. */
size_t stepc_artifact_tensor_count(const stepc_artifact* artifact, int32_t role);
stepc_error* stepc_artifact_tensor_info(const stepc_artifact* artifact, int32_t role, size_t index,
                                        stepc_tensor_info* info);

typedef enum { STEPC_SUM, STEPC_MAX, STEPC_MIN, STEPC_PRODUCT } stepc_reduction;

typedef enum {
  STEPC_ALLREDUCE,
  STEPC_BROADCAST, /* From the group's first rank. */
  STEPC_SEND,
  STEPC_RECEIVE,
} stepc_collective_kind;

/* One collective, in place, or one end of a message. Every rank of a group starts the same
 * collectives in the same order. The messages from one rank to another that have one tag match in
 * order, and no message holds up one that has other ranks, another direction or another tag. The
 * runtime makes its reduce-scatters and all-gathers out of messages. */
typedef struct {
  size_t struct_size;
  int32_t kind;      /* A stepc_collective_kind. */
  int32_t type;      /* A stepc_element_type. */
  int32_t reduction; /* A stepc_reduction. */
  int32_t axis;      /* The group: an index into the mesh, or -1 for every rank. */
  int32_t ticket;    /* Small, and unique among the collectives in flight. */
  void* buffer;
  int64_t count; /* Positive. */
  int32_t peer;  /* The rank at a message's other end. A message has this, and no `axis`. */
  int32_t tag;   /* Of a message; not negative. */
} stepc_collective;

/* Collectives supplied by the host framework. The functions are called on the thread that called
 * the runtime. Each returns null, or a message that stays valid until the next call. `start` does
 * not wait for other ranks, and what it has started goes on until `wait`. The buffers are always
 * host memory: a CUDA step uses these only to set NCCL up, and to broadcast and gather state. */
typedef struct {
  size_t struct_size;
  void* user;
  int32_t rank;
  int32_t world_size;
  const char* (*start)(void* user, const stepc_collective* collective);
  const char* (*wait)(void* user, int32_t ticket, double timeout_seconds);
} stepc_host_collectives;

/* The ranks of a job. It must outlive the executors that use it. */
typedef struct stepc_communicator stepc_communicator;
stepc_error* stepc_communicator_create_host(const stepc_host_collectives* collectives,
                                            stepc_communicator** communicator);
stepc_error* stepc_communicator_create_mpi(stepc_communicator** communicator);
int32_t stepc_communicator_rank(const stepc_communicator* communicator);
int32_t stepc_communicator_world_size(const stepc_communicator* communicator);
/* The host memory that it has set aside for messages. */
int64_t stepc_communicator_bytes(const stepc_communicator* communicator);
void stepc_communicator_destroy(stepc_communicator* communicator);

/* A device, and one sequence of work on it. It holds no memory and no library handle until an
 * executor or the caller asks for some. It and its executors count as one object for the rule on
 * threads, and may be destroyed in any order.
 *
 * `device` is "cpu", "cuda:N", or "cuda" for the GPU with this process's local rank, as torchrun,
 * mpiexec or Slurm gives it. A GPU is used through its primary context, as PyTorch uses it. */
typedef struct stepc_context stepc_context;
stepc_error* stepc_context_create(const char* device, stepc_context** context);
void stepc_context_destroy(stepc_context* context);

/* Puts later work on a CUstream, after the context's earlier work. At first that is the legacy
 * default stream, which null stands for. Cheap if nothing changes. A CPU takes only null. */
stepc_error* stepc_context_set_stream(stepc_context* context, void* stream);

/* Memory on the device, aligned to 256 bytes, for callers that have no allocator of their own. It
 * lasts until it is freed, or until the context and its executors are gone. 0 bytes give null. */
stepc_error* stepc_context_allocate(stepc_context* context, size_t bytes, void** memory);
stepc_error* stepc_context_free(stepc_context* context, void* memory);

/* Each copies after the context's earlier work, and returns when the copy is done. */
stepc_error* stepc_context_upload(stepc_context* context, void* device, const void* host,
                                  size_t bytes);
stepc_error* stepc_context_download(stepc_context* context, void* host, const void* device,
                                    size_t bytes);

/* What a context and its executors hold now. The first four are all that the runtime has allocated
 * on the device. On a GPU, the executors of a context share one arena and one workspace. */
typedef struct {
  size_t struct_size;
  int64_t arena_bytes;     /* For what lives within a step. */
  int64_t workspace_bytes; /* The most that one matrix product needs. */
  int64_t step_bytes;      /* Constants; on a GPU also inputs, results and tables of addresses. */
  int64_t buffer_bytes;    /* From stepc_context_allocate. */
  int64_t pinned_bytes;    /* Host memory through which the GPU reports faults and progress. */
  int64_t library_handles; /* Of cuBLASLt. */
  int64_t communicators;   /* Of NCCL, which allocates for itself. */
} stepc_holdings;
stepc_error* stepc_context_holdings(const stepc_context* context, stepc_holdings* holdings);

typedef struct {
  size_t struct_size;
  stepc_communicator* communicator; /* May be null when the mesh has one rank. */
  int32_t threads;                  /* 0: OMP_NUM_THREADS, or this rank's share of the cores. */
  double timeout_seconds;           /* For each collective. 0: STEPC_TIMEOUT, or 600. */
  stepc_context* context;           /* Null: one of its own, on "cpu" or "cuda". */
  int32_t disable_graphs; /* Launch each command by itself, as STEPC_CUDA_GRAPHS=0 does. */
} stepc_executor_options;

/* Runs one artifact, which may be destroyed once this is made. With several ranks, creation is
 * collective, and fails on all of them unless they would start the same collectives. */
typedef struct stepc_executor stepc_executor;
stepc_error* stepc_executor_create(const stepc_artifact* artifact,
                                   const stepc_executor_options* options,
                                   stepc_executor** executor);
void stepc_executor_destroy(stepc_executor* executor);

/* The caller's memory for one dense row-major tensor, on the executor's device. */
typedef struct {
  void* data;
  size_t bytes;
} stepc_buffer;

/* Fills host memory with the whole first value of a state that is described as "initialized".
 * Random values depend only on `seed` and the state's name. */
stepc_error* stepc_artifact_initialize_state(const stepc_artifact* artifact, size_t index,
                                             uint64_t seed, stepc_buffer memory);

/* What this rank holds of a state: all of it, a piece or nothing. */
size_t stepc_executor_state_bytes(const stepc_executor* executor, size_t index);

/* Names the memory of every state, in the artifact's order, for all later steps. One that this
 * rank's stage does not hold is {NULL, 0}, and a sharded one is this rank's piece.
 *
 * On a GPU, each starts on a multiple of 16 bytes, and new addresses make the next step capture its
 * graph again, which the ranks must do together. A state of kind "setting" may instead be ordinary
 * host memory: each run then takes its value before it returns, and never writes to it. */
stepc_error* stepc_executor_bind_state(stepc_executor* executor, const stepc_buffer* states,
                                       size_t count);

/* Gives the ranks that hold a parameter or a buffer the value on the first of them. Collective. */
stepc_error* stepc_executor_broadcast_state(stepc_executor* executor);

/* Copies the whole of one state, from the first ranks that hold it, into host memory. Collective: a
 * rank that does not want it passes {NULL, 0}. If one rank's call is refused, so are all. */
stepc_error* stepc_executor_gather_state(stepc_executor* executor, size_t index,
                                         stepc_buffer whole);

/* Runs one step, which updates the bound state in place. Memory that is written may not overlap
 * any other buffer. After a refusal or a fault the state is as it was; after a failed collective
 * every further call is refused.
 *
 * On a GPU this only puts the step on the context's stream: the buffers are read and written in
 * that stream's order, and a fault is left for the next two functions to report. The addresses of
 * inputs and results may change freely. */
stepc_error* stepc_executor_run(stepc_executor* executor, const stepc_buffer* inputs,
                                size_t input_count, const stepc_buffer* results,
                                size_t result_count);

/* Waits for the steps so far, and reports a failed collective, or else the first fault since the
 * last report. A faulty step changed no state; those after it ran as usual. */
stepc_error* stepc_executor_synchronize(stepc_executor* executor);

/* Reports the same of the steps that have finished, and does not wait. */
stepc_error* stepc_executor_poll(stepc_executor* executor);

/* Times each command of the steps between these two calls, up to about 100,000 commands. Both are
 * collective, and every rank gets the profile of all. Such steps allocate. */
typedef struct stepc_profile stepc_profile;
stepc_error* stepc_executor_start_profile(stepc_executor* executor);
stepc_error* stepc_executor_finish_profile(stepc_executor* executor, stepc_profile** profile);
void stepc_profile_destroy(stepc_profile* profile);

/* A table for people, and a Chrome trace in JSON. Each lives as long as the profile. */
const char* stepc_profile_table(const stepc_profile* profile);
const char* stepc_profile_trace(const stepc_profile* profile);

/* On a GPU, where the step itself reads an input and writes a result. stepc_executor_run copies
 * between these and the caller's buffers, unless it is given these. Otherwise `data` is null. */
stepc_buffer stepc_executor_input(const stepc_executor* executor, size_t index);
stepc_buffer stepc_executor_result(const stepc_executor* executor, size_t index);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* STEPC_RUNTIME_H_ */
