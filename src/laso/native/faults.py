"""What is wrong with a user's class that cannot be compiled, in one line that names the method."""

import inspect
import re
import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

from numba.core import event, ir, types

from laso.interrupts import let_through
from laso.native.sources import is_ours
from laso.native.struct_types import numba_type

_NOISE = re.compile(r"Failed in \w+ mode pipeline|- Resolution failure|During: |\s*$")
_LONGEST_REASON = 200


class Witness(event.Listener):  # type: ignore[misc]
    """Sees each function from outside laso that Numba compiles on behalf of a class."""

    def __init__(self, owner: type) -> None:
        self.owner = owner
        self.base = next((k for k in owner.__mro__ if is_ours(k)), object)
        self.failures: dict[Any, BaseException] = {}  # by function, the innermost first
        self.results: list[tuple[Any, Any]] = []

    def on_start(self, happening: Any) -> None:
        let_through()

    def on_end(self, happening: Any) -> None:
        dispatcher = happening.data["dispatcher"]
        function = dispatcher.py_func
        if is_ours(function) or str(function.__module__).startswith("numba."):
            return
        error = sys.exception()  # the event does not carry it
        if error and tuple(happening.data["args"]) not in dispatcher.overloads:
            self.failures.setdefault(function, error)
        else:
            self.failures.pop(function, None)
            self.results += [(function, result) for result in dispatcher.overloads.values()]

    def explain(self, error: BaseException) -> str:
        if self.failures:
            functions = [*self.failures]
            methods = [f for f in functions if self._name(f)] or functions
            reason = _reason(self.failures[functions[0]], functions[0])
            if methods[0] is not functions[0]:
                reason = f"in {functions[0].__name__}: {reason}"
            return self._line(self._name(methods[0]) or methods[0].__name__, reason)
        faults = chain(self._wrong_results(), self._wrong_parameters())
        return next(faults, f"{self.owner.__name__}: {_reason(error, None)}")

    def objection(self) -> str | None:
        """To code that has compiled, but must not run."""
        return next(chain(self._wrong_results(), self._trespasses()), None)

    def _trespasses(self) -> Iterator[str]:
        """Uses of more than a class's `lent` allows, which could corrupt memory."""
        lent = {numba_type(k): names for k, names in getattr(self.owner, "lent", {}).items()}
        for function, result in self.results:
            typed, method = result.type_annotation, self._name(function) or function.__name__
            for signature in filter(None, typed.calltypes.values()):
                for kind in signature.args if signature.recvr in lent else ():
                    if isinstance(kind, types.Array) and not _is_floats(kind):
                        wanted = f"{signature.recvr} takes only contiguous float32 arrays"
                        yield self._line(method, f"{wanted}, not {kind}")
            for statement in (s for block in typed.blocks.values() for s in block.body):
                value = getattr(statement, "value", None)
                if isinstance(statement, ir.SetAttr):
                    kind, name, verb = typed.typemap[statement.target.name], statement.attr, "set"
                elif isinstance(value, ir.Expr) and value.op == "getattr":
                    kind, name, verb = typed.typemap[value.value.name], value.attr, "use"
                else:
                    continue
                if kind in lent and (verb == "set" or name not in lent[kind]):
                    yield self._line(method, f"it may not {verb} {kind}.{name}")

    def _wrong_results(self) -> Iterator[str]:
        for function, result in self.results:
            name, kind = self._name(function) or "", result.signature.return_type
            wanted = getattr(getattr(self.base, name, None), "__annotations__", {}).get("return")
            number = kind.type if isinstance(kind, types.Optional) else kind
            is_number = isinstance(number, types.Integer | types.Float | types.Boolean)
            if wanted in (int, bool, float) and not is_number:
                yield self._line(name, f"it must return {wanted.__name__}, not {kind}")

    def _wrong_parameters(self) -> Iterator[str]:
        for name, usual in inspect.getmembers(self.base, inspect.isfunction):
            own, wanted = inspect.getattr_static(self.owner, name), inspect.signature(usual)
            if own is usual or name.startswith("__"):
                continue
            if not (inspect.isfunction(own) and _takes(own, len(wanted.parameters))):
                names = ", ".join(wanted.parameters)
                yield self._line(name, f"it must be a plain method that takes ({names})")

    def _name(self, function: Any) -> str | None:
        methods = inspect.getmembers(self.owner, inspect.isfunction)
        return next((name for name, method in methods if method is function), None)

    def _line(self, method: str, reason: str) -> str:
        return f"{self.owner.__name__}.{method} cannot be compiled: {reason}"


def _is_floats(array: Any) -> bool:
    return (array.dtype, array.ndim, array.layout) == (types.float32, 1, "C")


def _takes(function: Any, count: int) -> bool:
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    required = sum(parameter.default is parameter.empty for parameter in parameters)
    return required <= count <= len(parameters)


def _reason(error: BaseException, function: Any) -> str:
    """The gist of Numba's long report, with the cure for the usual causes."""
    report = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    lines = [line.strip() for line in report.splitlines() if not _NOISE.match(line)]
    reason = lines[0] if lines else type(error).__name__
    if call := re.search(r">>> (.+)", report) if reason.startswith("No implementation") else None:
        reason = f"Numba cannot do {call[1]}"
    elif name := re.match(r"Untyped global name '(\w+)'", reason):
        reason = f"{name[1]} is no number, tuple, array or function marked laso.compiled"
    elif re.match(r"(Unknown attribute|Cannot resolve setattr)", reason):
        reason += "; a field needs an annotation such as int or laso.Ints"
    place = re.search(r'File "(.+)", line (\d+)', report)
    return reason[:_LONGEST_REASON] + (f" ({place[1]}:{place[2]})" if place and function else "")
