type: kubewright_container_vm
config:
  name: dev
  image: example.com/sshd:1
  ssh_authorized_keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"]
  password_wo: secret
  wo_version: "1"
  wait: false

attributes:
  allow_data_loss: null
  annotations: null
  cluster: null
  delete_options: null
  dns_servers: null
  drift: []
  endpoints:
  - address: 10.96.36.207
    name: ssh
    port: 22
  home: null
  host_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILwiCtStawiDdhE0MgmY6Q8mhcgRwNZ1aG9refDoFUFc
  id: vtugoq6nl6mwphcqzxil
  if_exists: null
  ignore_fields: null
  image: example.com/sshd:1
  labels: null
  limits: null
  name: dev
  namespace: null
  node: null
  node_selector: null
  objects:
    Deployment.apps/default/dev: 580ae0b2416895cc
    Secret/default/dev-ssh: revision 1
    Service/default/dev: 6205f9d2506c9e3b
  on_destroy: null
  overrides: null
  password_wo: null
  ready_replicas: 0
  replicas: null
  requests: null
  service: null
  show_values: null
  ssh_authorized_keys:
  - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
  sudo: null
  timeouts: null
  tolerations: null
  user: null
  wait: false
  wo_version: "1"

identity:
  cluster: null
  name: dev
  namespace: default

