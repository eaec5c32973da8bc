"""Compiles the core into a wheel, as a hook for pip, uv and build."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileCore(BuildHookInterface):  # type: ignore[type-arg]
    scratch: str | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sys.path.insert(0, self.root)  # the project is not installed yet
        from emu.backend import SLOW_CORE
        from emu.compiler.build import NoCompilerError, build

        if version == "editable":
            folder = Path(self.root, "emu")
        else:
            self.scratch = tempfile.mkdtemp()
            folder = Path(self.scratch)
        try:
            extension = build(folder)
        except NoCompilerError as error:
            self.app.display_warning(SLOW_CORE.format(error))
            return
        if self.scratch:
            build_data["force_include"][str(extension)] = f"emu/{extension.name}"
            build_data["pure_python"] = False
            build_data["infer_tag"] = True

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self.scratch:
            shutil.rmtree(self.scratch)
