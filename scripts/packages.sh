# shellcheck shell=bash
# need JOB...: install what scripts/packages/JOB*.txt list and this machine lacks.

listed_packages() {
	local job
	for job; do
		sed 's/#.*//' "$(dirname "${BASH_SOURCE[0]}")/packages/$job"*.txt
	done | xargs -n 1 | sort -u
}

is_debian() {
	grep -qsx 'ID=debian' /etc/os-release
}

install_packages() {
	local as_root=()
	echo "dev: installing the missing Debian packages: $*" >&2
	if ((EUID)); then
		if ! command -v sudo >/dev/null; then
			echo "dev: that needs root. As root, run: apt-get install $*" >&2
			return 1
		fi
		as_root=(sudo)
	fi
	"${as_root[@]}" apt-get update -qq >&2
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends "$@" </dev/null >/dev/null
}

need() {
	local wanted missing
	mapfile -t wanted < <(listed_packages "$@")
	if ! is_debian; then
		echo "dev: this is not Debian, so nothing is installed. This job needs your" \
			"distribution's equivalents of: ${wanted[*]}" >&2
		return
	fi
	mapfile -t missing < <(comm -23 <(printf '%s\n' "${wanted[@]}") \
		<(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u))
	((!${#missing[@]})) || install_packages "${missing[@]}"
}
