"""Runs every benchmark that this machine can, or those named, and says which it left out.

Usage: tests/bench/all.py [NAME...]

The workloads and traces come from ../shared, or from RIDGELINE_SHARED.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BUILD, HAS_GPU, SHARED

WORKLOADS = SHARED / "workloads"
PRESENT = {
    "an NVIDIA GPU": HAS_GPU,
    "nvcc": (BUILD / "tests/cuda_cases").exists(),
    "OpenCL": (BUILD / "tests/opencl_cases").exists(),
    "CUPTI's headers": (BUILD / "tests/fake_cuda_cases").exists(),
    "Qt": (BUILD / "tests/drive_viewer").exists(),
    "clpeak": shutil.which("clpeak"),
    "Nsight Compute": shutil.which("ncu"),
    "GNU time": shutil.which("time"),
    "pytest": importlib.util.find_spec("pytest"),
    "PyTorch": importlib.util.find_spec("torch"),
    "transformers": importlib.util.find_spec("transformers"),
    "timm": importlib.util.find_spec("timm"),
    "../shared": SHARED.exists(),
}
MODELS_ON_A_GPU = ["an NVIDIA GPU", "PyTorch", "../shared"]
# Each one's needs and command. It runs in an empty folder.
BENCHMARKS = {
    "opencl_launches": (["OpenCL"], ["launch_cost.py", "opencl"]),
    "cuda_launches": (["an NVIDIA GPU", "nvcc"], ["launch_cost.py", "cuda"]),
    "long_opencl": (["OpenCL"], ["long_recording.py", "opencl"]),
    "long_fake_cuda": (["CUPTI's headers"], ["long_recording.py", "fake_cuda"]),
    "long_cuda": (["an NVIDIA GPU", "nvcc"], ["long_recording.py", "cuda"]),
    "recording_cost": ([*MODELS_ON_A_GPU, "transformers", "timm"], ["recording_cost.py", "."]),
    "first_table": (MODELS_ON_A_GPU, ["first_table.py"]),
    "gpu_bound": (MODELS_ON_A_GPU, ["gpu_bound.py", WORKLOADS]),
    "paused": (["PyTorch", "transformers"], ["paused.py", "cuda" if HAS_GPU else "cpu"]),
    "step_window": (
        [*MODELS_ON_A_GPU, "transformers"],
        ["step_window.py", ".", "llama_generate", "lenet", "jax_train"],
    ),
    "advice": (MODELS_ON_A_GPU, ["advice.py", WORKLOADS, "traces"]),
    "unseen_models": (["an NVIDIA GPU", "timm"], ["unseen_models.py", "."]),
    "inspecting": ([*MODELS_ON_A_GPU, "Nsight Compute"], ["inspecting.py", "."]),
    "finders": (["../shared"], ["finders.py", "shared"]),
    "loops": (["PyTorch"], ["finders.py", "record", "."]),
    "gate": (["pytest"], ["gate.py"]),
    "long_steps": (["GNU time"], ["long_steps.py", "."]),
    "import": (["../shared"], ["import_json.py"]),
    "import_profiles": (["pytest"], ["import_profiles.py"]),
    "ranks": (["../shared"], ["ranks.py", SHARED / "traces/public/kineto/v100_dlrm_8ranks"]),
    "variety": (["GNU time"], ["variety.py"]),
    "viewer": (["Qt"], ["view.py", "."]),
    "calibration": (["OpenCL", "clpeak"], ["calibrate.py"]),
}


def run(name):
    """Returns whether it failed. A missed target is a figure, not a failure."""
    needs, (script, *arguments) = BENCHMARKS[name]
    missing = [need for need in needs if not PRESENT[need]]
    print(f"\n== {name}" + (f": left out; it needs {' and '.join(missing)}" if missing else ""), flush=True)
    if missing:
        return False
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-Bu", Path(__file__).resolve().with_name(script), *arguments]
        environment = {**os.environ, "RIDGELINE_BUILD": BUILD, "RIDGELINE_SHARED": SHARED}
        return subprocess.run(command, cwd=folder, env=environment, check=False).returncode != 0


def main(names):
    if unknown := [name for name in names if name not in BENCHMARKS]:
        sys.exit(f"There is no benchmark {unknown[0]}. Choose from: {' '.join(BENCHMARKS)}")
    if failed := [name for name in names or BENCHMARKS if run(name)]:
        sys.exit(f"Failed: {' '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
