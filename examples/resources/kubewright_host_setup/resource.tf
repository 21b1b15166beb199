resource "kubewright_host_setup" "cp1" {
  host       = "cp1"
  packages   = ["curl", "tree"]
  files      = [{ path = "/etc/motd.d/lab", content = "Managed by Terraform.\n", mode = "0644" }]
  kubernetes = { version = "1.36" }

  steps = [
    { name = "disk directory", check = "test -d /mnt/disk1", run = "mkdir -p /mnt/disk1", sudo = true },
  ]
}
