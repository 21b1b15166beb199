data "kubewright_ssh_host" "cp1" {
  host    = "cp1"
  require = { min_cpus = 2, os_family = "debian" }
  steps   = [{ run = "df --output=avail -BG / | tail -n 1" }]
}

output "cp1" {
  value = "${data.kubewright_ssh_host.cp1.os} with ${trimspace(data.kubewright_ssh_host.cp1.step_outputs[0])} free"
}
