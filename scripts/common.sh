# Set-up that the other scripts share. Source it from the root of the checkout.

cache=${XDG_CACHE_HOME:-~/.cache}/tracecost
venv=$cache/venv

# install_packages LIST...: installs what is missing of scripts/packages/LIST.txt.
install_packages() {
  if [[ -n ${TRACECOST_NO_APT:-} ]] || ! command -v apt-get >/dev/null; then return; fi
  local list package missing=() available=() as_root=()
  for list in "$@"; do
    while read -r package; do
      dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done <"scripts/packages/$list.txt"
  done
  if ((${#missing[@]} == 0)); then return; fi
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Installing ${missing[*]} needs root. docs/install.md has a route without it." >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq || echo "apt-get update failed: trying the lists at hand." >&2
  for package in "${missing[@]}"; do
    if [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]]; then
      available+=("$package")
    else
      echo "This distribution has no package $package: going on without it." >&2
    fi
  done
  if ((${#available[@]} == 0)); then return; fi
  echo "Installing ${available[*]}"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${available[@]}" >/dev/null
}

# The environment lies outside the checkout, so that all checkouts share one copy of torch.
install_python_packages() {
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  if ! cmp -s requirements-dev.txt "$venv/installed.txt"; then
    echo "Installing the Python packages of requirements-dev.txt into $venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r requirements-dev.txt
    cp requirements-dev.txt "$venv/installed.txt"
  fi
}

# configure FOLDER [CMAKE OPTION]...
configure() {
  local folder=$1 generator=()
  shift
  if [[ ! -f $folder/CMakeCache.txt ]] && command -v ninja >/dev/null; then generator=(-G Ninja); fi
  cmake -S . -B "$folder" --log-level=WARNING "${generator[@]}" "$@"
}

# build FOLDER TARGET...
build() {
  cmake --build "$1" --parallel "$(nproc)" --target "${@:2}"
}

# configure_sanitized address,undefined | thread: sets up build-address or build-thread.
# The first is built with Clang and coverage counters, so that the fuzzers can share it.
configure_sanitized() {
  install_packages checks
  local fuzz=OFF
  if [[ $1 == address* ]]; then fuzz=ON; fi
  configure "build-${1%%,*}" -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None \
    -DTRACECOST_SANITIZE="$1" -DTRACECOST_FUZZ=$fuzz
}

# Sanitizers of older compilers can't cope with the address randomisation of newer kernels.
with_fixed_addresses() {
  if setarch -R true 2>/dev/null; then setarch -R "$@"; else "$@"; fi
}
