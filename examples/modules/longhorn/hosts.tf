locals {
  packages = {
    debian = ["open-iscsi", "nfs-common", "cryptsetup", "dmsetup"]
    rhel   = ["iscsi-initiator-utils", "nfs-utils", "cryptsetup", "device-mapper"]
  }
  kernel_modules = ["iscsi_tcp", "dm_crypt"]
}

data "kubewright_ssh_host" "all" {
  for_each = var.hosts
  host     = each.key

  lifecycle {
    postcondition {
      condition     = contains(keys(local.packages), self.os_family)
      error_message = "${each.key} runs ${self.os}, which is not of the Debian or RHEL family. Prepare it yourself, and remove it from hosts."
    }
  }
}

resource "kubewright_host_setup" "all" {
  for_each = var.hosts
  host     = each.key
  packages = local.packages[data.kubewright_ssh_host.all[each.key].os_family]

  files = [
    { path = "/etc/modules-load.d/longhorn.conf", mode = "0644", content = "${join("\n", local.kernel_modules)}\n" },

    # multipathd would claim Longhorn's iSCSI disks, which then cannot be mounted. Ubuntu runs it by default.
    { path = "/etc/multipath/conf.d/longhorn.conf", mode = "0644", content = file("${path.module}/multipath.conf") },
  ]

  steps = [
    {
      name  = "kernel modules"
      sudo  = true
      check = join("\n", [for name in local.kernel_modules : "test -d /sys/module/${name}"])
      run   = "modprobe --all ${join(" ", local.kernel_modules)}"
    },
    {
      # Socket activation is not enough, because Longhorn looks for the daemon's process.
      name  = "iscsid"
      sudo  = true
      check = "systemctl is-enabled --quiet iscsid.service\nsystemctl is-active --quiet iscsid.service"
      run   = "systemctl enable --now iscsid.service"
    },
    {
      name  = "multipathd"
      sudo  = true
      check = "! systemctl is-active --quiet multipathd.service || multipathd show blacklist | grep -q IET:VIRTUAL-DISK"
      run   = "systemctl restart multipathd.service"
    },
  ]
}
