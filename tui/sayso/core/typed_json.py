"""From parsed JSON to typed values, checked on the way."""

from typing import Annotated, TypeVar

import msgspec

T = TypeVar("T")

# JSON can hold numbers that no date, bar or countdown can be made from.
Number = Annotated[float, msgspec.Meta(gt=-1e18, lt=1e18)]
Integer = Annotated[int, msgspec.Meta(gt=-(10**18), lt=10**18)]


def build(shape: type[T], value: object) -> T:
    """Unknown keys are skipped. Raises ValueError, which names the field that is missing or wrong."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
