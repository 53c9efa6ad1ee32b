#!/usr/bin/env bash
exec "$STEPC_TOOLCHAIN/bin/python" "$STEPC_TOOLCHAIN/bin/lit" --verbose "$@"
