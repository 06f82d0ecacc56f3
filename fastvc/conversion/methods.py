"""What pitch methods and timbre methods share: a name, options, and a registry."""

import dataclasses
from abc import ABC
from typing import Any, ClassVar, TypeVar

from numpy.typing import NDArray

from fastvc.errors import ModelFileError, check_choice

Parameters = dict[str, NDArray[Any]]


@dataclasses.dataclass(frozen=True)
class Method(ABC):
    name: ClassVar[str]

    @property
    def options(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


Kind = TypeVar("Kind", bound=Method)


def describe(method: Method) -> dict[str, Any]:
    """The settings from which `Registry.restore` makes the method again."""
    return {"method": method.name, "options": method.options}


class Registry(dict[str, type[Kind]]):
    """The methods of one kind, by name."""

    def __init__(self, noun: str) -> None:
        self.noun = noun

    def add(self, method: type[Kind]) -> None:
        if "name" in vars(method):
            self[method.name] = method

    def create(self, name: str) -> Kind:
        return self[check_choice(f"the {self.noun}", name, self)]()

    def restore(self, settings: dict[str, Any]) -> Kind:
        if settings["method"] not in self:
            raise ModelFileError(
                f"it uses the {self.noun} {settings['method']!r}; "
                "import the module that defines it first"
            )
        return self[settings["method"]](**settings["options"])
