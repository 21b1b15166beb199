# Lets Longhorn's uninstaller run if Longhorn has no volume, and otherwise exits with 3.
longhorn=longhorn.io/v1beta2/namespaces/$LONGHORN_NAMESPACE

# A volume outlives its PVC for a moment, so wait two minutes for those that the same destroy has just released.
attempts=24
while :; do
	volumes=$(request "$longhorn/volumes?limit=1&pretty=false")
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

request "$longhorn/settings/deleting-confirmation-flag?fieldManager=longhorn-uninstall&force=true" \
	--request PATCH --header 'Content-Type: application/apply-patch+yaml' --output /dev/null \
	--data '{apiVersion: longhorn.io/v1beta2, kind: Setting, metadata: {name: deleting-confirmation-flag}, value: "true"}'
