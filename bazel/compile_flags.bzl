"""The command line that Bazel would compile C++ with, for rules that run clang themselves."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "CPP_COMPILE_ACTION_NAME")
load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain")

CC_TOOLCHAIN_ATTRS = {"_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain")}

def compile_flags(ctx, context = None):
    """Returns the flags, with the include paths and defines of a compilation context if given.

    Args:
      ctx: the context of a rule or aspect that has CC_TOOLCHAIN_ATTRS and the cpp fragment.
      context: a CompilationContext.

    Returns:
      A list of strings, without the source or the output.
    """
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    context = context or cc_common.create_compilation_context()
    return cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = CPP_COMPILE_ACTION_NAME,
        variables = cc_common.create_compile_variables(
            feature_configuration = features,
            cc_toolchain = toolchain,
            user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts,
            quote_include_directories = context.quote_includes,
            system_include_directories = context.system_includes,
            preprocessor_defines = depset(transitive = [context.defines, context.local_defines]),
            use_pic = True,
        ),
    )
