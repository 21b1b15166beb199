# Runs the chart's command until it succeeds. Longhorn's uninstaller does not wait for its cache of settings, so it
# may miss the confirmation, and then exits before it has deleted anything.
attempts=20
until "$@"; do
	attempts=$((attempts - 1))
	[ $attempts != 0 ] || exit 1
	sleep 1
done
