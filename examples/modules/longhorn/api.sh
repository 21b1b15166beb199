# The start of the scripts that call the API. They run in the longhorn-manager image, which has curl but not kubectl.
set -eu

account=/var/run/secrets/kubernetes.io/serviceaccount
case $KUBERNETES_SERVICE_HOST in
*:*) server=[$KUBERNETES_SERVICE_HOST]:$KUBERNETES_SERVICE_PORT ;;
*) server=$KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT ;;
esac

request() { # PATH [CURL OPTION...]
	url=https://$server/apis/$1
	shift
	curl --silent --show-error --fail --max-time 30 --retry 3 --noproxy '*' --cacert $account/ca.crt \
		--header "Authorization: Bearer $(cat $account/token)" "$@" "$url"
}
