"""The constructors and methods of lists, dicts and sets."""

from __future__ import annotations

from collections.abc import Callable

from dagcheck.evaluate import files
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.assignments import extend
from dagcheck.evaluate.binding import checked
from dagcheck.evaluate.calls import opaque_result, special
from dagcheck.evaluate.comparison import contains, equal, known
from dagcheck.evaluate.containers import add_all, get_item, new_set, no_index, no_key, scramble, update
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.iterating import iterate
from dagcheck.evaluate.library.registry import models
from dagcheck.evaluate.machine import MAX_ITEMS, Exhausted, Machine, Modelled
from dagcheck.evaluate.mappings import is_exact, keys_of, look_up, outdate_views, pairs_of, put, remove_key
from dagcheck.evaluate.operators import combine_sets, sequence
from dagcheck.evaluate.uncertainty import join, may_be_missing, present
from dagcheck.evaluate.values import (
    MISSING,
    UNKNOWN,
    Dict,
    Either,
    Entries,
    Instance,
    Items,
    List,
    Set,
    Value,
    core,
    loose,
)
from dagcheck.signatures import Signature
from dagcheck.snapshot.sites import Span

Method = Callable[[Machine, Value, Call], Value]
_ABSENT = -1  # as a position

_SIGNATURES = {
    origin: Signature(("self", *names.split()), required=("self", *names.split()[:1]))
    for origin, names in {
        "dict.get": "key default",
        "dict.keys": "",
        "dict.items": "",
        "dict.values": "",
        "list.append": "item",
        "list.extend": "items",
        "set.add": "item",
    }.items()
}

models("list")(lambda m, call: m.new_list(iterate(m, call.get(0, default=()), call.span)))
models("tuple")(lambda m, call: sequence(m, iterate(m, call.get(0, default=()), call.span), True, call.span))
models("set", "frozenset")(lambda m, call: new_set(m, iterate(m, call.get(0, default=()), call.span)))


def method(kind: type, *origins: str) -> Callable[[Method], None]:
    """Register a method, whose function gets the receiver apart from the call."""

    def register(function: Method) -> None:
        def modelled(m: Machine, call: Call) -> Value:
            receiver = core(call.get(0))
            if signature := _SIGNATURES.get(origins[0]):
                call = checked(m, origins[0].partition(".")[2], signature, call)
            return function(m, receiver, call) if isinstance(receiver, kind) else opaque_result(m, None, call)

        models(*origins)(modelled)

    return register


@models("dict", "collections.OrderedDict")
def new_dict(m: Machine, call: Call) -> Dict:
    result = m.new_dict({})
    _update_from_call(m, result, call, first=0)
    return result


models("types.MappingProxyType")(lambda m, call: call.get(0))


@models("collections.defaultdict")
def new_defaultdict(m: Machine, call: Call) -> Dict:
    result = Dict(m.heap.now, m.new_dict({}).data, call.get(0))
    _update_from_call(m, result, call, first=1)
    return result


def _update_from_call(m: Machine, mapping: Dict, call: Call, first: int) -> None:
    for source in (*call.args[first:], *([UNKNOWN] if call.is_open else ())):
        update(m, mapping, source, call.span)
    if call.kwargs:
        update(m, mapping, m.new_dict(call.kwargs, call.spans), call.span)


@models("dict.fromkeys")
def from_keys(m: Machine, call: Call) -> Dict:
    keys, result = iterate(m, call.get(0), call.span), m.new_dict({})
    update(m, result, m.new_list(keys.like((key, call.get(1)) for key in keys)), call.span)
    return result


@models("copy.copy", "dict.copy", "list.copy", "set.copy")
def shallow_copy(m: Machine, call: Call) -> Value:
    return copied(m, call.get(0), depth=1)


@models("copy.deepcopy")
def deep_copy(m: Machine, call: Call) -> Value:
    return copied(m, call.get(0), depth=12)


