from pathlib import Path

from tools.compile_commands import entry


def test_a_command_needs_no_output_of_the_build():
    command = "cc -MD -MF o/a.d -I. -fmodule-name=a -include-pch o/a.pch -c a/a.cc -o o/a.o"
    assert entry(command.split(), Path("/checkout")) == {
        "directory": "/checkout",
        "file": "a/a.cc",
        "arguments": ["cc", "-I.", "-c", "a/a.cc"],
    }
