list "kubewright_agent_injection" "all" {
  provider = kubewright
}
