"""Random values."""

from string import ascii_letters, digits

from fn_templating.templates.go.functions.table import table
from fn_templating.templates.go.types import GoInt
from fn_templating.templates.helpers import lists, randomness

_PRINTABLE = "".join(map(chr, range(0x20, 0x7F)))


def rand_alpha_num(count: int) -> str:
    return randomness.random_string(max(count, 0))


def rand_alpha(count: int) -> str:
    return randomness.random_string(max(count, 0), ascii_letters)


def rand_numeric(count: int) -> str:
    return randomness.random_string(max(count, 0), digits)


def rand_ascii(count: int) -> str:
    return randomness.random_string(max(count, 0), _PRINTABLE)


def rand_int(start: int, stop: int) -> GoInt:
    return GoInt(randomness.random_int(start, stop))


def shuffle(text: str) -> str:
    return "".join(randomness.shuffle(lists.list_(text)))


def random_choice(*choices: str) -> str:
    choice: str = randomness.random(list(choices))
    return choice


FUNCTIONS = table(
    *(rand_alpha_num, rand_alpha, rand_numeric, rand_ascii, rand_int, shuffle, random_choice),
    randBytes=randomness.random_bytes,
    uuidv4=randomness.uuid4,
)
