"""Tests that hold Lockstep to PyTorch, run live from the pinned reference environment."""

def python_test(name, srcs = None, data = [], size = "medium", environment = "reference", **kwargs):
    """Runs pytest on NAME.py or on `srcs`, with the helpers and references of //testing importable."""
    srcs = srcs or [name + ".py"]
    python = "@lockstep_%s//:python" % environment
    native.sh_test(
        name = name,
        size = size,
        timeout = "long",  # Deadlines are for hangs, and a busy machine is not one.
        srcs = ["//testing:pytest.sh"],
        args = ["$(rootpath %s)" % python] + ["$(rootpath %s)" % src for src in srcs],
        data = data + srcs + ["//testing:python", python],
        **kwargs
    )

def python_program(name, module, srcs, data = [], environment = "reference", **kwargs):
    """Runs a module in its runfiles, where it finds the built programs as the tests do."""
    python = "@lockstep_%s//:python" % environment
    native.sh_binary(
        name = name,
        testonly = True,
        srcs = ["//testing:python.sh"],
        args = ["$(rootpath %s)" % python, module],
        data = srcs + data + ["//testing:python", python],
        **kwargs
    )
