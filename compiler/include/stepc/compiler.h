/* The C interface of libstepc_compiler, which turns a training step's IR into an artifact.
 *
 * A function that can fail returns 0 on success, and otherwise has sent at least one error to the
 * diagnostic handler. Nothing here aborts or prints. Separate compilers may run on separate
 * threads. */

#ifndef STEPC_COMPILER_H_
#define STEPC_COMPILER_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Grows when the interface gains something. Nothing is ever removed. */
#define STEPC_COMPILER_API_VERSION 1
int32_t stepc_compiler_api_version(void);

typedef enum { STEPC_REMARK, STEPC_WARNING, STEPC_ERROR } stepc_severity;

/* `message` starts with the source position, if there is one, and has a line for each note. */
typedef void (*stepc_diagnostic_handler)(void* user, int32_t severity, const char* message);

typedef struct stepc_compiler stepc_compiler;
stepc_compiler* stepc_compiler_create(stepc_diagnostic_handler handler, void* user);
void stepc_compiler_destroy(stepc_compiler* compiler);

/* Takes any option of `stepc compile` by its name without the dashes, such as "ranks", "combine"
 * or "disable". Setting "disable" again disables one more pass. */
int32_t stepc_compiler_set_option(stepc_compiler* compiler, const char* name, const char* value);

typedef struct stepc_output stepc_output;
const void* stepc_output_data(const stepc_output* output);
size_t stepc_output_size(const stepc_output* output);
int32_t stepc_output_was_cached(const stepc_output* output);
void stepc_output_destroy(stepc_output* output);

/* Compiles `source`, or finds it in the cache. Diagnostics call it `source_name`. */
int32_t stepc_compiler_compile(stepc_compiler* compiler, const char* source, size_t source_size,
                               const char* source_name, stepc_output** artifact);

/* Gives the IR as text after the pass of that name, or as it was read if `after` is null. */
int32_t stepc_compiler_print_ir(stepc_compiler* compiler, const char* source, size_t source_size,
                                const char* source_name, const char* after, stepc_output** text);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* STEPC_COMPILER_H_ */
