#!/usr/bin/env bash
# Builds packages into build-packages/. `deb` makes Debian's, for this system. `tarball` makes the headless tools for
# any Linux with glibc 2.28, with conda-forge's compilers and libraries; it needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."

out=$PWD/build-packages
oldest_glibc=2.28

build() {
  local generator=$1 folder=$out/$2
  shift 2
  cmake -S . -B "$folder" -G Ninja -DRIDGELINE_TESTS=OFF "$@"
  cmake --build "$folder" --parallel "$(nproc)"
  cpack --config "$folder/CPackConfig.cmake" -G "$generator" -B "$out"
}

# Of the libraries that the tarball holds, in whole or in part.
gather_licenses() {
  local prefix=$1 package folder
  for package in bzip2 cli11 elfutils fmt icu libgcc liblzma libsqlite libstdcxx libzlib muparser nlohmann_json \
    simdjson zstd; do
    # Only some builds of SQLite bring ICU.
    [[ $package != icu || -e $prefix/lib/libicuuc.so ]] || continue
    folder=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$prefix/conda-meta/$package"-[0-9]*.json)
    mkdir -p "$prefix/licenses/$package"
    grep '"license":' "$prefix/conda-meta/$package"-[0-9]*.json >"$prefix/licenses/$package/identifier"
    [[ ! -d $folder/info/licenses ]] || cp -r "$folder/info/licenses/." "$prefix/licenses/$package"
  done
}

# conda-forge has neither libiberty nor protozero, and its compiler does not search the system's folders.
borrow_from_debian() {
  local prefix=$1
  cp -r /usr/include/libiberty /usr/include/protozero "$prefix/include"
  cp "$(gcc -print-file-name=libiberty.a)" "$prefix/lib"
  install -D /usr/share/doc/libiberty-dev/copyright "$prefix/licenses/libiberty/copyright"
  install -D /usr/share/doc/libprotozero-dev/copyright "$prefix/licenses/protozero/copyright"
}

require_old_glibc() {
  local newest
  newest=$(find "$1" -type f \( -name 'prof-*' -executable -o -name '*.so*' \) -exec objdump -T {} + |
    grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -n 1)
  echo "The tarball needs glibc $newest."
  printf '%s\n' "$newest" "$oldest_glibc" | sort -VC
}

case ${1:-} in
  deb)
    scripts/setup.sh
    build DEB deb
    ;;
  tarball)
    if ! command -v micromamba >/dev/null; then
      echo "package.sh tarball needs micromamba, to fetch a compiler for glibc $oldest_glibc. Install it." >&2
      exit 1
    fi
    scripts/setup.sh
    prefix=$PWD/.deps/portable
    platform=linux-$(uname -m | sed s/x86_64/64/)
    [[ -d $prefix/licenses/elfutils ]] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
      "gxx_impl_$platform=13" "sysroot_$platform=$oldest_glibc" libsqlite zlib zstd fmt simdjson muparser cli11 \
      nlohmann_json opencl-headers elfutils
    gather_licenses "$prefix"
    borrow_from_debian "$prefix"
    # conda's compiler would write this machine's prefix into the search path of all that it links.
    sed -i "s|-rpath $prefix/lib||" "$prefix"/lib/gcc/*/*/specs
    compilers=$prefix/bin/$(uname -m)-conda-linux-gnu
    build TGZ tarball -DCMAKE_C_COMPILER="$compilers-gcc" -DCMAKE_CXX_COMPILER="$compilers-g++" \
      -DCMAKE_PREFIX_PATH="$prefix" -DRIDGELINE_BUNDLE_FROM="$prefix" -DCMAKE_BUILD_RPATH="$prefix/lib" \
      -DCMAKE_DISABLE_FIND_PACKAGE_Qt6=ON
    require_old_glibc "$out"/_CPack_Packages/*/TGZ
    ;;
  *)
    echo "Usage: scripts/package.sh deb|tarball" >&2
    exit 2
    ;;
esac
