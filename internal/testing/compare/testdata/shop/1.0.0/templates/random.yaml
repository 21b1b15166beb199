{{- $stored := lookup "v1" "Secret" .Release.Namespace "login" }}
apiVersion: v1
kind: Secret
metadata: {name: login}
data:
  kept: {{ dig "data" "kept" (randAlphaNum 16 | b64enc) $stored | quote }}
  redrawn: {{ printf "user=shop\ntoken=%s\n" (randAlphaNum 16) | b64enc | quote }}
  url: {{ printf "postgres://shop:%s@db.%s/shop" (randAlphaNum 16) .Release.Namespace | b64enc | quote }}
  key: {{ genPrivateKey "ecdsa" | b64enc | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: run-{{ randAlphaNum 8 | lower }}}
data: {time: "{{ now | unixEpoch }}"}
