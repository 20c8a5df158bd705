"""No test here sends a request to anything but its own listener. Other addresses meet only the check."""

import asyncio
import socket
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address, IPv6Address, ip_address

import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from hypothesis import given
from hypothesis import strategies as st

from pilothouse.access import guarded_http, network
from pilothouse.access.network import MARK_HEADER, AddressRefused, Guard, guarded_transport, is_public
from tests.support.local_server import Answer
from tests.support.tools import Site

PRIVATE = [
    "0.0.0.0",
    "0.1.2.3",
    "127.0.0.1",
    "127.255.0.9",
    "10.0.0.1",
    "172.16.0.1",
    "192.168.1.1",
    "169.254.169.254",
    "100.64.0.1",
    "100.100.100.200",
    "192.0.0.192",
    "168.63.129.16",
    "198.18.0.1",
    "224.0.0.1",
    "240.0.0.1",
    "255.255.255.255",
    "::",
    "::1",
    "fe80::1",
    "fe80::1%1",
    "fc00::1",
    "fd00:ec2::254",
    "fec0::1",
    "ff0e::1",
    "::127.0.0.1",
    "::ffff:0:7f00:1",
    "64:ff9b:1::1",
    "2001::1",
    "2001:db8::1",
]


@pytest.fixture
def site():
    with Site() as site:
        site.port = int(site.url.rpartition(":")[2])
        site.pages["/"] = Answer(200, b"hello")
        yield site


@pytest.fixture
def dns(monkeypatch):
    """Maps a name to its answers, one list for each lookup. No other name resolves."""
    answers, system = {}, socket.getaddrinfo

    def resolve(host, port, *_, **options):
        addresses = answers[host].pop(0) if host in answers else [host]
        numeric = {"type": socket.SOCK_STREAM, "flags": socket.AI_NUMERICHOST}
        return [found for address in addresses for found in system(address, port, **numeric)]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return answers


@pytest.fixture
def listener_is_public(monkeypatch):
    monkeypatch.setattr(network, "is_public", lambda address: str(address) == "127.0.0.1")


def get(url, allowed=(), **options):
    async def request():
        async with httpx2.AsyncClient(transport=guarded_transport(allowed, **options), follow_redirects=True) as client:
            return await client.get(url)

    return asyncio.run(request())


def checked(host, allowed=(), port=80):
    return asyncio.run(Guard(allowed).addresses_of(host, port))


def test_which_addresses_are_public():
    assert [address for address in PRIVATE if is_public(ip_address(address))] == []
    assert all(is_public(ip_address(address)) for address in ("93.184.216.34", "172.32.0.1", "2606:4700::1111"))


@given(st.ip_addresses(v=4))
def test_an_ipv4_address_in_ipv6_clothes_is_judged_as_itself(address: IPv4Address):
    wrapped = [f"::ffff:{address}", f"64:ff9b::{address}", (0x2002 << 112) | int(address) << 80 | 1]
    assert {is_public(IPv6Address(each)) for each in wrapped} == {is_public(address)}


@pytest.mark.parametrize("host", ["2130706433", "0x7f000001", "0177.0.0.1", "127.1", "0", "::ffff:7f00:1"])
def test_odd_spellings_are_refused(dns, host):
    with pytest.raises(AddressRefused):
        checked(host)


def test_one_private_answer_refuses_the_name(dns):
    dns["shop.test"] = [["93.184.216.34"], ["93.184.216.34", "10.0.0.5"]]
    assert checked("shop.test") == ["93.184.216.34"]
    with pytest.raises(AddressRefused, match="PILOTHOUSE_ALLOW_PRIVATE_HOSTS"):
        checked("shop.test")


@pytest.mark.parametrize(
    ("entry", "host", "port", "allowed"),
    [
        ("Wiki.Test", "wiki.test.", 8080, True),
        ("wiki.test:8080", "wiki.test", 8080, True),
        ("wiki.test:8080", "wiki.test", 80, False),
        ("wiki.test", "old.wiki.test", 80, False),
        ("127.0.0.1", "localhost", 80, False),
        ("::1", "0:0::1", 80, True),
        ("[::1]:81", "::1", 81, True),
        ("[::1]:81", "::1", 80, False),
    ],
)
def test_the_list_of_allowed_hosts(entry, host, port, allowed):
    assert Guard([entry]).allows_privately(host, port) is allowed


def test_a_private_listener_gets_no_connection(site):
    with pytest.raises(httpx2.ConnectError, match="private address") as refusal:
        get(site.url)
    assert isinstance(refusal.value.__cause__, AddressRefused)
    assert site.connections == []


def test_the_connection_goes_to_the_address_that_was_checked(site, dns, listener_is_public):
    dns["shop.test"] = [["127.0.0.1"], []]
    assert get(f"http://shop.test:{site.port}/").text == "hello"
    assert dns["shop.test"] == [[]]
    ((_, headers),) = site.requests
    assert (headers["Host"], headers[MARK_HEADER]) == (f"shop.test:{site.port}", None)


def test_a_certificate_is_checked_against_the_name(site, dns, listener_is_public, tmp_path, monkeypatch):
    pem = tmp_path / "shop.pem"
    key = ec.generate_private_key(ec.SECP256R1())
    name, today = x509.Name.from_rfc4514_string("CN=shop.test"), datetime.now(UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, today - timedelta(1), today + timedelta(1))
    signed = certificate.add_extension(x509.SubjectAlternativeName([x509.DNSName("shop.test")]), False).sign(
        key, SHA256()
    )
    pem.write_bytes(
        signed.public_bytes(Encoding.PEM) + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(pem)
    site._server.socket = serving.wrap_socket(site._server.socket, server_side=True)
    monkeypatch.setattr(guarded_http, "_tls", lambda: ssl.create_default_context(cafile=pem))
    dns |= {"shop.test": [["127.0.0.1"]], "other.test": [["127.0.0.1"]]}
    assert get(f"https://shop.test:{site.port}/").text == "hello"
    with pytest.raises(httpx2.ConnectError, match="Hostname mismatch"):
        get(f"https://other.test:{site.port}/")


def test_a_redirect_is_checked_again(site):
    with Site() as inner:
        site.pages["/"] = Answer(302, headers={"Location": inner.url})
        with pytest.raises(httpx2.ConnectError, match="private address"):
            get(site.url, [f"127.0.0.1:{site.port}"])
        assert (len(site.requests), inner.connections) == (1, [])


def test_only_requests_to_an_allowed_host_carry_the_mark(site, dns, listener_is_public):
    dns["shop.test"] = [["127.0.0.1"]]
    site.pages["/away"] = Answer(302, headers={"Location": f"http://shop.test:{site.port}/"})
    get(f"{site.url}/away", ["127.0.0.1"])
    get(site.url, ["127.0.0.1"], mark=False)
    assert [headers[MARK_HEADER] for _, headers in site.requests] == ["1", None, None]


def test_the_environment_names_no_proxy(site, monkeypatch):
    with Site() as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert get(site.url, ["127.0.0.1"]).text == "hello"
        assert proxy.connections == []


@pytest.mark.parametrize("scheme", ["ftp", "ws", "gopher"])
def test_only_http_and_https(site, scheme):
    with pytest.raises(httpx2.ConnectError, match="Only http and https"):
        get(f"{scheme}://127.0.0.1:{site.port}/", ["127.0.0.1"])
    assert site.connections == []
