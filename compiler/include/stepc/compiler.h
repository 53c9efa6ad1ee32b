/* The C interface of libstepc_compiler, which turns a training step's program into an artifact.
 *
 * A function that can fail returns 0 on success, and otherwise has sent at least one error to the
 * diagnostic handler. Nothing here aborts or prints. Separate compilers may run on separate
 * threads. A handler may be null; it is called on the caller's thread, with strings that last only
 * for that call. Destroying null does nothing. A struct that starts with `struct_size` may grow at
 * its end: zero it, then set that field to its sizeof. */

#ifndef STEPC_COMPILER_H_
#define STEPC_COMPILER_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Grows when the interface gains something. Nothing is ever removed. */
#define STEPC_COMPILER_API_VERSION 2
int32_t stepc_compiler_api_version(void);

typedef enum { STEPC_REMARK, STEPC_WARNING, STEPC_ERROR } stepc_severity;

/* `message` starts with the source position, if there is one, and has a line for each note. */
typedef void (*stepc_diagnostic_handler)(void* user, int32_t severity, const char* message);

typedef struct stepc_compiler stepc_compiler;
/* Gives null if there is no memory. */
stepc_compiler* stepc_compiler_create(stepc_diagnostic_handler handler, void* user);
void stepc_compiler_destroy(stepc_compiler* compiler);

/* Takes any option of `stepc compile` by its name without the dashes, such as "ranks", "combine"
 * or "disable". Setting "disable" again disables one more pass. */
int32_t stepc_compiler_set_option(stepc_compiler* compiler, const char* name, const char* value);

/* Is called as each phase starts, and again during some. `phase` is a pass's name or a few words,
 * and `done` of the `total` phases are over; `total` is 0 until it is known. Returning anything but
 * 0 makes the work fail with the error "cancelled". */
typedef int32_t (*stepc_progress_handler)(void* user, const char* phase, int32_t done,
                                          int32_t total);
void stepc_compiler_set_progress_handler(stepc_compiler* compiler, stepc_progress_handler handler,
                                         void* user);

/* It may outlive its compiler. A NUL follows its data, which the size does not count. For null,
 * these give null or 0. */
typedef struct stepc_output stepc_output;
const void* stepc_output_data(const stepc_output* output);
size_t stepc_output_size(const stepc_output* output);
int32_t stepc_output_was_cached(const stepc_output* output);
/* Why an artifact was not found in the cache, in words, or else null. */
const char* stepc_output_miss_reason(const stepc_output* output);
void stepc_output_destroy(stepc_output* output);

/* Compiles `source`, which is in any format that `stepc compile` reads, or finds it in the cache.
 * Diagnostics call it `source_name`. */
int32_t stepc_compiler_compile(stepc_compiler* compiler, const char* source, size_t source_size,
                               const char* source_name, stepc_output** artifact);

/* Gives the IR as text after the pass of that name, or as it was read if `after` is null. */
int32_t stepc_compiler_print_ir(stepc_compiler* compiler, const char* source, size_t source_size,
                                const char* source_name, const char* after, stepc_output** text);

/* An input or a state of the artifact, dense and in row-major order. */
typedef struct {
  const char* name;
  const void* data;
  size_t size;
} stepc_named_tensor;

/* Whatever is not given is made up from the seed. A state is given whole. An input that is given
 * several times goes to the data ranks by turns. */
typedef struct {
  size_t struct_size;
  uint64_t seed;
  const stepc_named_tensor* inputs;
  size_t input_count;
  const stepc_named_tensor* states;
  size_t state_count;
} stepc_check_data;

/* Does what `stepc check` does, on `data`, which may be null. It fails at the first pass that
 * changes the result by more than it may, or at the op that overflows. Otherwise it gives a JSON
 * object: {"passes": [{"name", "verdict"}, ...]}. */
int32_t stepc_compiler_check(stepc_compiler* compiler, const char* source, size_t source_size,
                             const char* source_name, const stepc_check_data* data,
                             stepc_output** verdicts);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* STEPC_COMPILER_H_ */
