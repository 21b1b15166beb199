type: kubewright_container_vm
config:
  name: dev
  image: example.com/sshd:1
  ssh_authorized_keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"]
  namespace: shop
  labels: {team: a}
  annotations: {example.com/note: "a, <b> & é"}
  node: node1
  node_selector: {disk: ssd}
  tolerations: [{key: vms, operator: Exists}, {key: far, value: "1", effect: NoExecute, toleration_seconds: 30}]
  password_wo: secret
  wo_version: "1"
  user: someone
  sudo: false
  replicas: 0
  requests: {cpu: 500m, memory: 1024Mi, ephemeral_storage: 1Gi}
  limits: {cpu: "2", memory: 2Gi, ephemeral_storage: 2Gi}
  dns_servers: [192.0.2.53]
  home: {capacity: 10Gi, storage_class: local, volume_name: data}
  service: {type: NodePort, port: 2222, node_port: 30022, external_ips: [192.0.2.7], annotations: {example.com/pool: a}}
  overrides: {spec: {template: {spec: {priorityClassName: high}}}}

planned:
  objects:
    Deployment.apps/shop/dev: 81a0924bf6a69238
    PersistentVolumeClaim/shop/dev-home: 8af4e0bfc8fc7b77
    Secret/shop/dev-ssh: revision 1
    Service/shop/dev: c4fd41d6f67b3bd7

shown:
  Deployment.apps/shop/dev:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      annotations:
        example.com/note: a, <b> & é
      labels:
        team: a
      name: dev
      namespace: shop
    spec:
      replicas: 0
      selector:
        matchLabels:
          kubewright.io/container-vm: dev
      strategy:
        type: Recreate
      template:
        metadata:
          annotations:
            kubewright.io/password-version: "1"
          labels:
            kubewright.io/container-vm: dev
        spec:
          automountServiceAccountToken: false
          containers:
          - command:
            - /bin/sh
            - -c
            - "# The first process of a container VM. It needs only sh, grep, sed
              and a few of coreutils or busybox.\nset -eu\nPATH=$$PATH:/usr/local/sbin:/usr/sbin:/sbin\nsecrets=/run/kubewright\nsshd=$$(command
              -v sshd) || exit 71 # status.go explains this code.\nshell=$$(command
              -v bash) || shell=/bin/sh\nfor file in passwd group shadow; do : >>/etc/$$file;
              done\n\naccount() { # NAME HOME SHELL FIRST_ID\n\tgrep -q \"^$$1:\"
              /etc/passwd && return\n\tid=$$4\n\twhile grep -q \"^[^:]*:[^:]*:$$id:\"
              /etc/passwd /etc/group; do id=$$((id + 1)); done\n\techo \"$$1:x:$$id:$$id::$$2:$$3\"
              >>/etc/passwd\n\tgrep -q \"^$$1:\" /etc/group || echo \"$$1:x:$$id:\"
              >>/etc/group\n}\naccount root /root \"$$shell\" 0\naccount sshd /var/empty
              /bin/false 900\naccount \"$$VM_USER\" \"$$VM_HOME\" \"$$shell\" 1000\n\n#
              The image's own account may have another home, no shell, a known password,
              or be locked.\nsed -i \"s|^\\($$VM_USER\\):[^:]*\\(:[^:]*:[^:]*:[^:]*\\):.*|\\1:x\\2:$$VM_HOME:$$shell|\"
              /etc/passwd\nsed -i \"/^$$VM_USER:/d\" /etc/shadow\nchmod o-r /etc/shadow\nhash='*'
              passwords=no\nif [ -s $$secrets/password ]; then hash=$$(cat $$secrets/password)
              passwords=yes; fi\necho \"$$VM_USER:$$hash:::::::\" >>/etc/shadow\nif
              [ \"$$VM_SUDO\" = true ] && [ -d /etc/sudoers.d ]; then\n\techo \"$$VM_USER
              ALL=(ALL) NOPASSWD: ALL\" >/etc/sudoers.d/kubewright\nfi\nmkdir -p \"$$VM_HOME\"
              /run/sshd /var/empty\nowner=$$(id -u \"$$VM_USER\"):$$(id -g \"$$VM_USER\")
              before=$$(stat -c %u \"$$VM_HOME\")\nif [ \"$$before\" != 0 ] && [ \"$$before\"
              != \"$${owner%:*}\" ]; then # Another image has given the user another
              number.\n\tfind \"$$VM_HOME\" -xdev -depth -user \"$$before\" -exec
              chown -h \"$$owner\" {} + || true\nfi\nchown \"$$owner\" \"$$VM_HOME\"\n\n#
              The keys are read from the Secret at each login. Its mount is open to
              all, but read-only.\nexec \"$$sshd\" -D -e -f /dev/null -h $$secrets/host_key
              -o AuthorizedKeysFile=$$secrets/authorized_keys -o StrictModes=no \\\n\t-o
              \"AllowUsers=$$VM_USER\" -o PermitRootLogin=yes -o PasswordAuthentication=$$passwords
              -o KbdInteractiveAuthentication=no \\\n\t-o \"Subsystem=sftp internal-sftp\"
              -o PidFile=none\n"
            env:
            - name: VM_USER
              value: someone
            - name: VM_HOME
              value: /home/someone
            - name: VM_SUDO
              value: "false"
            image: example.com/sshd:1
            name: machine
            ports:
            - containerPort: 22
              name: ssh
            readinessProbe:
              tcpSocket:
                port: 22
            resources:
              limits:
                cpu: "2"
                ephemeral-storage: 2Gi
                memory: 2Gi
              requests:
                cpu: 500m
                ephemeral-storage: 1Gi
                memory: 1Gi
            securityContext:
              capabilities:
                add:
                - SYS_CHROOT
                - AUDIT_WRITE
              runAsUser: 0
            startupProbe:
              failureThreshold: 120
              periodSeconds: 1
              tcpSocket:
                port: 22
            volumeMounts:
            - mountPath: /run/kubewright
              name: ssh
              readOnly: true
            - mountPath: /home/someone
              name: home
          dnsConfig:
            nameservers:
            - 192.0.2.53
          dnsPolicy: None
          enableServiceLinks: false
          hostname: dev
          nodeSelector:
            disk: ssd
            kubernetes.io/hostname: node1
          priorityClassName: high
          tolerations:
          - key: vms
            operator: Exists
          - effect: NoExecute
            key: far
            tolerationSeconds: 30
            value: "1"
          volumes:
          - name: ssh
            secret:
              defaultMode: 256
              items:
              - key: host_key
                path: host_key
              - key: password
                path: password
              - key: authorized_keys
                mode: 292
                path: authorized_keys
              secretName: dev-ssh
          - name: home
            persistentVolumeClaim:
              claimName: dev-home
  PersistentVolumeClaim/shop/dev-home:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      name: dev-home
      namespace: shop
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 10Gi
      storageClassName: local
      volumeName: data
  Secret/shop/dev-ssh: revision 1
  Service/shop/dev:
    apiVersion: v1
    kind: Service
    metadata:
      annotations:
        example.com/pool: a
      name: dev
      namespace: shop
    spec:
      externalIPs:
      - 192.0.2.7
      ports:
      - name: ssh
        nodePort: 30022
        port: 2222
        protocol: TCP
        targetPort: 22
      selector:
        kubewright.io/container-vm: dev
      type: NodePort
