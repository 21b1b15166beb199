type: kubewright_helm_release
config:
  name: app
  chart: ./testdata/chart
  set_sensitive: [{name: password, value: "hunter2,{}", type: literal}]
  set_wo: [{name: token, value: hidden}]
  set_wo_revision: 2

planned:
  source_digest: c7951b3f411ce360f56478207ec1ff5ca7f4f30b81c3f9039746665579f8e41c
