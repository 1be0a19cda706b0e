"""Runs the `eforest` command, to train a model and to serve it to this process alone."""

from __future__ import annotations

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import warnings
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ._http import Client
from ._model import Model
from ._problems import EforestError, EforestWarning, Fields
from ._rows import rows_of

_NAME = "model"


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for option, value in options.items():
        name = {"types": "type"}.get(option, option.replace("_", "-"))
        if value is True:
            yield f"--{name}"
        elif isinstance(value, Mapping):
            yield from (f"--{name}={key}={item}" for key, item in value.items())
        elif isinstance(value, list | tuple):
            yield from (f"--{name}={item}" for item in value)
        elif value is not None and value is not False:
            yield f"--{name}={value}"


def _clean_up(owner: int, folder: Path, keepers: list[subprocess.Popen[bytes]]) -> None:
    # A forked child has a copy of its parent's model, and must leave the server alone.
    if os.getpid() != owner:
        return
    for keeper in keepers:
        keeper.communicate(b"." if keeper.poll() is None else None)
    shutil.rmtree(folder, ignore_errors=True)


class _Workshop:
    """A private folder and the commands that run in it. All go on `close`, or when Python ends in any way."""

    def __init__(self) -> None:
        command = shutil.which("eforest")
        if command is None:
            raise FileNotFoundError("The eforest command is not on the path. Install it with npm.")
        self._command = command
        self._keepers: list[subprocess.Popen[bytes]] = []
        self.folder = Path(tempfile.mkdtemp(prefix="eforest-"))
        self.model = self.folder / f"{_NAME}.eforest"
        self.close = weakref.finalize(self, _clean_up, os.getpid(), self.folder, self._keepers)

    @contextlib.contextmanager
    def closed_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise

    def write(self, name: str, given: object) -> Path:
        rows = rows_of(given)
        path = self.folder / f"{name}{rows.suffix}"
        path.write_bytes(rows.body(0, rows.count))
        return path

    def train(self, *arguments: str) -> None:
        keeper = self._start(["train", *arguments, f"--output={self.model}"], subprocess.DEVNULL)
        self._report(has_failed=keeper.wait() != 0)

    def serve(self, options: Mapping[str, Any]) -> Client:
        token = secrets.token_hex(16)
        flags = ["--host=127.0.0.1", "--port=0", "--log-level=error", *_flags(options)]
        keeper = self._start(["serve", str(self.model), *flags], subprocess.PIPE, EFOREST_TOKEN=token)
        assert keeper.stdout
        # "Serving NAME at URL"
        words = keeper.stdout.readline().decode().split()
        self._report(has_failed=not words)
        return Client(words[-1], _NAME, token, patience=float("inf"))

    def _start(self, arguments: list[str], stdout: int, **variables: str) -> subprocess.Popen[bytes]:
        script = Path(__file__).with_name("_keeper.py")
        with (self.folder / "messages").open("wb") as messages:
            keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", script, self.folder, self._command, *arguments],
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=messages,
                env=os.environ | variables | {"EFOREST_MESSAGES": "json"},
                # Interrupting a notebook's cell signals its whole group of processes.
                start_new_session=True,
            )
        self._keepers.append(keeper)
        return keeper

    def _report(self, has_failed: bool) -> None:
        """A command's last message is its error, if it failed. A wrong flag is told in words alone."""
        text = (self.folder / "messages").read_text(encoding="utf-8")
        lines = text.splitlines()
        problems: list[Fields] = [json.loads(line) for line in lines if line.startswith('{"code"')]
        if not has_failed:
            for fields in problems:
                warnings.warn(EforestWarning(fields), stacklevel=4)
        elif problems and lines[-1].startswith('{"code"'):
            raise EforestError(problems[-1])
        else:
            is_wrong_call = self._keepers[-1].wait() == 2
            reason = text.strip().removeprefix("eforest: ") or "The command was killed."
            raise EforestError({"code": "BAD_OPTION" if is_wrong_call else "INTERNAL", "reason": reason})


class _LocalModel(Model):
    def __init__(self, workshop: _Workshop, client: Client) -> None:
        super().__init__(client)
        self._workshop = workshop

    def save(self, path: str | os.PathLike[str]) -> None:
        self._check_open()
        with tempfile.TemporaryDirectory(dir=Path(path).parent, prefix=".eforest-") as folder:
            copy = Path(shutil.copy(self._workshop.model, folder))
            if Path(path).exists():
                copy.chmod(copy.stat().st_mode & Path(path).stat().st_mode)
            copy.replace(path)

    def close(self) -> None:
        self._workshop.close()

    def _check_open(self) -> None:
        if not self._workshop.close.alive:
            raise EforestError({"code": "FOREST_CLOSED", "reason": "The model is closed. Load it again."})


def train(rows: object, *, labels: object = None, **options: Any) -> Model:
    """Grows a forest on a data frame, an array or an Arrow table. Options are the flags of `eforest train`."""
    workshop = _Workshop()
    with workshop.closed_on_failure():
        data = workshop.write("rows", rows)
        if labels is not None:
            options["labels"] = workshop.write("labels", getattr(labels, "to_frame", lambda: labels)())
        workshop.train(str(data), *_flags(options))
        data.unlink()
        return _LocalModel(workshop, workshop.serve({"workers": options.get("workers")}))


def load(path: str | os.PathLike[str], *, workers: int | None = None, salvage: bool = False) -> Model:
    """Opens a model's file. Later changes to the file do not reach the model."""
    workshop = _Workshop()
    with workshop.closed_on_failure():
        # The copy keeps the file's mode, so that a private model is saved as a private one.
        shutil.copy(path, workshop.model)
        return _LocalModel(workshop, workshop.serve({"workers": workers, "salvage": salvage}))
