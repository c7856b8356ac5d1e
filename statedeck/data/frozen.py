"""Read-only copies of JSON values that still compare, print and serialize as dicts and lists."""

from typing import Any, NoReturn


def _refuse(*_args: object, **_kwargs: object) -> NoReturn:
    raise TypeError("This value is read-only. Only a command's ctx.context can be changed.")


class FrozenDict(dict[str, Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # So that copy.deepcopy gives an ordinary, writable value.


class FrozenList(list[Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


EMPTY = FrozenDict()
_CONTAINERS = (dict, list)


def freeze(value: Any) -> Any:
    """A deep copy of a JSON value in which any write raises TypeError."""
    if isinstance(value, dict):
        return FrozenDict({k: freeze(v) if isinstance(v, _CONTAINERS) else v for k, v in value.items()})
    if isinstance(value, list):
        return FrozenList([freeze(v) if isinstance(v, _CONTAINERS) else v for v in value])
    return value
