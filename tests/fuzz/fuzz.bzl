"""Makes a fuzz target, and a test that replays its inputs."""

def fuzz_target(name, library):
    """NAME_fuzzer, which needs --config=fuzz, and NAME_test, which needs no sanitizer.

    Args:
      name: the target's name. Its seeds and past findings are the files of inputs/NAME.
      library: defines what target.h asks for.
    """
    inputs = native.glob(["inputs/%s/*" % name])
    native.cc_test(
        name = name + "_test",
        size = "small",
        args = ["$(rootpath %s)" % input for input in inputs],
        data = inputs,
        deps = [library, ":replay"],
    )
    native.cc_binary(
        name = name + "_fuzzer",
        linkopts = ["-fsanitize=fuzzer,address,undefined"],
        tags = ["manual"],
        deps = [library],
    )
