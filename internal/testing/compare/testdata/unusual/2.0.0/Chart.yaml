apiVersion: v2
name: unusual
version: 2.0.0