def copied(m: Machine, value: Value, depth: int) -> Value:
    if isinstance(value, Foreign) and depth:
        return value.copied(m)
    if type(value) is Either:
        return join(*(copied(m, option, depth) for option in value.options))
    if not depth or not isinstance(value, (List, Dict, Instance)) or is_exact(value):
        return value
    if any(special(value, name) for name in ("__copy__", "__deepcopy__", "__reduce__", "__setstate__")):
        return UNKNOWN
    m.spend(1 + len(value.data) // 8)
    if isinstance(value, List):
        return m.new_list(value.data.like(copied(m, item, depth - 1) for item in value.data))
    result: Dict | Instance
    if isinstance(value, Instance):
        result = Instance(m.heap.now, value.cls, value.site)
        result.core = copied(m, value.core, depth)
    else:
        result = (Set if type(value) is Set else Dict)(m.heap.now, m.new_dict({}).data, value.factory)
        result.data.spans = getattr(value.data, "spans", {})
    result.data.is_exposed = getattr(value.data, "is_exposed", False)
    result.data.adopt(getattr(value.data, "objects", None))
    result.data.update({key: copied(m, item, depth - 1) for key, item in value.data.items()})
    return result


def _view(m: Machine, mapping: Dict, items: Items) -> List:
    m.spend(len(items) >> 3)
    view, items.is_view = m.new_list(items), True
    if type(data := mapping.data) is Entries and mapping.born.owner is view.born.owner:
        data.views = (*data.views[-3:], view)
    return view


@method(Dict, "dict.clear", "set.clear")
def clear(m: Machine, mapping: Dict, call: Call) -> None:
    outdate_views(m, m.heap.own(mapping))
    m.heap.replace(mapping, Entries())


@method(Dict, "dict.values")
def values(m: Machine, mapping: Dict, call: Call) -> List:
    return _view(m, mapping, (pairs := pairs_of(mapping)).like(value for _, value in pairs))


method(Dict, "dict.keys")(lambda m, mapping, call: _view(m, mapping, keys_of(mapping)))
method(Dict, "dict.items")(lambda m, mapping, call: _view(m, mapping, pairs_of(mapping)))
method(Dict, "dict.update")(lambda m, mapping, call: _update_from_call(m, mapping, call, first=1))
method(Set, "set.add")(lambda m, members, call: put(m, members, call.get(1), True))
method(Set, "set.discard")(lambda m, members, call: remove_key(m, members, call.get(1)))
method(List, "list.extend")(lambda m, items, call: extend(m, items, call.get(1), call.span))
method(List, "list.reverse")(lambda m, items, call: m.heap.own(items).reverse())
method(List, "list.clear")(lambda m, items, call: m.heap.replace(items, Items()))


def _set_operation(operator: str) -> Modelled:
    def modelled(m: Machine, call: Call) -> Value:
        result = call.get(0)
        for other in call.args[1:]:
            result = combine_sets(m, operator, result, other, call.span)
        return UNKNOWN if call.is_open else result

    return modelled


for _name, _operator in (("union", "BitOr"), ("intersection", "BitAnd"), ("difference", "Subtract")):
    models(f"set.{_name}")(_set_operation(_operator))


def _all_answer(m: Machine, members: Value, container: Value, wanted: bool, span: Span) -> Value:
    """Whether `member in container` is as wanted for every member."""
    items = iterate(m, members, span)
    answers = {contains(m, container, item, span) for item in items}
    return known(None if items.is_loose else False if (not wanted) in answers else None if None in answers else True)


@method(Set, "set.issubset")
def is_subset(m: Machine, members: Set, call: Call) -> Value:
    return _all_answer(m, members, new_set(m, iterate(m, call.get(1), call.span)), True, call.span)


method(Set, "set.issuperset")(lambda m, members, call: _all_answer(m, call.get(1), members, True, call.span))
method(Set, "set.isdisjoint")(lambda m, members, call: _all_answer(m, call.get(1), members, False, call.span))


@method(Set, "set.update")
def update_set(m: Machine, members: Set, call: Call) -> None:
    for source in call.positional(1):
        add_all(m, members, iterate(m, source, call.span))


@method(Set, "set.remove")
def remove_member(m: Machine, members: Set, call: Call) -> None:
    if (found := look_up(members, call.get(1))) is MISSING:
        _not_there(m, "KeyError", members.data, call)
    m.risks += may_be_missing(found)
    remove_key(m, members, call.get(1))


def _not_there(m: Machine, exception: str, items: Items | Entries, call: Call) -> Value:
    if items.is_exposed or files.reveals_location(m, *list(items)[:50]):
        m.risks += 1
        return UNKNOWN
    return m.fail(exception, call.span, "the item is not in the collection", "check for it first", despite=Doubt.SLIGHT)


@method(Dict, "dict.__setitem__")
def set_key(m: Machine, mapping: Dict, call: Call) -> None:
    put(m, mapping, call.get(1), call.get(2), call.span)


@method(Dict, "dict.__getitem__")
def read_key(m: Machine, mapping: Dict, call: Call) -> Value:
    return get_item(m, mapping, call.get(1), call.span)


@method(Dict, "dict.get")
def get_key(m: Machine, mapping: Dict, call: Call) -> Value:
    m.note_key(mapping, call.get(1))
    found = _look_up(mapping, call.get(1))
    if found is MISSING and len(call.args) == 2 and m.on_missing_key and type(call.args[1]) is str:
        m.on_missing_key(m, mapping, call.args[1], call.span, False)
    return present(found, call.get(2))


def _look_up(mapping: Dict, key: Value) -> Value:
    found = look_up(mapping, key)
    return join(UNKNOWN, MISSING) if found is MISSING and getattr(mapping.data, "is_exposed", False) else found


@method(Dict, "dict.pop")
def pop_key(m: Machine, mapping: Dict, call: Call) -> Value:
    found = _look_up(mapping, call.get(1))
    m.risks += may_be_missing(found) and found is not MISSING and len(call.args) < 3
    value = present(found, call.get(2, default=MISSING))
    remove_key(m, mapping, call.get(1))
    return no_key(m, mapping, call.get(1), call.span) if value is MISSING else value


@method(Dict, "dict.setdefault")
def set_default(m: Machine, mapping: Dict, call: Call) -> Value:
    current = look_up(mapping, call.get(1))
    value = present(current, call.get(2))
    if value is not current:
        put(m, mapping, call.get(1), value, call.span)
    return value


@method(Dict, "dict.popitem", "set.pop", "set.difference_update", "set.intersection_update", "dict.move_to_end")
def remove_some(m: Machine, mapping: Dict, call: Call) -> Value:
    m.risks += 1
    remove_key(m, mapping, UNKNOWN)
    return UNKNOWN


@method(List, "list.append")
def append(m: Machine, items: List, call: Call) -> None:
    if len(items.data) >= MAX_ITEMS:
        raise Exhausted(f"a list grows past {MAX_ITEMS:,} items")
    data = m.heap.own(items)
    data.append(call.get(1))
    if m.shuffles:
        mark, index = m.shuffles[-1]
        if data.round and data.round[0] is mark and data.round[1] != index:  # it is filled in the order of a set
            data.shuffle = mark
        data.round = mark, index


@method(List, "list.insert")
def insert(m: Machine, items: List, call: Call) -> None:
    index = call.get(1)
    data = m.heap.own(items)
    data.insert(index if type(index) is int and abs(index) <= MAX_ITEMS else 0, call.args[-1])
    data.is_loose, data.seen = data.is_loose or type(index) is not int, None


@method(List, "list.pop")
def pop_item(m: Machine, items: List, call: Call) -> Value:
    index, data = call.get(1, default=-1), m.heap.own(items)
    if type(index) is not int or data.is_loose or data.shuffle:
        m.risks += 1
        m.heap.replace(items, loose(*data))
        return join(*data, UNKNOWN)
    return data.pop(index) if -len(data) <= index < len(data) else no_index(m, data, index, call.span)


def _position(items: Items, wanted: Value) -> int | None:
    for index, item in enumerate(items):
        if (answer := equal(item, wanted)) is not False:
            return index if answer and not (items.is_loose or items.shuffle) else None
    return _ABSENT


@models("list.index", "tuple.index")
def index_of(m: Machine, call: Call) -> Value:
    index = _position(items := iterate(m, call.get(0), call.span), call.get(1))
    m.risks += index is None or len(call.args) > 2
    if index == _ABSENT:
        return _not_there(m, "ValueError", items, call)
    return UNKNOWN if index is None or len(call.args) > 2 else index


@method(List, "list.remove")
def remove(m: Machine, items: List, call: Call) -> None:
    if (index := _position(items.data, call.get(1))) is None:
        m.risks += 1
        m.heap.replace(items, loose(*items.data))
    elif index == _ABSENT:
        _not_there(m, "ValueError", items.data, call)
    else:
        del m.heap.own(items)[index]


models("random.shuffle")(lambda m, call: scramble(m, call.get(0)))
method(Set, "set.symmetric_difference_update")(lambda m, members, call: scramble(m, members))
