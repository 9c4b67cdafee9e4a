"""The check as a function: nothing here opens a socket."""

import pytest

from agent_platform.guards.addresses import may_reach

NOT_PUBLIC = [
    *["127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"],
    *["192.0.0.100", "198.18.0.1", "224.0.0.1", "233.1.1.1", "240.0.0.1", "255.255.255.255"],
    *["::", "::1", "fe80::1%eth0", "fc00::1", "fec0::1", "ff0e::1", "2001:db8::1", "2001::1"],
    *[
        "::ffff:127.0.0.1",
        "::ffff:100.64.0.1",
        "::10.0.0.1",
        "64:ff9b::10.0.0.1",
        "64:ff9b:1::1",
        "2002:a00:1::",
    ],
]


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_an_address_that_is_not_public_is_refused(address):
    assert not may_reach("host.example", address, [])


@pytest.mark.parametrize(
    "address", ["8.8.8.8", "100.128.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8"]
)
def test_a_public_address_passes(address):
    assert may_reach("host.example", address, [])


@pytest.mark.parametrize(
    ("entry", "passes"),
    [
        ("10.1.2.3", True),
        ("10.0.0.0/8", True),
        ("10.1.2.9/24", True),
        ("ERP.corp.", True),
        ("10.1.3.0/24", False),
        ("corp", False),
        ("::/0", False),
    ],
)
def test_the_allow_list_names_hosts_and_networks(entry, passes):
    assert may_reach("erp.corp", "10.1.2.3", [entry]) is passes
