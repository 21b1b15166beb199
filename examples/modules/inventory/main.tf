variable "groups" {
  description = "The addresses in each group. An address may hold one inclusive range, as 192.0.2.[10:12] and node[01:20].example.com do."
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

  # The first number's width pads the others, as in Ansible.
  addresses = { for entry, found in local.ranges : entry => length(found) == 0 ? [entry] : [
    for number in range(found[0].first, found[0].last + 1) : format("%s%0${length(found[0].first)}d%s", found[0].head, number, found[0].tail)
  ] }

  groups = { for name, entries in var.groups : name => distinct(flatten([for entry in entries : local.addresses[entry]])) }
}

output "groups" {
  description = "The addresses in each group, in order."
  value       = local.groups
}

output "all" {
  description = "Every address, once."
  value       = toset(flatten(values(local.groups)))
}
