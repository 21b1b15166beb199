# Succeeds if Longhorn's CSI driver is ready on some node. One node that is down must not block an apply.
plugin=$(request "apps/v1/namespaces/$POD_NAMESPACE/daemonsets/longhorn-csi-plugin?pretty=false")
case $plugin in
*'"numberReady":'[1-9]*) ;;
*)
	echo "No pod of the DaemonSet longhorn-csi-plugin is ready." >&2
	exit 1
	;;
esac
