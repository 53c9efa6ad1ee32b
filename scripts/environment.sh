# The pinned environments and the build, for ./dev, which sets $root.
# shellcheck shell=bash

home=${STEPC_DEV_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/stepc-dev}
outputs=$home/builds/$(printf %s "$root" | sha256sum | cut -c1-12)

die() {
  echo "dev: $*" >&2
  exit 1
}

# Prints the path of a program that installs conda packages, fetching micromamba if there is none.
find_installer() {
  local fetched=$home/micromamba name
  for name in micromamba mamba conda "$fetched"; do
    command -v "$name" && return
  done
  echo "dev: fetching micromamba" >&2
  curl -fsSL --connect-timeout 20 -o "$fetched.part" \
    https://github.com/mamba-org/micromamba-releases/releases/download/2.3.3-0/micromamba-linux-64 \
    2>/dev/null || die "install micromamba, mamba or conda, then run this again"
  chmod +x "$fetched.part" && mv "$fetched.part" "$fetched" && echo "$fetched"
}

# With the installer $1, fills the prefix $2 from the lists $3.txt and, if there is one, $3.pip.txt.
# Further arguments are the installer's.
install_packages() {
  "$1" create --yes --prefix "$2" --override-channels --channel conda-forge --file "$3.txt" \
    "${@:4}" || return
  [[ ! -e $3.pip.txt ]] || "$2/bin/python" -I -m pip install --no-deps --requirement "$3.pip.txt"
}

# Prints the prefix of the environment bazel/environments/$1.txt, installing it on first use.
environment() {
  local lists=$root/bazel/environments/$1 prefix installer
  [[ -e $lists.txt ]] || die "there is no environment named '$1' in bazel/environments"
  prefix=$home/environments/$1-$(grep -hv '^#' "$lists".*txt | sha256sum | cut -c1-12)
  if [[ ! -e $prefix/.installed ]]; then
    (
      flock 9
      [[ -e $prefix/.installed ]] && exit
      installer=$(find_installer) || exit
      echo "dev: installing the $1 environment in $prefix" >&2
      rm -rf "$prefix"
      if ! install_packages "$installer" "$prefix" "$lists" "${@:2}" >"$prefix.log" 2>&1; then
        tail -n 20 "$prefix.log" >&2
        die "could not install the $1 environment; the whole log is $prefix.log"
      fi
      touch "$prefix/.installed"
    ) 9>"$prefix.lock" || return
  fi
  echo "$prefix"
}

# Copies each package's licence into the environment $1, since the installer's cache may be cleaned.
keep_licenses() {
  [[ -e $1/licenses ]] && return
  local kept=$1/licenses.$$ package
  mkdir -p "$kept"
  sed -n 's/.*"extracted_package_dir": *"\([^"]*\)".*/\1/p' "$1"/conda-meta/*.json |
    while read -r package; do
      [[ ! -d $package/info/licenses ]] || cp -RL "$package/info/licenses" "$kept/${package##*/}"
    done
  # Another process may have been first.
  mv -T "$kept" "$1/licenses" 2>/dev/null || rm -rf "$kept"
}

# All that building needs.
set_up_toolchain() {
  [[ $(uname -sm) == "Linux x86_64" ]] || die "stepc builds on x86-64 Linux only"
  mkdir -p "$home/environments" "$outputs"
  STEPC_TOOLCHAIN=$(environment toolchain) || exit
  STEPC_CUDA=$(environment cuda) || exit
  export STEPC_TOOLCHAIN STEPC_CUDA
  keep_licenses "$STEPC_TOOLCHAIN"
  keep_licenses "$STEPC_CUDA"
}

set_up_tidy() {
  set_up_toolchain
  STEPC_TIDY=$(environment tidy --no-deps) || exit
  export STEPC_TIDY
}

# Also puts the built tools on the path, and the Python of the environment $framework.
set_up() {
  set_up_toolchain
  local python
  python=$(environment "${framework:-python}") || exit
  export PATH=$outputs/bin/tools:$python/bin:$STEPC_TOOLCHAIN/bin:$STEPC_TOOLCHAIN/libexec/llvm:$PATH
  export PYTHONPATH=$root/python${PYTHONPATH:+:$PYTHONPATH}
  export PYTHONPYCACHEPREFIX=$home/bytecode
  export STEPC_LIBRARY_PATH=$outputs/bin/compiler:$outputs/bin/runtime
}

run_bazel() {
  local settings=$outputs/bazelrc
  cat >"$settings.$$" <<END
build "--symlink_prefix=$outputs/"
build "--disk_cache=$home/bazel-cache"
END
  mv "$settings.$$" "$settings"
  # conda's `bazel` wrapper splits arguments at spaces, so the program behind it is called.
  # Only the package's own copy of Bazel's helpers can find their libraries.
  local helpers=("$STEPC_TOOLCHAIN"/share/bazel/install/*/)
  # Bazel trusts them only while they are dated at least nine years ahead.
  if (($(date -r "${helpers[0]}A-server.jar" +%s) < $(date -d '+110 months' +%s))); then
    find "${helpers[0]}" -type f -exec touch -d '+10 years' {} +
  fi
  (cd "$root" && CC=$STEPC_TOOLCHAIN/bin/clang JAVA_HOME=$STEPC_TOOLCHAIN/lib/jvm \
    PATH=$STEPC_TOOLCHAIN/bin:/usr/bin:/bin \
    bazel-real --install_base="${helpers[0]}" --output_user_root="$home/bazel" \
    --bazelrc="$settings" "$@")
}

build() {
  echo "dev: building" >&2
  run_bazel build --show_result=0 --ui_event_filters=-info --show_progress_rate_limit=10 \
    "$@" >&2 </dev/null || exit
}

# Asking Bazel whether anything is stale costs seconds and prints; comparing file times does neither.
build_if_stale() {
  local sources stamp=$outputs/built-from
  sources=$(cd "$root" && find .bazelrc BUILD WORKSPACE bazel compiler dialects interpreter passes \
    runtime tools -type f -printf '%p %s %T@\n' | sort | sha256sum)
  [[ -x $outputs/bin/tools/stepc && $(cat "$stamp" 2>/dev/null) == "$sources" ]] && return
  build //:products
  echo "$sources" >"$stamp"
}

with_products() {
  set_up
  build_if_stale
  exec "$@"
}

# Leaves the caches, which all checkouts share.
remove_outputs() {
  run_bazel clean --expunge >/dev/null 2>&1 </dev/null || true
  rm -rf "$outputs"
}

# Makes a prefix or a wheel, as $1 says, in the folder $2.
distribute() {
  mkdir -p -- "$2" && [[ -w $2 ]] || die "cannot write to '$2'"
  # pip builds in a copy that it then deletes, and so would orphan a server and its outputs.
  [[ -n ${STEPC_DEV_TRANSIENT:-} && ! -e $outputs ]] && trap remove_outputs EXIT
  set_up_toolchain
  local packaging
  packaging=$(environment packaging) || exit
  build //:installed
  PATH=$packaging/bin:$STEPC_TOOLCHAIN/bin:$PATH PYTHONPATH=$root PYTHONHOME='' \
    python -BPs -m distribution "$1" "$outputs/bin" "$2"
}

run_cmake() {
  set_up_toolchain
  local packaging
  packaging=$(environment packaging) || exit
  CC=${CC:-$STEPC_TOOLCHAIN/bin/clang} CXX=${CXX:-$STEPC_TOOLCHAIN/bin/clang++} \
    CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$STEPC_TOOLCHAIN \
    exec "$packaging/bin/cmake" "$@"
}
