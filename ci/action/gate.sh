#!/usr/bin/env bash
# Gates the checked-out commit against a base commit, and exits with the gate's code.
#
#   gate.sh BASE [ARGUMENT...]    the arguments go to `meshgate gate`
#
#   MESHGATE_BIN      a Cargo binary of this repository; it is built at both commits
#   MESHGATE_SHADERS  a directory of WGSL overrides; default: shaders, unless MESHGATE_BIN is set
#   MESHGATE_GIT      where to install meshgate from, if it is neither built nor on PATH
#   MESHGATE_REV      the commit hash to install from there
#   MESHGATE_BUILDS   a directory that keeps builds between jobs; default: a temporary one
#
# The gate is always paired, and each side has its own commit's code, shaders, scenes and assets.
# The run goes to meshgate-run/, with junit.xml and summary.md beside report.html.
set -euo pipefail

fail() {
  echo "error: $1" >&2
  exit 2
}

[ $# -gt 0 ] || fail "usage: gate.sh BASE [ARGUMENT...]"
base=$(git rev-parse --quiet --verify "$1^{commit}") ||
  fail "this clone has no commit '$1'; fetch more history"
shift
bin=${MESHGATE_BIN:-}
shaders=${MESHGATE_SHADERS:-}
out="meshgate-run"
rm -rf "$out"/{frames,run.json,report.html,junit.xml,summary.md}

work=$(mktemp -d)
trap 'rm -rf "$work"; git worktree prune' EXIT
mkdir -p "${MESHGATE_BUILDS:=$work}"
builds=$(cd "$MESHGATE_BUILDS" && pwd)
GIT_LFS_SKIP_SMUDGE=1 git worktree add --quiet --detach "$work/base" "$base"
GIT_LFS_SKIP_SMUDGE=1 git -C "$work/base" submodule --quiet update --init --recursive
base_directory="$work/base/$(git rev-parse --show-prefix)"
mkdir -p "$base_directory"

# The options stand in for `git lfs install`. The gate refuses a remaining pointer only if a scene uses it.
# shellcheck disable=SC2016
pull_lfs_files='[ -z "$(git ls-files ":(attr:filter=lfs)")" ] ||
  git -c filter.lfs.clean="git-lfs clean -- %f" -c filter.lfs.process="git-lfs filter-process" lfs pull'
(cd "$work/base" && sh -c "$pull_lfs_files" && git submodule --quiet foreach --recursive "$pull_lfs_files") >&2 ||
  echo "warning: cannot pull the base commit's Git LFS files; run 'git lfs fetch origin $base' first" >&2

# Cargo trusts file times, so a shared target directory could hand one side the other's code.
build_binary() {
  (cd "$1" && cargo build --release --locked --bin "$bin" --target-dir "$2") ||
    fail "cannot build $bin at the $3 commit"
}

# Reports are read after the job's files are gone, so their commands hold no temporary path.
reproduce=()
sides=(--against-scenes "$base_directory")
base_program=
if [ -n "$bin" ]; then
  # A restored build of another commit may be newer than the files that this checkout left unchanged.
  [ "$builds" = "$work" ] || git ls-files -z --recurse-submodules :/ | xargs -0 touch -c --
  build_binary . "$PWD/target" head
  build_binary "$base_directory" "$builds/base-target" base
  meshgate="$PWD/target/release/$bin"
  program_name="target/release/$bin"
  base_program="$builds/base-target/release/$bin"
  sides+=(--against "$base_program")
  reproduce+=("MESHGATE_BIN=$(printf %q "$bin")")
else
  program_name=meshgate
  if grep -qsx 'name = "meshgate"' Cargo.lock; then
    fail "this repository builds on meshgate; name its binary in MESHGATE_BIN (the action's 'bin')"
  fi
  if ! meshgate=$(command -v meshgate); then
    [ -n "${MESHGATE_GIT:-}" ] ||
      fail "meshgate is not on PATH; put its git URL in MESHGATE_GIT (the action's 'git')"
    # A branch or a tag could move, and change the gate under a pull request that did not touch it.
    [[ ${MESHGATE_REV:-} =~ ^[0-9a-f]{7,64}$ ]] ||
      fail "MESHGATE_REV (the action's 'rev') is '${MESHGATE_REV:-}', but must be a commit hash of meshgate"
    meshgate="$builds/$MESHGATE_REV/bin/meshgate"
    [ -x "$meshgate" ] ||
      cargo install --locked --git "$MESHGATE_GIT" --rev "$MESHGATE_REV" --root "$builds/$MESHGATE_REV" meshgate ||
      fail "cannot install meshgate at $MESHGATE_REV"
    public_url=$(sed -E 's|^(https?://)[^/]*@|\1|' <<<"$MESHGATE_GIT")
    reproduce+=("MESHGATE_GIT=$(printf %q "$public_url")" "MESHGATE_REV=$MESHGATE_REV")
  fi
  if [ -z "$shaders" ] && { [ -d shaders ] || [ -d "${base_directory}shaders" ]; }; then shaders=shaders; fi
fi

if [ -n "$shaders" ]; then
  base_shaders="$base_directory$shaders"
  [ -d "$shaders" ] || [ -d "$base_shaders" ] || fail "neither commit has the directory '$shaders'"
  if [ ! -d "$base_shaders" ]; then
    # Without --against-shaders, the base side would take the head's.
    "${base_program:-$meshgate}" init "$work/built-in" --with-shaders >/dev/null
    base_shaders="$work/built-in/shaders"
  fi
  sides+=(--against-shaders "$base_shaders")
  [ ! -d "$shaders" ] || sides+=(--shaders "$shaders")
  [ -z "${MESHGATE_SHADERS:-}" ] || reproduce+=("MESHGATE_SHADERS=$(printf %q "$shaders")")
fi

# Ignored files, such as downloaded assets, belong to neither commit, so both sides read the same ones.
root=$(git rev-parse --show-toplevel)
git -C "$root" ls-files -z --others --ignored --exclude-standard --directory | while IFS= read -r -d '' path; do
  link="$work/base/${path%/}"
  if [ ! -e "$link" ] && [ ! -L "$link" ]; then
    mkdir -p "$(dirname "$link")"
    ln -s "$root/${path%/}" "$link"
  fi
done

script=$0
if [ "$(git -C "$(dirname "$0")" rev-parse --show-toplevel 2>/dev/null)" = "$root" ]; then
  script=$(git rev-parse --show-cdup)$(git -C "$(dirname "$0")" rev-parse --show-prefix)$(basename "$0")
fi
reproduce+=(bash "$(printf %q "$script")" "$base")
export MESHGATE_REPRODUCE="${reproduce[*]}"

# An absolute scene path would select the head's file on both sides.
[ $# = 0 ] || set -- "${@#"$PWD"/}"
status=0
(exec -a "$program_name" "$meshgate" gate --out "$out" "${sides[@]}" "$@") || status=$?
if [ ! -f "$out/run.json" ]; then
  rm -rf "$out/frames"
else
  "$meshgate" report "$out" --format junit >"$out/junit.xml"
  "$meshgate" report "$out" --format markdown >"$out/summary.md"
  # The key frames are uploaded for `accept`, unless the assets are confidential.
  if grep -q '"report.pictures": "false"' "$out/run.json"; then rm -rf "$out/frames"; fi
fi
exit "$status"
