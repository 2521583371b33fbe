#!/usr/bin/env bash
# Builds packages into build-packages/. `deb` makes Debian's, for this system. `tarball` and `wheel` make the headless
# tools for any Linux with glibc 2.28, with conda-forge's compilers and libraries; they need micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."

out=$PWD/build-packages
oldest_glibc=2.28
prefix=$PWD/.deps/portable
compilers=$prefix/bin/$(uname -m)-conda-linux-gnu

build() {
  local generator=$1 folder=$out/$2
  shift 2
  cmake -S . -B "$folder" -G Ninja -DRIDGELINE_TESTS=OFF "$@"
  cmake --build "$folder" --parallel "$(nproc)"
  cpack --config "$folder/CPackConfig.cmake" -G "$generator" -B "$out"
}

# Of the libraries that the tarball and the wheel hold, in whole or in part.
gather_licenses() {
  local package folder
  for package in bzip2 cli11 elfutils fmt icu libgcc liblzma libsqlite libstdcxx libzlib nlohmann_json \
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
  cp -r /usr/include/libiberty /usr/include/protozero "$prefix/include"
  cp "$(gcc -print-file-name=libiberty.a)" "$prefix/lib"
  install -D /usr/share/doc/libiberty-dev/copyright "$prefix/licenses/libiberty/copyright"
  install -D /usr/share/doc/libprotozero-dev/copyright "$prefix/licenses/protozero/copyright"
}

# conda-forge's muParser needs a newer C++ library than a wheel may assume, so Debian's source is built into ours.
build_muparser() {
  local folder=$out/muparser
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$folder/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder")
  rm -rf "$folder"
  mkdir -p "$folder/lists/partial"
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' | grep -E ' (main|universe)$' | sort -u >"$folder/sources.list"
  (cd "$folder" && "${apt[@]}" update && "${apt[@]}" source muparser)
  cmake -S "$folder"/muparser-*/ -B "$folder/build" -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_COMPILER="$compilers-g++" \
    -DCMAKE_C_COMPILER="$compilers-gcc" -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
    -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF -DENABLE_OPENMP=OFF -DENABLE_SAMPLES=OFF
  cmake --build "$folder/build" --target install
  install -D "$folder"/muparser-*/debian/copyright "$prefix/licenses/muparser/copyright"
}

prepare_portable_compiler() {
  if ! command -v micromamba >/dev/null; then
    echo "This package needs micromamba, to fetch a compiler for glibc $oldest_glibc. Install it." >&2
    exit 1
  fi
  scripts/setup.sh
  [[ ! -f $prefix/licenses/muparser/copyright ]] || return 0
  local platform
  platform=linux-$(uname -m | sed s/x86_64/64/)
  rm -rf "$prefix" "$out"/{tarball,wheel}
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "gxx_impl_$platform=13" \
    "sysroot_$platform=$oldest_glibc" libsqlite zlib zstd fmt simdjson cli11 nlohmann_json opencl-headers elfutils
  gather_licenses
  borrow_from_debian
  # conda's compiler would write this machine's prefix into the search path of all that it links.
  sed -i "s|-rpath $prefix/lib||" "$prefix"/lib/gcc/*/*/specs
  build_muparser
}

# auditwheel copies in the libraries that a system may lack, and refuses a wheel that needs too new a system.
build_wheel() {
  local tools=$PWD/.deps/wheel-tools
  [[ -x $tools/bin/auditwheel ]] || { /usr/bin/python3 -m venv "$tools" && "$tools/bin/pip" install --quiet auditwheel patchelf; }
  rm -rf "$out/unrepaired"
  CC=$compilers-gcc CXX=$compilers-g++ CMAKE_PREFIX_PATH=$prefix "$tools/bin/pip" wheel . --no-deps --wheel-dir "$out/unrepaired" \
    --config-settings="build-dir=$out/wheel" --config-settings="cmake.define.RIDGELINE_LICENSES_FROM=$prefix/licenses" \
    --config-settings='cmake.define.CMAKE_EXE_LINKER_FLAGS=-static-libstdc++ -Wl,--exclude-libs,ALL'
  PATH=$tools/bin:$PATH auditwheel repair --ldpaths "$prefix/lib" --plat "manylinux_${oldest_glibc/./_}_$(uname -m)" --only-plat \
    --wheel-dir "$out" "$out"/unrepaired/*.whl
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
    prepare_portable_compiler
    build TGZ tarball -DCMAKE_C_COMPILER="$compilers-gcc" -DCMAKE_CXX_COMPILER="$compilers-g++" \
      -DCMAKE_PREFIX_PATH="$prefix" -DRIDGELINE_BUNDLE_FROM="$prefix" -DCMAKE_BUILD_RPATH="$prefix/lib" \
      -DRIDGELINE_LICENSES_FROM="$prefix/licenses" -DCMAKE_DISABLE_FIND_PACKAGE_Qt6=ON
    require_old_glibc "$out"/_CPack_Packages/*/TGZ
    ;;
  wheel)
    prepare_portable_compiler
    build_wheel
    ;;
  *)
    echo "Usage: scripts/package.sh deb|tarball|wheel" >&2
    exit 2
    ;;
esac
