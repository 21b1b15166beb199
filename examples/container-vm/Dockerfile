# docker build --build-arg VERSION=24.04 --tag registry.example.com/ubuntu_ssh:24.04 .
ARG OS=ubuntu
ARG VERSION=24.04
FROM ${OS}:${VERSION}

# kubewright_container_vm supplies the user, the keys and the command, so the image contains none of them.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends openssh-server sudo ca-certificates \
 && rm -r /var/lib/apt/lists/* /etc/ssh/ssh_host_*
