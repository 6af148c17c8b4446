"""Back ends that installed packages register, by entry points in navstudy.detectors, .speakers and .listeners."""

from importlib.metadata import entry_points
from typing import Any

from navcore.errors import InputError
from navmodels.protocols import Options, Role


def installed(role: Role) -> list[str]:
    """Their names. Nothing is imported."""
    return sorted(entry_points(group=f"navstudy.{role}s").names)


def load(role: Role, name: str, options: Options) -> Any:
    """An entry point names a class or function that takes Options and gives the model."""
    if name not in installed(role):
        known = ", ".join(installed(role)) or "none"
        raise InputError(f"no installed package has a {role} named {name}; the installed ones are: {known}")
    try:
        make = entry_points(group=f"navstudy.{role}s")[name].load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"the {role} {name} cannot be imported ({error})") from None
    return make(options)
