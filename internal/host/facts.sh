for file in /etc/os-release /usr/lib/os-release; do
	if [ -r $file ]; then . $file && break; fi
done
fact() { printf '%s=%s\n' "$1" "$2"; }
succeeds() { if "$@" 2>/dev/null; then echo true; fi; }

fact os "${ID-}"
fact like "${ID_LIKE-}"
fact version "${VERSION_ID-}"
fact hostname "$(uname -n)"
fact kernel "$(uname -r)"
fact architecture "$(uname -m)"
fact cpus "$(nproc)"
fact memory "$(sed -n 's/^MemTotal: *\([0-9]*\) kB/\1/p' /proc/meminfo)"
fact swap "$(succeeds grep -qv '^Filename' /proc/swaps)"
fact virtualization "$(succeeds grep -Eq '^flags.* (vmx|svm)( |$)' /proc/cpuinfo)"
fact kvm "$(succeeds test -c /dev/kvm)"
fact lacks_kubernetes "$(succeeds test ! -d /etc/kubernetes)"