private: eyJpbnZlbnRvcnkiOiJleUptYjNKdFlYUWlPakVzSW1kNmFYQWlPaUpJTkhOSlFVRkJRVUZCUVVFdk9YaFhWMWN2Y1U5b1pEa3ZNelZIYm10clRHMVNhbVZMUzFWVVdYaDFSMVZzVmtOVWNuaEVSRWx0WkRKbk4xUlZaaTgzU25kblNrdGhZelU1T1hscUt6TkNNVmcxUTBsME9XWXliblJhWlZCNFVVOU1kVTVaUzBrd1pubHBNVVZCWkhWR1VVOVZWbWxwU25ocVkwWkVZMU5EZGsxaGQxQjRNblpuWjJwRGNVNUtVakZTVTJ0d1JrbFZaMGwxVVVOV2FIRlRlREZDVTFsdlMxWm9iVW8xYkcxdFFtZGtWMHRpYlVSV1RVRjRUbVJsY1U5eWFIQnRNbUZwTjFWRGRsaDVibGRzY0VoQlVVeFBXWFZVUkVwVmVsUlRWV3R2VEVwQmIxSlZSM053VkZJNU9URlpiSEoyWVc1V2VIUkdLMVI0VEVKVFZXaDNhMGxEUVZWRWN5OTVhbW9yVGtWRFZFTlRTMHhqU2pCUmNHc3daMU5TYTFoMU5ubHdNbGxOVUVwM2NHUllhRVl3VkVSR1VWTlRaVUp2Tkdndk9GQm5LMkZ0VERrck1VcEVXbFZVTkM5UU1IVkxNWGRwVVVFd1JYaERUblJSTkVWWU0wVjNVVkpuV25VM2VubEZTMmxKYzNsd09WSllaRlpvVHpWcVQzbGllVzVLUWxGcVFXeFRlVVJhWWs5dWJHeG1XSGw2WlhSNmRqVnJTVlJ0VTNOT2FteFpUMVYxWjNaVVExcHljRGR1Y1N0eWQzRk1hVXB2TVVSUmFHZEdVMUEwUkdWWmRWRkZRblpIYzFwd01WSmxTekZhVkRsMVdHZGlObTVaYUcwNWJUbHRlakpXVlVsclMwSnhLM04zYUZKc09YTktSalJ1WmtoUk5uQlpUR3MwYUdsNVZVbFhWVEpyUkZoNFRWaHRjVFUzSzBSa2FVczRhbVU0ZWtaWmRIWndjMGR4TVhGaVZIUktWeXRpZFM5TFNsWTBPR1kzYzFvdlpteGpZVGRGYVV4WVNuaFVaV3hqSzJOTU5XVkdTV0ZKTkdoaU0zQk5PQzh4VmpOcWIwUm1NRVZHZFdrMlFVY3ZVMjE2T0UxbGRUSjJaVWxtVkhKUWFqazJXRlE1ZFU1dFdsWjJhMFYwYTFwQ2JrSXlla295TWpBellrSnRXbFJKTTJ0d1ZDdG9SeXRRWW5kbVJpdE9ZVFF4WWk4eFFqY3lUbE5pTDBSdWVIQlFNVkZyZUc1WlpqRm1iRTlCVURkaVlrdzRXRFJGVVhodVp6VjFPWFJhZUZBd1JHWTBOVmRDSzJJM1ZFZDNNWFV4ZGxRdldHdHZVbTlyV201M1NtMXVXRmd2Y2s4elR6WlNRa05IVUZBcmNIVjRUekZoT0d0amRtaFBVVEJaYkhobGJFTTRjalkxUW5ncllUUXdUa3N6TUhKclUyTlRaV0Y1TkVKcVNIRkVWemh5UjI1MVUzVnhjMDR6TjNRMk4xWklLM2hJWmxkNk9DODFZbGxzUzNKQ1FYWlpZek5IT0RaNFkwVkRXVlZDUW1sNVNtMVVTSGszY0ZKcVducFdlVUo2TXpaS1Exb3laVFJvUW05NlpHNXFSRWhuY25WMFVFeDVXVFoxYkRkUFJFZHVUV2hrYVRGRlNqSjZlVGhwZVV4cmEwTkRhblJJVWxkalRtRTNVMHhpYmpkMFRrTmpNVVEwYkVrMGIyb3liRlJxVFZkYWVHVTJNM1U0YmtzNFJXVjVNamN4VUdwWlVrVllUV0pTV2xwQlpVbHJTRTFaWlZKNlJVUTBURTFxSzFkWGRIUXJZa1p5ZWl0a2RHSTFNVkV5TkVsU2FFY3hlRWM0VXl0dk56Z3JlWFJ0V2tKSVJVeDJkMEZCV0hKWVNHdHBRMGRUTDNKRlRuSnViRTF5T0RoTk9VeFZiRTEwVUZWV05YWlplakJoYkhOc2FscG1PVEJQWVZOelRXRk1Ra3hNWTBKalRtdHNOMUozVDB4bE9HeGlNQzlqUTFKVk5FRktLM0p4UlhKdlUzaGFlbXhOZVVjdlZFMVJXR1ZxZUVoWU1GSndVWFpxUmpRdmRIcEZRVXBqTDJsWU4wcDVXRkZaZW1rM09WWkxNMlZMTHpNelNIRTBkbEpyYkhRMGFVVk5TWE5vTW5CaGNqRnVZbU5SWmxwSVNsRXZZWHA2YkdWSGJqSTRabnBDWW5kNmMzbFFaV050ZWxKQlNuY3haMlZWYmxGM2RucHdVUzg1VmpWS01UWnpkemdyVTFsb0wyZzROWEJHUm1OTUwwYzNjRVpPT0VGRFZEaGxjVlZVWVhKeGJVZG5jVzl2T0ZoR1VFeDBXSEpHT0cxd2JUSmhlbTlDWW5CR2VTdHpWM2cxYW1WTU5rMUNjbkprWm13MVpUWjRWMWhWVTNoUlNFTnNUSFl6TW1sYWVUTXdZMU0xT1hoeloyTTRXRGhGZFZNelJpOTFUSEZtWWt0SmJEazRWSE16UTFsSWF6SjZVM0V6VUZaWU5IaFZValYyWTI1RFluZDBUR0Y2TW1zdmFtWnFVMk5oTlhGdFZEbEplQzk0WTNKeFl5dHJNSE5sVWl0V1RqVlhjWFpWV0ZGQ1pISmFjekZZVkZVd1VqRmxVbGRoTW5GV2MxVjZObkJpYlVkd2NVcERPSEZ6TlRoMlkyVmFjRTV5UmxWak9UTm5laXR6TDBvd01pOHlZUzlVWW1FdldGZ3pSa3BOTlUxbVZFVXpTbTFOVWtsUWRtVkJkVFpQTm1KMU9VNTVVVWgzUW5OdWFHcGFlRVprTms5bFFqa3JlVTFMZEhSV01XRXJaR1J0YUdWTVRrOTNkbGt4ZFdoR04zb3lXRkJYWVhZdk4yWjNRVUZCVUM4dk1FcDRhazlTTkU1QlFVRTlJbjA9In0=

