# Lets Longhorn's uninstaller run if Longhorn has no volume, and otherwise exits with 3.
# It runs in the longhorn-manager image, which has curl but not kubectl.
set -eu

account=/var/run/secrets/kubernetes.io/serviceaccount
case $KUBERNETES_SERVICE_HOST in
*:*) server=[$KUBERNETES_SERVICE_HOST]:$KUBERNETES_SERVICE_PORT ;;
*) server=$KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT ;;
esac

request() { # PATH [CURL OPTION...]
	url=https://$server/apis/longhorn.io/v1beta2/namespaces/$LONGHORN_NAMESPACE/$1
	shift
	curl --silent --show-error --fail --max-time 30 --retry 3 --noproxy '*' --cacert $account/ca.crt \
		--header "Authorization: Bearer $(cat $account/token)" "$@" "$url"
}

# A volume outlives its PVC for a moment, so wait two minutes for those that the same destroy has just released.
attempts=24
while :; do
	volumes=$(request 'volumes?limit=1&pretty=false')
	case $volumes in
	'{"apiVersion":"longhorn.io/v1beta2","items":[],'*) break ;;
	esac
	attempts=$((attempts - 1))
	if [ $attempts = 0 ]; then
		echo "Longhorn was not uninstalled, because that would delete its volumes. Delete them or their PVCs, and" \
			"destroy again. To list them, run: kubectl --namespace $LONGHORN_NAMESPACE get volumes.longhorn.io" >&2
		exit 3
	fi
	sleep 5
done

request 'settings/deleting-confirmation-flag?fieldManager=longhorn-uninstall&force=true' \
	--request PATCH --header 'Content-Type: application/apply-patch+yaml' --output /dev/null \
	--data '{apiVersion: longhorn.io/v1beta2, kind: Setting, metadata: {name: deleting-confirmation-flag}, value: "true"}'
