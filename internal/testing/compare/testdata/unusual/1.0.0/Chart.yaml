apiVersion: v2
name: unusual
version: 1.0.0
