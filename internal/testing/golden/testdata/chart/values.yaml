key: default
password: none
