"""An aspect that runs clang-tidy on each source file, with the flags of its real compile."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "use_cpp_toolchain")
load("@lockstep_lint//:prefix.bzl", "PREFIX")
load("//third_party/toolchain:command_line.bzl", "compile_command")

def _clang_tidy_impl(target, ctx):
    if ctx.rule.kind != "cc_library" or target.label.package == "third_party/onnx":  # protoc writes that one.
        return []
    context = target[CcInfo].compilation_context
    copts = list(ctx.rule.attr.copts)
    precompiled = []
    for header in ctx.rule.attr.additional_compiler_inputs:
        precompiled = header[OutputGroupInfo].declarations.to_list()
        copts[copts.index("-include-pch") + 1] = precompiled[0].path
    command = compile_command(ctx, copts, context)
    stamps = []

    # A .cu file is checked as the copy that the emulator compiles.
    for source in [each for each in ctx.rule.files.srcs if each.extension == "cc"]:
        stamp = ctx.actions.declare_file("%s.%s.tidy" % (target.label.name, source.basename))
        ctx.actions.run_shell(
            inputs = depset(
                [source, ctx.file._config, ctx.file._plugin] + precompiled,
                transitive = [context.headers],
            ),
            outputs = [stamp],
            command = 'stamp=$1; shift; "$@" > "$stamp" 2>&1 || { cat "$stamp" >&2; exit 1; }',
            arguments = [
                stamp.path,
                PREFIX + "/bin/clang-tidy",
                "--quiet",
                "--load=" + ctx.file._plugin.path,
                "--config-file=" + ctx.file._config.path,
                source.path,
                "--",
            ] + command.flags,
            mnemonic = "ClangTidy",
            progress_message = "Linting " + source.short_path,
        )
        stamps.append(stamp)
    return [OutputGroupInfo(clang_tidy = depset(stamps))]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {
        "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
        "_plugin": attr.label(default = ":own_code_only.so", allow_single_file = True),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
