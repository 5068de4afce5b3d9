"""Two nodes of two ranks, each node with a network of its own, started by the originals' flags."""

import re

import pytest

from testing.support.jobs import ENDLESS, small
from testing.support.namespaces import ADDRESSES, two_hosts
from testing.support.programs import command, losses, run


def start_moco(start, hosts, flags, url):
    flags = [
        *flags,
        "--multiprocessing-distributed",
        "--nproc_per_node=2",
        "--world-size",
        2,
        "--dist-url",
        url,
    ]
    return [
        start([*host.enter, *command("trainers/moco", *flags, "--rank", node)])
        for node, host in enumerate(hosts)
    ]


@pytest.mark.parametrize(
    "url", [f"tcp://{ADDRESSES[4][0]}:23456", f"tcp://[{ADDRESSES[6][0]}]:23456", "file://{}/store"]
)
def test_moco_gives_one_machines_losses(url, start, photos, tmp_path):
    run("trainers/moco", *small("moco", photos, tmp_path / "one", "--epochs=2", "--world_size=4"))
    flags = small("moco", photos, tmp_path / "two", "--epochs=2")
    jobs = start_moco(start, two_hosts(start), flags, url.format(tmp_path))
    assert [(job.wait(), job.errors) for job in jobs] == [(0, "")] * 2
    assert losses(tmp_path / "two") == losses(tmp_path / "one")


def test_nli_where_the_master_knows_itself_by_a_loopback_address(start, photos, tmp_path):
    run("trainers/nli", *small("nli", photos, tmp_path / "one", "--max_steps=4", "-g", 4))
    flags = small("nli", photos, tmp_path / "two", "--max_steps=4", "-n", 2, "-g", 2)
    hosts = two_hosts(start)
    # As with Debian's /etc/hosts, where a host's own name is 127.0.1.1.
    (tmp_path / "hosts0").write_text("127.0.1.1 master\n")
    (tmp_path / "hosts1").write_text(f"{ADDRESSES[4][0]} master\n")
    jobs = []
    for node, host in enumerate(hosts):
        own_hosts = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            'mount --bind "$0" /etc/hosts && exec "$@"',
            tmp_path / f"hosts{node}",
        ]
        arguments = command("trainers/nli", *flags, "-nr", node)
        jobs.append(
            start([*host.enter, *own_hosts, *arguments], MASTER_ADDR="master", MASTER_PORT=88888)
        )
    assert [job.wait() for job in jobs] == [0, 0], [job.errors for job in jobs]
    assert losses(tmp_path / "two") == losses(tmp_path / "one")


def test_cutting_the_link_ends_both_sides(start, photos, tmp_path):
    hosts = two_hosts(start)
    flags = small("moco", photos, tmp_path, *ENDLESS, "--dist_timeout=3")
    jobs = start_moco(start, hosts, flags, f"tcp://{ADDRESSES[4][0]}:23456")
    jobs[0].await_updates()
    hosts[1].shell("ip link set wire down")
    assert [job.wait() for job in jobs] == [1, 1]
    assert re.match(r"error: ranks 2, 3 on node1 sent no heartbeat .* at step \d+", jobs[0].errors)
    assert re.match(r"error: rank 0 on node0 sent no heartbeat .* at step \d+", jobs[1].errors)
