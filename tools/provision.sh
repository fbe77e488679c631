# shellcheck shell=bash disable=SC2154
# What ./dev installs. Each need_* does nothing if the machine already has the thing.
#
# With micromamba everything goes to .dev/, and otherwise through the system's package manager,
# from the sources that it already has. The caller sets $root, and $pyrolith once that is built.

home=$root/.dev
conda=$home/conda
# Only the libraries that are missing are linked here, so that the system's own stay in use.
libraries=$home/lib

say() { echo "dev: $*" >&2; }
die() { say "$@"; exit 1; }
has() { command -v "$1" >/dev/null; }
is_linux() { [[ $(uname) == Linux ]]; }

has_library() {
    [[ -e $libraries/$1 ]] && return
    local folder
    while read -r -d : folder; do [[ -n $folder && -e $folder/$1 ]] && return; done <<<"${LD_LIBRARY_PATH:-}:"
    [[ $(PATH=$PATH:/sbin:/usr/sbin ldconfig -p) == *"$1 "* ]]
}

# Puts what is in .dev to use. It adds to what the machine has, and never hides a real GPU.
activate() {
    local drivers=("$conda"/share/vulkan/icd.d/lvp_icd.*.json) layers=$conda/share/vulkan/explicit_layer.d
    if [[ -d $libraries && ${LD_LIBRARY_PATH:-} != *"$libraries"* ]]; then
        export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    fi
    if [[ -e ${drivers[0]} && ${VK_ADD_DRIVER_FILES:-} != *"${drivers[0]}"* ]]; then
        export VK_ADD_DRIVER_FILES=${VK_ADD_DRIVER_FILES:+$VK_ADD_DRIVER_FILES:}${drivers[0]}
    fi
    if [[ -d $layers && ${VK_ADD_LAYER_PATH:-} != *"$layers"* ]]; then
        export VK_ADD_LAYER_PATH=${VK_ADD_LAYER_PATH:+$VK_ADD_LAYER_PATH:}$layers
    fi
    local unpacked=("$home"/wayland/usr/lib/*/libvulkan_lvp.so "$home"/wayland/usr/share/vulkan/icd.d/lvp_icd*.json)
    if [[ -e ${unpacked[0]} ]]; then
        export PYROLITH_TEST_WAYLAND_LIBRARIES=${unpacked[0]%/*} PYROLITH_TEST_WAYLAND_DRIVER=${unpacked[1]}
    fi
    if [[ -d $conda/bin && $PATH != *"$conda/bin"* ]]; then export PATH=$PATH:$conda/bin; fi
    if [[ -d $home/node && ${NODE_PATH:-} != *"$home/node"* ]]; then
        export NODE_PATH=$home/node/node_modules${NODE_PATH:+:$NODE_PATH}
    fi
    if [[ -d $conda/share/X11/xkb && ! -d /usr/share/X11/xkb ]]; then
        export XKB_CONFIG_ROOT=$conda/share/X11/xkb
    fi
}

as_root() {
    if ((EUID == 0)); then "$@"; elif has sudo; then sudo "$@"; else return 1; fi
}

# install_system WHAT DEBIAN FEDORA ARCH, each a list of packages.
# shellcheck disable=SC2086
install_system() {
    say "installing $1 from the system's packages"
    if has apt-get; then
        as_root apt-get update -qq &&
            as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $2
    elif has dnf; then
        as_root dnf install -y -q $3
    elif has pacman; then
        as_root pacman -S --needed --noconfirm $4
    else
        false
    fi >&2 || die "please install $1 (on Debian: $2), or put micromamba on PATH"
}

# install WHAT CONDA LIBRARIES DEBIAN FEDORA ARCH, where LIBRARIES are those to link from conda.
# shellcheck disable=SC2086
install() {
    is_linux || die "please install $1"
    if has micromamba; then
        say "installing $1 into .dev with micromamba"
        local verb=create library
        [[ -d $conda/conda-meta ]] && verb=install
        micromamba $verb --yes --quiet --prefix "$conda" --override-channels --channel conda-forge $2 >&2
        mkdir -p "$libraries"
        for library in $3; do ln -sf "$conda/lib/$library" "$libraries/"; done
        activate
    else
        install_system "$1" "$4" "$5" "$6"
    fi
}

need_toolchain() {
    has cargo || die "please install Rust 1.95 or newer, with rustup"
    has c++ || install_system "a C++ compiler" g++ gcc-c++ gcc
}

# What stops Vulkan from starting, as `pyrolith doctor` names it, or nothing.
vulkan_problem() {
    { "$pyrolith" doctor --json "$@" 2>/dev/null || true; } | sed -n '/"error": {/,$s/.*"kind": "\(.*\)".*/\1/p'
}

# conda's libraries need a newer C++ library than a system may have, and it has to be the one
# that the program loads first. One that is older than the system's would break real drivers.
newer_cpp_library() {
    local ours=$conda/lib/libstdc++.so.6 system
    [[ -e $ours ]] || return 0
    ours=$(readlink -f "$ours")
    system=$(readlink -f "$(c++ -print-file-name=libstdc++.so.6)")
    if [[ ${ours##*.} -gt ${system##*.} ]]; then ln -sf "$ours" "$libraries/libstdc++.so.6"; fi
}

need_vulkan() {
    local problem
    problem=$(vulkan_problem)
    if [[ $problem == no_loader || $problem == loader_too_old ]]; then
        install "the Vulkan loader" libvulkan-loader libvulkan.so.1 libvulkan1 vulkan-loader vulkan-icd-loader
        problem=$(vulkan_problem)
    fi
    if [[ -n $problem && -e /dev/nvidiactl ]] && ! has_library libEGL.so.1; then
        install "the libraries that NVIDIA's driver needs" "libglvnd libegl" "libEGL.so.1 libGLdispatch.so.0" \
            "libglvnd0 libegl1" "libglvnd libglvnd-egl" libglvnd
        problem=$(vulkan_problem)
    fi
    [[ -n $problem ]] || return 0
    install "a software Vulkan driver, since there is no usable one" mesa-lavapipe "" \
        mesa-vulkan-drivers mesa-vulkan-drivers vulkan-swrast
    newer_cpp_library
    # Debian 12's own Mesa is too old, but its backports will do where they are already a source.
    if [[ -n $(vulkan_problem) ]] && has apt-cache && [[ $(apt-cache policy) == *bookworm-backports* ]]; then
        install_system "a newer Mesa" "-t bookworm-backports mesa-vulkan-drivers" "" ""
    fi
    "$pyrolith" doctor >/dev/null || die "Vulkan does not start. With micromamba on PATH, ./dev fetches a recent driver"
}

need_validation_layer() {
    [[ $(vulkan_problem --validate) == no_validation_layer ]] || return 0
    install "the Vulkan validation layer" vulkan-validation-layers libVkLayer_khronos_validation.so \
        vulkan-validationlayers vulkan-validation-layers vulkan-validation-layers
    newer_cpp_library
}

need_x11_libraries() {
    is_linux || return 0
    local library missing=""
    for library in libX11.so.6 libX11-xcb.so.1 libxcb.so.1 libXcursor.so.1 libXi.so.6 \
        libxkbcommon.so.0 libxkbcommon-x11.so.0; do
        has_library $library || missing+=" $library"
    done
    [[ -z $missing ]] || install "the X11 libraries" "xorg-libx11 xorg-libxcursor xorg-libxi libxkbcommon" "$missing" \
        "libx11-6 libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0" \
        "libX11 libX11-xcb libXcursor libXi libxkbcommon-x11" "libx11 libxcursor libxi libxkbcommon-x11"
}

need_xvfb() {
    has Xvfb || install Xvfb xorg-xvfb-server "" xvfb xorg-x11-server-Xvfb xorg-server-xvfb
}

# conda-forge has no Weston.
need_weston() {
    is_linux || return 0
    has weston || install_system Weston weston weston weston
}

# MuJoCo's renderer is the tests' reference for pyrolith.mujoco. It draws through EGL, with no display.
need_opengl() {
    is_linux || return 0
    if has_library libEGL.so.1 && has_library libEGL_mesa.so.0 && has_library libOpenGL.so.0; then return 0; fi
    install_system "a software OpenGL driver" "libegl1 libegl-mesa0 libopengl0 libgl1 libgl1-mesa-dri" \
        "libglvnd-egl libglvnd-opengl mesa-libEGL mesa-dri-drivers" "libglvnd mesa"
}

# Unpacks Mesa from Debian's backports, with what it lacks here, into a folder. apt gets its sources
# and lists from that folder too, so the system's own stay as they are.
unpack_backported_mesa() {
    local folder=$1 release mirror package
    # shellcheck source=/dev/null
    release=$(source /etc/os-release && [[ $ID == debian ]] && echo "$VERSION_CODENAME") || return 1
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $release" | head -n 1)
    mkdir -p "$folder"/apt/{lists,archives}/partial
    printf "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror %s main\n" \
        "$release" "$release-backports" >"$folder/apt/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$folder/apt/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$folder/apt/lists" -o "Dir::Cache=$folder/apt" -o Debug::NoLocking=1)
    "${apt[@]}" update && "${apt[@]}" install --download-only --no-install-recommends \
        -t "$release-backports" mesa-vulkan-drivers || return 1
    for package in "$folder"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$folder" || return 1; done
    rm -r "${folder:?}/apt"
}

# conda's software driver is built without Wayland, so the tests under Weston get another.
need_wayland_driver() {
    local ours=$conda/lib/libvulkan_lvp.so folder=$home/wayland
    if [[ ! -e $ours ]] || grep -q libwayland-client "$ours"; then return 0; fi
    if [[ ! -d $folder/usr || -d $folder/apt ]]; then
        say "unpacking a software Vulkan driver with Wayland into .dev"
        unpack_backported_mesa "$folder" >&2 ||
            die "please install Mesa 25 or newer from the system's packages, and delete .dev"
    fi
    activate
}

# Few systems package it, so without micromamba the tests only see the message that asks for it.
need_denoiser() {
    if is_linux && has micromamba && ! has_library libOpenImageDenoise.so.2; then
        install "Open Image Denoise" openimagedenoise libOpenImageDenoise.so.2 "" "" ""
        ln -sf "$conda"/lib/libOpenImageDenoise_* "$conda"/lib/libtbb.so.* "$libraries/"
    fi
}

# The Khronos validator checks exported files. Without Node.js, the tests skip that with a notice.
need_gltf_validator() {
    local version=2.0.0-dev.3.10
    if ! has node || ! has npm; then return 0; fi
    if ! grep -qsF "\"$version\"" "$home/node/node_modules/gltf-validator/package.json"; then
        say "installing the glTF validator into .dev with npm"
        npm install --silent --ignore-scripts --no-audit --no-fund --no-package-lock --save-exact \
            --prefix "$home/node" "gltf-validator@$version" >&2
    fi
    activate
}

# need_linter NAME. Fails with a notice where only conda-forge has it, and that is out of reach.
need_linter() {
    if ! has "$1" && is_linux && has micromamba; then install "$1" "$1" "" "" "" ""; fi
    has "$1" || { say "SKIPPED: $1 is not installed. Install it, or put micromamba on PATH" && false; }
}

# Sets $sysroot to where Rust's library for $windows is. Fails with a notice if that cannot be had.
need_windows_target() {
    windows=x86_64-pc-windows-msvc
    sysroot=$(rustc --print sysroot)
    [[ -d $sysroot/lib/rustlib/$windows ]] && return
    if is_linux && has micromamba; then
        sysroot=$conda
        [[ -d $conda/lib/rustlib/$windows ]] ||
            install "Rust's library for Windows" "--no-deps rust-std-$windows=$(rustc --version | cut -d ' ' -f 2)" "" "" "" ""
    fi
    [[ -d $sysroot/lib/rustlib/$windows ]] || { say "SKIPPED: the check for Windows. Run: rustup target add $windows" && false; }
}

# Sets $python to an interpreter that has the packages.
need_python_packages() {
    python=$home/python/bin/python
    if ! "$python" -m pip --version >/dev/null 2>&1; then
        python3 -c 'import ensurepip' 2>/dev/null || install Python python "" python3-venv python3 python
        python3 -m venv --clear "$home/python"
    fi
    if ! "$python" -c "import $(IFS=,; echo "${*/pillow/PIL}")" 2>/dev/null; then
        say "installing $* into .dev with pip"
        "$python" -m pip install --quiet --disable-pip-version-check --constraint "$root/tools/constraints.txt" "$@"
    fi
}

activate
