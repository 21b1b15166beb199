# The order of files and documents does not matter: this object comes before its CRD.
apiVersion: quickstart.example.com/v1
kind: Greeting
metadata:
  name: welcome
spec:
  text: "{{ greeting }}"
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: greetings.quickstart.example.com
spec:
  group: quickstart.example.com
  scope: Namespaced
  names:
    kind: Greeting
    plural: greetings
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                text:
                  type: string