cluster:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      kubewright.io/identities: accab9d912c280ff48a60f27b63d54b9
    creationTimestamp: "2026-12-29T14:01:26Z"
    generation: 1
    labels:
      kubewright.io/owner: vtugoq6nl6mwphcqzxil
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:strategy:
            f:type: {}
          f:template:
            f:metadata:
              f:annotations:
                f:kubewright.io/password-version: {}
              f:labels:
                f:kubewright.io/container-vm: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"machine"}:
                  .: {}
                  f:command: {}
                  f:env:
                    k:{"name":"VM_HOME"}:
                      .: {}
                      f:name: {}
                      f:value: {}
                    k:{"name":"VM_SUDO"}:
                      .: {}
                      f:name: {}
                      f:value: {}
                    k:{"name":"VM_USER"}:
                      .: {}
                      f:name: {}
                      f:value: {}
                  f:image: {}
                  f:name: {}
                  f:ports:
                    k:{"containerPort":22,"protocol":"TCP"}:
                      .: {}
                      f:containerPort: {}
                      f:name: {}
                  f:readinessProbe:
                    f:tcpSocket:
                      f:port: {}
                  f:resources: {}
                  f:securityContext:
                    f:capabilities:
                      f:add: {}
                    f:runAsUser: {}
                  f:startupProbe:
                    f:failureThreshold: {}
                    f:periodSeconds: {}
                    f:tcpSocket:
                      f:port: {}
                  f:volumeMounts:
                    k:{"mountPath":"/run/kubewright"}:
                      .: {}
                      f:mountPath: {}
                      f:name: {}
                      f:readOnly: {}
              f:enableServiceLinks: {}
              f:hostname: {}
              f:volumes:
                k:{"name":"ssh"}:
                  .: {}
                  f:name: {}
                  f:secret:
                    f:defaultMode: {}
                    f:items: {}
                    f:secretName: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:26Z"
    name: dev
    namespace: default
    resourceVersion: "254"
    uid: 6f656e4d-134d-4442-b9b3-45049ce80809
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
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
          - "# The first process of a container VM. It needs only sh, grep, sed and
            a few of coreutils or busybox.\nset -eu\nPATH=$$PATH:/usr/local/sbin:/usr/sbin:/sbin\nsecrets=/run/kubewright\nsshd=$$(command
            -v sshd) || exit 71 # status.go explains this code.\nshell=$$(command
            -v bash) || shell=/bin/sh\nfor file in passwd group shadow; do : >>/etc/$$file;
            done\n\naccount() { # NAME HOME SHELL FIRST_ID\n\tgrep -q \"^$$1:\" /etc/passwd
            && return\n\tid=$$4\n\twhile grep -q \"^[^:]*:[^:]*:$$id:\" /etc/passwd
            /etc/group; do id=$$((id + 1)); done\n\techo \"$$1:x:$$id:$$id::$$2:$$3\"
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
            number.\n\tfind \"$$VM_HOME\" -xdev -depth -user \"$$before\" -exec chown
            -h \"$$owner\" {} + || true\nfi\nchown \"$$owner\" \"$$VM_HOME\"\n\n#
            The keys are read from the Secret at each login. Its mount is open to
            all, but read-only.\nexec \"$$sshd\" -D -e -f /dev/null -h $$secrets/host_key
            -o AuthorizedKeysFile=$$secrets/authorized_keys -o StrictModes=no \\\n\t-o
            \"AllowUsers=$$VM_USER\" -o PermitRootLogin=yes -o PasswordAuthentication=$$passwords
            -o KbdInteractiveAuthentication=no \\\n\t-o \"Subsystem=sftp internal-sftp\"
            -o PidFile=none\n"
          env:
          - name: VM_USER
            value: user
          - name: VM_HOME
            value: /home/user
          - name: VM_SUDO
            value: "true"
          image: example.com/sshd:1
          imagePullPolicy: IfNotPresent
          name: machine
          ports:
          - containerPort: 22
            name: ssh
            protocol: TCP
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 10
            successThreshold: 1
            tcpSocket:
              port: 22
            timeoutSeconds: 1
          resources: {}
          securityContext:
            capabilities:
              add:
              - SYS_CHROOT
              - AUDIT_WRITE
            runAsUser: 0
          startupProbe:
            failureThreshold: 120
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 22
            timeoutSeconds: 1
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /run/kubewright
            name: ssh
            readOnly: true
        dnsPolicy: ClusterFirst
        enableServiceLinks: false
        hostname: dev
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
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
  status: {}
- apiVersion: v1
  data:
    authorized_keys: c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUEK
    host_key: LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZBVEUgS0VZLS0tLS0KYjNCbGJuTnphQzFyWlhrdGRqRUFBQUFBQkc1dmJtVUFBQUFFYm05dVpRQUFBQUFBQUFBQkFBQUFNd0FBQUF0egpjMmd0WldReU5UVXhPUUFBQUNDOElnclVyV3NJZzNZUk5ESUptT2tQSm9YSUVjRFdkV2h2YTNudzZCVkJYQUFBCkFJZ0xJQ2laQ3lBb21RQUFBQXR6YzJndFpXUXlOVFV4T1FBQUFDQzhJZ3JVcldzSWczWVJORElKbU9rUEpvWEkKRWNEV2RXaHZhM253NkJWQlhBQUFBRUJNeHdGQUpoL0UvdnFJUTFYZ1FUc3lhWFFSQ0lSQUMxNExMTGVkc2ZmQwpPTHdpQ3RTdGF3aURkaEUwTWdtWTZROG1oY2dSd05aMWFHOXJlZkRvRlVGY0FBQUFBQUVDQXdRRgotLS0tLUVORCBPUEVOU1NIIFBSSVZBVEUgS0VZLS0tLS0K
    password: JDJhJDEwJHFud0VFbjh6N1F0RDl3L3VOZDV6T09zVk5VeDNqdjN4RUdxVDJFZ3pndGl1TlJ6Y093UTgu
  kind: Secret
  metadata:
    annotations:
      kubewright.io/identities: accab9d912c280ff48a60f27b63d54b9
    creationTimestamp: "2026-12-29T14:01:25Z"
    labels:
      kubewright.io/owner: vtugoq6nl6mwphcqzxil
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:authorized_keys: {}
          f:host_key: {}
          f:password: {}
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:25Z"
    name: dev-ssh
    namespace: default
    resourceVersion: "252"
    uid: 34e6ef3d-4057-44a7-afd8-08916f850513
  type: Opaque
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      kubewright.io/identities: accab9d912c280ff48a60f27b63d54b9
    creationTimestamp: "2026-12-29T14:01:25Z"
    labels:
      kubewright.io/owner: vtugoq6nl6mwphcqzxil
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
        f:spec:
          f:ports:
            k:{"port":22,"protocol":"TCP"}:
              .: {}
              f:name: {}
              f:port: {}
              f:protocol: {}
              f:targetPort: {}
          f:selector: {}
          f:type: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:25Z"
    name: dev
    namespace: default
    resourceVersion: "253"
    uid: 6819cee3-9583-42b3-a577-61f4962c425d
  spec:
    clusterIP: 10.96.36.207
    clusterIPs:
    - 10.96.36.207
    internalTrafficPolicy: Cluster
    ipFamilies:
    - IPv4
    ipFamilyPolicy: SingleStack
    ports:
    - name: ssh
      port: 22
      protocol: TCP
      targetPort: 22
    selector:
      kubewright.io/container-vm: dev
    sessionAffinity: None
    type: ClusterIP
  status:
    loadBalancer: {}
