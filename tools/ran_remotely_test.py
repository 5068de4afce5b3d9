import json

from tools.ran_remotely import problems


def log(**runners):
    actions = [{"targetLabel": "//a", "mnemonic": k, "runner": r} for k, r in runners.items()]
    return "".join(json.dumps(action, indent=2) for action in actions)


def test_only_remote_work_passes():
    good = {"CppCompile": "remote cache hit", "CppLink": "remote", "TestRunner": "remote"}
    assert problems(log(**good), ["//a"]) == []
    assert problems(log(**good), ["//b"]) == ["//b did not run remotely"]
    assert problems(log(**{**good, "TestRunner": "remote cache hit"}), ["//a"]) != []
    assert problems(log(**{**good, "CppLink": "local"}), []) == [
        "CppLink of //a was run by 'local'"
    ]
    assert len(problems("", [])) == 2
