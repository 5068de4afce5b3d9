# The next line stops Bazel from appending rule sets that it would download.
# __SKIP_WORKSPACE_SUFFIX__
workspace(name = "lockstep")

load("//third_party:workspace.bzl", "lockstep_workspace")

local_repository(
    name = "platforms",
    path = __embedded_dir__ + "/platforms",
)

lockstep_workspace()
