# Between them, these use every setting of the last release. Configuring a provider reads no file and connects nowhere.
empty: {}

kubeconfig:
  kubernetes: {config_path: ~/kubeconfig, config_context: edge}

certificates:
  kubernetes: &certificates
    host: cluster.invalid:6443
    tls_server_name: kubernetes
    proxy_url: socks5://proxy.invalid:1080
    cluster_ca_certificate: &certificate |
      -----BEGIN CERTIFICATE-----
      MIIBkDCCATWgAwIBAgIUeXhLGVkbtfiHzeUUXGzPUmcXygcwCgYIKoZIzj0EAwIw
      HDEaMBgGA1UEAwwRc3lzdGVtOm5vZGU6bm9kZTEwIBcNMjYxMjI5MTQwMDMwWhgP
      MjEyNjEyMDUxNDAwMzBaMBwxGjAYBgNVBAMMEXN5c3RlbTpub2RlOm5vZGUxMFkw
      EwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEgk2p+kHUoyO1XuIvkjceakgYL3roYHvQ
      Zf2bslxuwtxJ9Aihv7dcXGffdwux9626psnsvKHRIMFJ6lViby8hT6NTMFEwHQYD
      VR0OBBYEFBPymGEt3cvSPOQ9S9Iw8ihi42T1MB8GA1UdIwQYMBaAFBPymGEt3cvS
      POQ9S9Iw8ihi42T1MA8GA1UdEwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDSQAwRgIh
      AKzn58/0py8fWPwohR8UhUViX4LAcKg0l2MQuDunUEgSAiEAo6nT8p2moSgVESul
      WvKJK25fXqHuyR2vY22JKxbAUKU=
      -----END CERTIFICATE-----
    client_certificate: *certificate
    client_key: "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n"

plugin:
  kubernetes: &plugin
    host: https://cluster.invalid
    exec:
      api_version: client.authentication.k8s.io/v1beta1
      command: login
      args: [--cluster, edge]
      env: {PROFILE: edge}

clusters:
  clusters:
    file: {config_path: kubeconfig, config_context: edge}
    text: {config_content: "{apiVersion: v1, kind: Config}"}
    pod: {in_cluster: true}
    tunnel: {from_host: first}
    token: {host: cluster.invalid, token: secret, insecure: true}
    google: {host: cluster.invalid, gcp_service_account: '{"type": "service_account"}'}
    certificates: *certificates
    plugin: *plugin
    bare_plugin: {host: cluster.invalid, exec: {command: login}}
    dead: {gone: true}
    switched_off: {host: "", token: null}
  hosts:
    first: {address: first.invalid, user: root, agent: true}

hosts:
  hosts:
    jump:
      address: jump.invalid
      port: 2222
      user: admin
      private_key: the text of a key
      passphrase: secret
      certificate: the text of a certificate
      host_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
      connect_timeout: 90s
    behind:
      address: behind.invalid:22
      user: admin
      via: jump
      private_key_path: ~/key
      known_hosts_path: known_hosts
      accept_new_host_key: true
    password: {address: third.invalid, user: admin, password: secret, sudo_password: secret, agent: false}
    dead: {gone: true}
    switched_off: {address: "", user: null}

registries:
  registries:
  - {url: "oci://registry.invalid/charts", username: reader, password: secret, ca_certificate: *certificate}
  - {url: "http://charts.invalid"}

empty collections: {clusters: {}, hosts: {}, registries: []}
