#!/usr/bin/env bash
# Checks the format and style of all code. Needs `scripts/setup.sh --tests` and a configured build/.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH=$PWD/.deps/venv/bin:$PATH

sources() { find analyzer collector examples gui schemas tests -type f \( "$@" \) -print0; }

sources -name '*.cpp' -o -name '*.h' -o -name '*.cu' -o -name '*.cuh' | xargs -0 clang-format --dry-run --Werror
ruff check --no-cache .
ruff format --no-cache --check .
mypy --cache-dir=/dev/null
shellcheck scripts/*.sh examples/ci/*.sh .ci/run packaging/completion.bash packaging/prerm
# Clang cannot read GCC's precompiled headers.
mkdir -p build/lint
sed 's/ -include [^ ]*cmake_pch\.hxx//' build/compile_commands.json >build/lint/compile_commands.json
# Every C++ unit that this build compiles; most are several files. clang-tidy does not take nvcc's command lines.
sed -n 's/^ *"file": "\(.*\.c\(pp\|xx\)\)",\{0,1\}$/\1/p' build/compile_commands.json | grep -v '_autogen/\|cmake_pch' | sort -u |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy -p build/lint --quiet 2> >(grep -v ' generated\.$' >&2)
echo "Linters found nothing."
