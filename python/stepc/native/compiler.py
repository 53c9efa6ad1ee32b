"""libstepc_compiler: from IR text to an artifact."""

import ctypes
import functools
import os
from collections.abc import Sequence
from ctypes import c_char_p, c_int32, c_size_t, c_void_p
from typing import NamedTuple

from stepc.errors import Error
from stepc.native.library import load

Options = Sequence[tuple[str, str]]

_WARNING, _ERROR = 1, 2
_Handler = ctypes.CFUNCTYPE(None, c_void_p, c_int32, c_char_p)


class Output(NamedTuple):
    data: bytes
    was_cached: bool
    warnings: list[str]


@functools.cache
def _library() -> ctypes.CDLL:
    source = [c_void_p, c_char_p, c_size_t, c_char_p]
    return load(
        "compiler",
        {
            "stepc_compiler_create": [c_void_p, _Handler, c_void_p],
            "stepc_compiler_destroy": [None, c_void_p],
            "stepc_compiler_set_option": [c_int32, c_void_p, c_char_p, c_char_p],
            "stepc_compiler_compile": [c_int32, *source, c_void_p],
            "stepc_compiler_print_ir": [c_int32, *source, c_char_p, c_void_p],
            "stepc_output_data": [c_void_p, c_void_p],
            "stepc_output_size": [c_size_t, c_void_p],
            "stepc_output_was_cached": [c_int32, c_void_p],
            "stepc_output_destroy": [None, c_void_p],
        },
    )


def compile_text(text: str, options: Options) -> Output:
    return _call("stepc_compiler_compile", text, options)


def print_ir(text: str, options: Options, after: str | None) -> str:
    name = None if after is None else after.encode()
    return _call("stepc_compiler_print_ir", text, options, name).data.decode()


def _call(function: str, text: str, options: Options, *arguments: bytes | None) -> Output:
    library = _library()
    messages: dict[int, list[str]] = {_WARNING: [], _ERROR: []}

    def collect(user: int | None, severity: int, message: bytes) -> None:
        messages.get(severity, []).append(message.decode(errors="replace").rstrip())

    def check(status: int) -> None:
        if status != 0:
            raise Error("\n".join(messages[_ERROR]))

    handler = _Handler(collect)
    compiler = library.stepc_compiler_create(handler, None)
    output = c_void_p()
    try:
        for name, value in options:
            check(library.stepc_compiler_set_option(compiler, name.encode(), os.fsencode(value)))
        source = text.encode()
        run = getattr(library, function)
        check(run(compiler, source, len(source), b"<step>", *arguments, ctypes.byref(output)))
        data = ctypes.string_at(
            library.stepc_output_data(output), library.stepc_output_size(output)
        )
        return Output(data, bool(library.stepc_output_was_cached(output)), messages[_WARNING])
    finally:
        if output:
            library.stepc_output_destroy(output)
        library.stepc_compiler_destroy(compiler)
