"""Networks

These follow Terraform's functions, for IPv4 and IPv6. Host bits in a prefix are ignored.
"""

from typing import TYPE_CHECKING

from fn_templating.errors import Fault
from fn_templating.templates.helpers.arguments import table

if TYPE_CHECKING:
    from ipaddress import IPv4Network, IPv6Network


def _network(text: str, *, address_will_do: bool = False) -> "IPv4Network | IPv6Network":
    import ipaddress

    if address_will_do or "/" in text:
        try:
            return ipaddress.ip_network(str(text), strict=False)
        except ValueError:
            pass
    raise Fault("invalid network prefix", hint="a prefix looks like 10.0.0.0/16 or fd00::/56")


def _subnet_size(network: "IPv4Network | IPv6Network", new_bits: int) -> int:
    room = network.max_prefixlen - network.prefixlen
    if not 0 <= new_bits <= room:
        raise Fault(f"a /{network.prefixlen} prefix can be extended by 0 to {room} bits")
    return 1 << (room - new_bits)


def cidr_subnet(prefix: str, new_bits: int, number: int) -> str:
    """One subnet of a prefix: `new_bits` longer, and the `number`th of that size, from 0.

    {{ "10.0.0.0/16" | cidr_subnet(8, 2) }} -> "10.0.2.0/24"
    {{ cidr_subnet("fd00::/56", 8, 1) }} -> "fd00:0:0:1::/64"
    """
    network = _network(prefix)
    size = _subnet_size(network, new_bits)
    if not 0 <= number < 1 << new_bits:
        raise Fault(f"{new_bits} new bits give subnet numbers from 0 to {(1 << new_bits) - 1}")
    return f"{network[number * size]}/{network.prefixlen + new_bits}"


def cidr_subnets(prefix: str, *new_bits: int) -> list[str]:
    """Consecutive subnets of a prefix, one for each number of new bits.

    {{ "10.1.0.0/16" | cidr_subnets(4, 8, 4) }} -> ["10.1.0.0/20", "10.1.16.0/24", "10.1.32.0/20"]
    """
    network = _network(prefix)
    subnets: list[str] = []
    used = 0
    for bits in new_bits:
        size = _subnet_size(network, bits)
        start = used + -used % size
        used = start + size
        if used > network.num_addresses:
            raise Fault(f"the prefix has no room for subnet {len(subnets) + 1}")
        subnets.append(f"{network[start]}/{network.prefixlen + bits}")
    return subnets


def cidr_host(prefix: str, number: int) -> str:
    """The `number`th address of a prefix; a negative number counts from the end.

    {{ "10.0.2.0/24" | cidr_host(10) }} -> "10.0.2.10"
    {{ "10.0.2.0/24" | cidr_host(-2) }} -> "10.0.2.254"
    """
    network = _network(prefix)
    if not -network.num_addresses <= number < network.num_addresses:
        raise Fault(f"a /{network.prefixlen} prefix has host numbers up to {network.num_addresses - 1}")
    return str(network[number])


def cidr_netmask(prefix: str) -> str:
    """The mask of a prefix.

    {{ "172.16.0.0/12" | cidr_netmask }} -> "255.240.0.0"
    """
    return str(_network(prefix).netmask)


def cidr_contains(prefix: str, other: str) -> bool:
    """Whether a prefix holds an address, or the whole of another prefix.

    {{ "10.0.0.0/8" | cidr_contains("10.1.2.3") }} -> true
    {{ "10.0.0.0/16" | cidr_contains("10.0.0.0/8") }} -> false
    """
    outer, inner = _network(prefix), _network(other, address_will_do=True)
    return inner[0] in outer and inner[-1] in outer


def cidr(value: object) -> bool:
    """Whether a value is a network prefix.

    {{ "10.0.0.0/16" is cidr }} -> true
    {{ "10.0.0.1" is cidr }} -> false
    """
    try:
        return isinstance(value, str) and _network(value) is not None
    except Fault:
        return False


def ip(value: object) -> bool:
    """Whether a value is an IP address.

    {{ "fd00::1" is ip }} -> true
    {{ "example.org" is ip }} -> false
    """
    return isinstance(value, str) and cidr(f"{value}/0")


HELPERS = table(cidr_subnet, cidr_subnets, cidr_host, cidr_netmask, cidr_contains)
TESTS = table(cidr, ip)
