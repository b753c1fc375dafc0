#!/usr/bin/env bash
# Tries the bundle as a plain user of a small Debian with no Python, where it is read-only.
#   sudo packaging/trial.sh BUNDLE SCRATCH [FILE...]
# Each FILE is a further recording to open, or a trained detector (.model) to run.
# Needs debootstrap, xvfb and weston. Pictures and logs stay in SCRATCH/home/user.
set -euo pipefail
[[ ${PRIVATE_MOUNTS:-} ]] || PRIVATE_MOUNTS=1 exec unshare --mount "$0" "$@"
bundle=$(realpath "$1") root=$(realpath -m "$2")
shift 2

# What any desktop has.
packages=fonts-dejavu-core,libdbus-1-3,libegl1,libfontconfig1,libgl1,libgl1-mesa-dri,libglib2.0-0
packages+=,libwayland-client0,libwayland-cursor0,libwayland-egl1,libxcb-render0,libxkbcommon-x11-0
if [[ ! -e $root ]]; then
    release=$(. /etc/os-release && echo "$VERSION_CODENAME")
    debootstrap --variant=minbase --include="$packages" "$release" "$root" >/dev/null
    touch "$root/made-for-trial"
fi
[[ -e $root/made-for-trial ]] || { echo "$root exists. Name a new folder."; exit 1; }
if compgen -G "$root/usr/bin/python*"; then exit 1; fi

home=$root/home/user
rm -rf "$home"
mkdir -p "$root/opt/evstudio" "$home/given" "$home/run"
if (($#)); then cp "$@" "$home/given"; fi
chmod 700 "$home/run"
mount --bind -o ro "$bundle" "$root/opt/evstudio"
mount -t proc proc "$root/proc"
mount -t sysfs -o ro sysfs "$root/sys"

trap 'kill $(jobs -p)' EXIT
Xvfb -displayfd 3 -screen 0 1600x1000x24 3>"$home/run/display" 2>/dev/null &
XDG_RUNTIME_DIR=$home/run weston --backend=headless-backend.so --width=1600 --height=1000 \
    --socket=wayland-0 --idle-time=0 --log="$home/weston.log" &
timeout 60 bash -c 'until [[ -s $0/display && -S $0/wayland-0 ]]; do sleep 0.2; done' "$home/run"
chown -R 1000:1000 "$home"
x11=DISPLAY=:$(<"$home/run/display") wayland=WAYLAND_DISPLAY=wayland-0

failures=0 display=$x11 TIMEFORMAT='%1R s, CPU %1U + %1S s'
# try TEXT ARGUMENT... passes if the command ends with $status, prints TEXT and has no traceback.
try() {
    local text=$1 ended=0 verdict=ok
    shift
    { time env -i LANG=C.UTF-8 HOME=/home/user XDG_RUNTIME_DIR=/home/user/run "$display" \
        "$(command -v chroot)" --userspec=1000:1000 "$root" /usr/bin/env -C /home/user \
        /opt/evstudio/evstudio "$@" >"$home/last.log" 2>&1 || ended=$?; } 2>"$home/time"
    if ((ended != ${status:-0})) || [[ $(<"$home/last.log") != *$text* ]] ||
        grep -q Traceback "$home/last.log"; then
        verdict=FAILED failures=$((failures + 1))
        tail -n 20 "$home/last.log"
    fi
    { echo "\$ evstudio $*" && cat "$home/last.log"; } >>"$home/all.log"
    printf '%-6s %-30s %s\n' "$verdict" "$(<"$home/time")" "${display%%=*} evstudio $*"
}

try simulate --help
try "" record --camera virtual --seconds 2 --out take.aedat4
rm -rf "$home/.cache"
try "" take.aedat4 --screenshot cold.png
try "" take.aedat4 --screenshot warm.png
try "" take.aedat4 --screenshot warm.png
for suffix in npy npz h5 mat csv es; do
    try "" convert take.aedat4 "copy.$suffix" --stop 200000
    try Events info "copy.$suffix"
done
try "" simulate discs --out discs --takes 4 --seconds 1 --test 0.25
try "" train discs --out discs.model
try "" predict discs.model take.aedat4 --out classes.npy
status=1 try "bundle leaves out" train discs --recipe fcyole --out network.model
for file in "$@"; do
    case $file in
    *.model) try "" predict "given/${file##*/}" take.aedat4 --out "${file##*/}.csv" ;;
    *) try Events info "given/${file##*/}" ;;
    esac
done
try "" characterize record lab --virtual --measure noise --measure chromaticity
try "" characterize report lab --out lab.pdf
try "" characterize report lab --out lab.html --figures figures
try frames render take.aedat4 --view both --out take.mp4
try "" simulate take.mp4 --out clip
try "" protocol quick-sweep --virtual --out takes
try Wrote desktop install
try Removed desktop uninstall
for display in "$x11" "$wayland"; do
    try "offers what the 3D view needs" doctor
    try "" demo --screenshot "demo-${display%%=*}.png"
done
((failures == 0))
