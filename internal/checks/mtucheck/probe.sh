#!/bin/bash
# Measures this network namespace, and the paths to the addresses in PEERS, into the file REPORT:
#
#   interface NAME MTU ROUTE-MTU
#   path ADDRESS SENDS CARRIES
set -euo pipefail
shopt -s inherit_errexit
PATH=$PATH:/usr/sbin:/sbin

for program in ip ping; do
	if ! command -v "$program" >/dev/null; then
		echo "the image has no $program" >&2
		exit 1
	fi
done

# mtu_in TEXT LIMIT prints the MTU that a line from ip names, or the limit if that is less.
# A route keeps its MTU when its interface's is lowered.
mtu_in() {
	if [[ $1 =~ \ mtu\ (lock\ )?([0-9]+) ]] && ((BASH_REMATCH[2] < $2)); then echo "${BASH_REMATCH[2]}"; else echo "$2"; fi
}

# passes ADDRESS SIZE succeeds if a packet of that size, which may not be split, is answered in one of five tries.
passes() {
	local headers=28
	[[ $1 != *:* ]] || headers=48
	ping -n -M 'do' -c 1 -i 0.2 -w 1 -s $(($2 - headers)) "$1" >/dev/null 2>&1
}

# carries ADDRESS LIMIT prints the largest size that passes, or 0.
carries() {
	local good=68 bad=$2 tries=0 size
	# A new pod's first packets may be lost while its network policy is set up.
	until passes "$1" $good; do
		((++tries < 15)) || { echo 0; return; }
		sleep 1
	done
	if passes "$1" "$2" || passes "$1" "$2"; then
		good=$2
	fi
	while ((bad - good > 1)); do
		size=$(((good + bad) / 2))
		if passes "$1" $size; then good=$size; else bad=$size; fi
	done
	echo "$good"
}

measure() {
	local route device mtu route_mtu peer carried
	if [[ -n $PEERS ]]; then
		route=$(ip -o route get fibmatch "${PEERS%% *}")
	else
		route=$(ip -4 -o route show default && ip -6 -o route show default)
		route=${route%%$'\n'*}
	fi
	if ! [[ $route =~ \ dev\ ([^ ]+) ]]; then
		echo "there is no route to other nodes" >&2
		exit 1
	fi
	device=${BASH_REMATCH[1]}
	mtu=$(mtu_in "$(ip -o link show dev "$device")" 65535)
	route_mtu=$(mtu_in "$route" "$mtu")
	echo "interface $device $mtu $route_mtu"
	for peer in $PEERS; do
		{
			carried=$(carries "$peer" "$route_mtu")
			# By now the kernel has learnt of any limit that a router reports.
			echo "path $peer $(mtu_in "$(ip -o route get "$peer")" "$mtu") $carried"
		} &
	done
	wait
}

# Only a whole report is written. Without one, the kubelet passes on the log.
figures=$(measure)
echo "$figures" >"$REPORT"
