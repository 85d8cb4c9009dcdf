"""A Hatch build hook that generates the `streetgrid.v1` package from the proto file."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROTO_FILE = "streetgrid/v1/streetgrid.proto"
PROTOC_GENERATORS = ["python", "grpc_python", "mypy", "mypy_grpc"]


class GenerateStubsHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        # A source distribution contains `proto/`. A checkout has it in the parent directory.
        proto_directory = root / "proto" if (root / "proto").is_dir() else root.parent / "proto"
        if self.target_name == "sdist":
            build_data["force_include"][str(proto_directory / PROTO_FILE)] = f"proto/{PROTO_FILE}"
            return

        output_flags = [f"--{generator}_out=src" for generator in PROTOC_GENERATORS]
        protoc = [sys.executable, "-m", "grpc_tools.protoc"]
        # protoc looks for the mypy-protobuf plugins on the PATH.
        search_path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        subprocess.run(
            [*protoc, f"-I{proto_directory}", *output_flags, PROTO_FILE],
            cwd=root,
            env={**os.environ, "PATH": search_path},
            check=True,
        )
        (root / "src/streetgrid/v1/__init__.py").touch()
        build_data["artifacts"].append("src/streetgrid/v1/*")
