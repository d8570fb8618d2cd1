# Shared by the scripts that install outside tools: . "$(dirname "$0")/tools.sh"
# Each function does nothing when its tool is already there, and writes only to standard error.

TOOLS=${HIBANA_TOOLS:-$HOME/.cache/hibana-tools}
mkdir -p "$TOOLS"

# need PROGRAM WHY stops the script if PROGRAM is not on the PATH.
need() {
	command -v "$1" >/dev/null || { echo "$1 is needed to $2; install it and try again" >&2; exit 1; }
}

# conda_install NAME SPEC... installs conda-forge packages into $TOOLS/NAME.
conda_install() {
	local prefix=$TOOLS/$1
	shift
	[ "$(cat "$prefix/.installed" 2>/dev/null)" = "$*" ] && return
	need micromamba "install $* from conda-forge"
	rm -rf "$prefix" # an interrupted install, or other versions
	micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2
	echo "$*" >"$prefix/.installed"
}

# apt_install PACKAGE... installs Debian packages system-wide.
apt_install() {
	local package missing=() sudo=
	for package; do
		[ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
	done
	[ ${#missing[@]} -eq 0 ] && return
	need apt-get "install ${missing[*]}"
	[ "$(id -u)" -eq 0 ] || sudo=sudo
	# Two suites may install at once, and "apt-get update" does not wait for its own lock.
	flock "$TOOLS/apt.lock" $sudo apt-get update -qq >&2
	flock "$TOOLS/apt.lock" $sudo env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -qq --no-install-recommends "${missing[@]}" >&2
}

# go_install NAME PACKAGE@VERSION builds a Go program into $TOOLS/NAME.
go_install() {
	local folder=$TOOLS/$1 wanted
	wanted="$2 $(go env GOVERSION)"
	[ "$(cat "$folder/.installed" 2>/dev/null)" = "$wanted" ] && return
	GOBIN=$folder go install "$2" >&2
	echo "$wanted" >"$folder/.installed"
}

# pip_install NAME SPEC... installs PyPI packages into a virtual environment, $TOOLS/NAME.
pip_install() {
	local prefix=$TOOLS/$1
	shift
	[ "$(cat "$prefix/.installed" 2>/dev/null)" = "$*" ] && return
	python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
	python3 -m venv --clear "$prefix" >&2
	"$prefix/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
	echo "$*" >"$prefix/.installed"
}
