variable "groups" {
  description = <<-EOT
    The addresses in each group. An address may contain one inclusive range, as in 192.0.2.[10:12] or
    node[01:20].example.com.
  EOT
  type        = map(list(string))

  validation {
    condition = alltrue([for entry in flatten(values(var.groups)) :
      can(regex("^[\\w.:-]+$", entry)) || try(tonumber(regex("^[\\w.-]*\\[(\\d+):(\\d+)\\][\\w.-]*$", entry)[0]) <= tonumber(regex(":(\\d+)\\]", entry)[0]), false)
    ])
    error_message = "Each entry must be an address, with at most one rising range of numbers such as [10:12]."
  }
}

locals {
  ranges = { for entry in distinct(flatten(values(var.groups))) : entry => regexall("^(?P<head>.*)\\[(?P<first>\\d+):(?P<last>\\d+)\\](?P<tail>.*)$", entry) }

  # As in Ansible, every number is padded with zeros to the width of the first.
  addresses = { for entry, found in local.ranges : entry => length(found) == 0 ? [entry] : [
    for number in range(found[0].first, found[0].last + 1) : format("%s%0${length(found[0].first)}d%s", found[0].head, number, found[0].tail)
  ] }

  groups = { for name, entries in var.groups : name => distinct(flatten([for entry in entries : local.addresses[entry]])) }
}

output "groups" {
  description = "The expanded addresses in each group, in their original order."
  value       = local.groups
}

output "all" {
  description = "The set of all addresses."
  value       = toset(flatten(values(local.groups)))
}
