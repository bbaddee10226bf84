"""The optional packages."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def extra(name: str, purpose: str) -> Iterator[None]:
    """Goes around the imports of what an extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{purpose} needs {str(error.name).partition('.')[0]}. In snapline's source folder, "
            f'run: pip install ".[{name}]"',
            name=error.name,
        ) from error
