"""What componentize-py starts from: the classes of `module.py`, with exceptions turned into errors."""

import functools
import importlib
import re
import sys
from collections.abc import Callable
from typing import Any

import mortise
from mortise_api import exports

# How many of the module's own frames an error names.
_PLACES = 4
# The tool mounts each folder of the Python path under its number. The module's own comes first.
_OWN_FILE = re.compile(r"/0/(.*)")


def _describe(exception: BaseException) -> str:
    """The exception and the places in the module's files that led to it, innermost first."""
    places: list[tuple[str, int | None]] = []
    entry = exception.__traceback__
    while entry:
        places.append((entry.tb_frame.f_code.co_filename, entry.tb_lineno))
        entry = entry.tb_next
    message = str(exception)
    if isinstance(exception, SyntaxError):
        places.append((exception.filename or "", exception.lineno))
        message = exception.msg
    own = [f"{found[1]}:{line}" for file, line in reversed(places) if (found := _OWN_FILE.fullmatch(file))]
    text = type(exception).__name__ + (f": {message}" if message else "")
    text += f" (at {', from '.join(own[:_PLACES])})" if own else ""
    return text.encode(errors="replace").decode()


def _guarded(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(*arguments: Any) -> Any:
        try:
            return method(*arguments)
        except mortise.Err:
            raise
        except BaseException as exception:
            hint = "import it at the top of a file" if isinstance(exception, ImportError) else ""
            raise mortise.error(mortise.ErrorKind.FAILED, _describe(exception), hint) from None
        finally:
            sys.stdout.flush()
            sys.stderr.flush()

    return call


def _export(name: str, protocol: Any, module: object) -> type:
    if not hasattr(module, name):
        raise NotImplementedError(f"module.py needs `class {name}(exports.{name})`, since module.toml exports it")
    instance = getattr(module, name)()
    methods = {each: staticmethod(_guarded(getattr(instance, each))) for each in protocol.__abstractmethods__}
    return type(name, (), methods)


def _export_all() -> None:
    try:
        module = importlib.import_module("module")
        for name, protocol in vars(exports).items():
            if isinstance(protocol, type) and protocol.__module__ == exports.__name__:
                globals()[name] = _export(name, protocol, module)
    except Exception as exception:
        print(f"<mortise>{_describe(exception)}</mortise>", file=sys.stderr, flush=True)
        raise


sys.dont_write_bytecode = True
sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
_export_all()
