package host

// Each step in this file changes both the running kernel and the configuration for the next boot, because the two
// can differ.

// fstabSwap matches the lines of /etc/fstab whose third field, the type, is swap.
const fstabSwap = `^[[:space:]]*[^#[:space:]]+[[:space:]]+[^[:space:]]+[[:space:]]+swap([[:space:]]|$)`

// swapStep masks swap.target, which also disables swap units, zram, and partitions that systemd discovers.
func swapStep() Step {
	const (
		swapIsOn     = `grep -qsv '^Filename' /proc/swaps`
		fstabHasSwap = `grep -Eqs '` + fstabSwap + `' /etc/fstab`
	)
	check := `if ` + swapIsOn + ` || ` + fstabHasSwap + `; then exit 1; fi
[ "$(systemctl is-enabled swap.target)" = masked ]`
	run := `if ` + fstabHasSwap + `; then
	sed -Ei --follow-symlinks '/` + fstabSwap + `/s/^/# Turned off by Kubewright: /' /etc/fstab
fi
systemctl mask swap.target
if ` + swapIsOn + `; then swapoff --all; fi`
	return builtInStep("swap off", check, run)
}

// modulesStep checks for the features that the modules provide, because they may be built into the kernel.
func modulesStep(manager packageManager) Step {
	const (
		hasOverlay      = "grep -qw overlay /proc/filesystems"
		hasBridgeFilter = "test -e /proc/sys/net/bridge/bridge-nf-call-iptables"
	)
	file := generatedFile("/etc/modules-load.d/kubernetes.conf", "overlay\nbr_netfilter\n")
	check := hasOverlay + "\n" + hasBridgeFilter
	run := hasOverlay + " || modprobe overlay\nif ! " + hasBridgeFilter + "; then\n" +
		manager.loadBridgeFilterScript() + "\nfi"
	return file.step().named("kernel modules").extend(check, run)
}

// sysctlsStep uses a file name that sorts after 99-sysctl.conf, where hardened images turn forwarding off.
func sysctlsStep() Step {
	file := generatedFile("/etc/sysctl.d/zz-kubernetes.conf", `net.ipv4.ip_forward = 1
net.bridge.bridge-nf-call-iptables = 1
net.bridge.bridge-nf-call-ip6tables = 1
`)
	const forEach = "for setting in /proc/sys/net/ipv4/ip_forward /proc/sys/net/bridge/bridge-nf-call-ip*tables; do "
	check := forEach + `[ "$(cat "$setting")" = 1 ]; done`
	run := forEach + `echo 1 >"$setting"; done`
	return file.step().named("sysctls").extend(check, run)
}
