# The first process of a container VM. It needs only sh, grep, sed and a few of coreutils or busybox.
set -eu
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
secrets=/run/kubewright
sshd=$(command -v sshd) || exit 71 # status.go explains this code.
shell=$(command -v bash) || shell=/bin/sh
for file in passwd group shadow; do : >>/etc/$file; done

account() { # NAME HOME SHELL FIRST_ID
	grep -q "^$1:" /etc/passwd && return
	id=$4
	while grep -q "^[^:]*:[^:]*:$id:" /etc/passwd /etc/group; do id=$((id + 1)); done
	echo "$1:x:$id:$id::$2:$3" >>/etc/passwd
	grep -q "^$1:" /etc/group || echo "$1:x:$id:" >>/etc/group
}
account root /root "$shell" 0
account sshd /var/empty /bin/false 900
account "$VM_USER" "$VM_HOME" "$shell" 1000

# The image's own account may have another home, no shell, a known password, or be locked.
sed -i "s|^\($VM_USER\):[^:]*\(:[^:]*:[^:]*:[^:]*\):.*|\1:x\2:$VM_HOME:$shell|" /etc/passwd
sed -i "/^$VM_USER:/d" /etc/shadow
chmod o-r /etc/shadow
hash='*' passwords=no
if [ -s $secrets/password ]; then hash=$(cat $secrets/password) passwords=yes; fi
echo "$VM_USER:$hash:::::::" >>/etc/shadow
if [ "$VM_SUDO" = true ] && [ -d /etc/sudoers.d ]; then
	echo "$VM_USER ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/kubewright
fi
mkdir -p "$VM_HOME" /run/sshd /var/empty
owner=$(id -u "$VM_USER"):$(id -g "$VM_USER") before=$(stat -c %u "$VM_HOME")
if [ "$before" != 0 ] && [ "$before" != "${owner%:*}" ]; then # Another image has given the user another number.
	find "$VM_HOME" -xdev -depth -user "$before" -exec chown -h "$owner" {} + || true
fi
chown "$owner" "$VM_HOME"

# The keys are read from the Secret at each login. Its mount is open to all, but read-only.
exec "$sshd" -D -e -f /dev/null -h $secrets/host_key -o AuthorizedKeysFile=$secrets/authorized_keys -o StrictModes=no \
	-o "AllowUsers=$VM_USER" -o PermitRootLogin=yes -o PasswordAuthentication=$passwords -o KbdInteractiveAuthentication=no \
	-o "Subsystem=sftp internal-sftp" -o PidFile=none
