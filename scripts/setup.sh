#!/usr/bin/env bash
# Installs what building Ridgeline needs and is missing, on Debian or Ubuntu. With --tests, also what testing needs.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(g++ cmake ninja-build libsqlite3-dev zlib1g-dev libzstd-dev libfmt-dev nlohmann-json3-dev libcli11-dev
  libsimdjson-dev libmuparser-dev libiberty-dev libdw-dev libprotozero-dev ocl-icd-opencl-dev pocl-opencl-icd
  python3-venv qt6-base-dev qt6-qpa-plugins fonts-dejavu-core dpkg-dev file)
if [[ ${1:-} == --tests ]]; then
  packages+=(libgtest-dev shellcheck zstd clpeak python3-pytest python3-pyopencl python3-distributed openmpi-bin
    python3-jupyter-client python3-pandas python3-markdown-it python3-selenium man-db bash-completion desktop-file-utils)
  # Ubuntu has its browser only as a snap, so there the HTML report's tests are skipped.
  ! grep -qx ID=debian /etc/os-release || packages+=(chromium chromium-driver)
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
if ((${#missing[@]} > 0)); then
  if ! command -v apt-get >/dev/null; then
    echo "setup.sh needs apt. Install the equivalents of these, then build with CMake: ${missing[*]}" >&2
    exit 1
  fi
  echo "Installing ${missing[*]}"
  as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi

pip() {
  [[ -x .deps/venv/bin/pip ]] || /usr/bin/python3 -m venv .deps/venv
  .deps/venv/bin/pip --quiet --disable-pip-version-check "$@"
}

has_cupti_headers() {
  local root
  for root in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda /usr .deps/cuda/nvidia/cu13; do
    [[ -f $root/include/cupti.h || -f $root/extras/CUPTI/include/cupti.h ]] && return
  done
  return 1
}

# The CUDA and NVTX collectors need only headers, which NVIDIA also ships as wheels.
if ! has_cupti_headers; then
  echo "No CUDA toolkit; fetching its headers into .deps/cuda"
  pip install --no-deps --upgrade --target .deps/cuda \
    'nvidia-cuda-cupti==13.0.*' 'nvidia-cuda-runtime==13.0.*' 'nvidia-cuda-crt==13.0.*' 'nvidia-nvtx==13.0.*' ||
    echo "The headers could not be fetched, so this build will record OpenCL only." >&2
fi

# Pinned, because each release formats and warns differently.
if [[ ${1:-} == --tests ]]; then
  pip install mypy==1.19.1 ruff==0.14.14 clang-format==23.1.5 clang-tidy==23.1.7
fi

# conda-forge's build is for the CPU alone, and a third of the size of PyPI's.
if [[ ${1:-} == --tests && ! -f .deps/torch/installed-with-ipykernel ]]; then
  echo "Installing PyTorch into .deps/torch"
  rm -rf .deps/torch
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$PWD/.deps/torch" --channel conda-forge pytorch-cpu=2.14 numpy ipykernel
  else
    /usr/bin/python3 -m venv .deps/torch
    .deps/torch/bin/pip install --quiet --disable-pip-version-check 'torch==2.14.*' numpy ipykernel
  fi
  touch .deps/torch/installed-with-ipykernel
fi
