# shellcheck shell=bash
# The system's packages and the pinned Python tools, for ./dev.

# Whether what a Debian package provides is here, however it was installed.
provided() {
    case $1 in
    gcc) command -v "${CC:-cc}" ;;
    g++) command -v "${CXX:-c++}" ;;
    ninja-build) command -v ninja ;;
    libc6-dev) "${CC:-cc}" -E - <<<'#include <stdio.h>' ;;
    libclang-rt-dev) compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.tsan*" ;;
    libcmocka-dev) library_provided cmocka cmocka ;;
    libjansson-dev) library_provided jansson jansson ;;
    libxxhash-dev) library_provided libxxhash xxhash ;;
    opencl-c-headers) library_provided OpenCL-Headers opencl-headers ;;
    pocl-opencl-icd) grep -qs pocl "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"/*.icd ;;
    ocl-icd-opencl-dev) [[ $("${CC:-cc}" -print-file-name=libOpenCL.so) == /* ]] ;;
    intel-opencl-icd) command -v ocloc ;;
    libopenmpi-dev) command -v mpicc ;;
    openmpi-bin) command -v mpirun ;;
    spirv-tools) command -v spirv-val ;;
    python3-venv) python3 -c 'import ensurepip' ;;
    *) command -v "$1" ;;
    esac &>/dev/null
}

# library_provided PKG_CONFIG_NAME WRAP
library_provided() {
    pkg-config --exists "$1" || [[ -e subprojects/$2/meson.build ]]
}

lacking() {
    local package
    for package; do
        provided "$package" || echo "$package"
    done
}

apt_get() {
    local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@")
    ((EUID == 0)) || command=(sudo "${command[@]}")
    "${command[@]}" >/dev/null
}

can_install() {
    command -v apt-get && { ((EUID == 0)) || command -v sudo; }
} >/dev/null

# Installs those of these packages that are lacking, where it can, and names the rest.
want() {
    local packages offered
    mapfile -t packages < <(lacking "$@")
    ((${#packages[@]})) || return 0
    if can_install; then
        # One unreachable source fails the update, and need not fail the installation.
        [[ ${apt_updated-} ]] || apt_get update || true
        apt_updated=yes
        # One name that this release does not have would stop apt from installing the others.
        mapfile -t offered < <(apt-cache show --no-all-versions "${packages[@]}" 2>/dev/null |
            sed -n 's/^Package: //p')
        if ((${#offered[@]})); then
            say "Installing ${offered[*]}"
            apt_get install --yes --no-install-recommends "${offered[@]}" || true
            mapfile -t packages < <(lacking "$@")
        fi
    fi
    ((${#packages[@]} == 0)) || say "Please install what Debian 12 calls: ${packages[*]}"
}

# The same, for packages without which there is no going on.
need() {
    want "$@"
    [[ ! $(lacking "$@") ]] || exit 1
}

# Puts the tools of scripts/requirements.txt on PATH.
need_python_tools() {
    local folder=$PWD/build-tools
    if ! cmp -s scripts/requirements.txt "$folder/requirements.txt"; then
        need python3 python3-venv
        say "Installing $(grep -v '^#' scripts/requirements.txt | xargs) into build-tools"
        python3 -m venv --clear "$folder"
        "$folder/bin/pip" install --quiet --disable-pip-version-check -r scripts/requirements.txt
        cp scripts/requirements.txt "$folder"
    fi
    PATH=$folder/bin:$PATH
}
