"""Puts compiled kernels into the wheel. Hatchling runs this file, and leaves it out."""

import os
import subprocess
import sys
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MOST_PROCESSES = 6  # each holds its own Numba in memory


class KernelsHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        if version == "editable":  # its source will change
            return
        environment = os.environ | {"QUANTIZE_CACHE_DIR": self.scratch.name}
        count = min(os.cpu_count() or 1, MOST_PROCESSES)
        command = [sys.executable, "-B", "-m", "quantize.native.precompile"]
        processes = [
            subprocess.Popen([*command, str(number), str(count)], cwd=self.root, env=environment)
            for number in range(count)
        ]
        if any([process.wait() for process in processes]):  # noqa: C419
            self.app.display_warning("Some kernels are left to compile on their first use.")
        platform = self.build_config.builder.get_best_matching_tag().rpartition("-")[2]
        build_data.update(tag=f"py3-none-{platform}", pure_python=False)
        build_data["force_include"][self.scratch.name] = "quantize/native/compiled"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
