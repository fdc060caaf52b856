#!/bin/bash
# Brings the pods of this node to a stage of a live MTU change.
#
# With ROLE=sweep it stores the stage that STAGE, CAP, LINK and LAST describe, applies it to every pod,
# reads every pod back, and writes to the file REPORT:
#
#   pods N
#   changed N
#   plugin MTU ROUTABLE-MTU
#   routable-at-mtu (only if ovnkube itself has given its routes the full MTU)
#   wrong WHAT WHY...
#
# With ROLE=watch it applies the stored stage to each new pod, and never ends.
#
# A pod is a port that ovnkube has given to Open vSwitch for the default network. By then the pod has its
# addresses and routes, and before then it can send nothing.
set -euo pipefail
shopt -s inherit_errexit
set -o noglob
export LC_ALL=C
PATH=$PATH:/usr/sbin:/sbin

readonly state=/run/cnoctl database=unix:/run/openvswitch/db.sock management_port=ovn-k8s-mp0
# Bash keeps long texts in files, and the image is read-only.
export TMPDIR=$state
# The kubelet keeps 4096 bytes of a report.
readonly room_for_faults=3800
readonly workers=4

# The stored stage. The lowest cap since boot tells the caps from smaller MTUs that pods gave their own routes.
stage='' cap=0 link=0 last=1 lowest_cap=0
# These go by the name of a pod's port.
declare -A pod_name=() mtu_request=() host_mtu=() namespace=() peer_index=() changed=() fault=()

fail() {
	echo "$1" >&2
	exit 1
}

# lock --exclusive is for storing a stage, and lock --shared for applying it. So the watcher can work during
# a sweep, and nobody is still applying one stage when the next begins.
lock() {
	flock --timeout 60 "$1" "$lock_file" || fail "another sweep has held $state/mtu.lock for a minute"
}

load_stage() {
	[[ ! -s $state/mtu-stage ]] || read -r stage cap link last lowest_cap <"$state/mtu-stage"
}

# shellcheck disable=SC2153 # these come from the environment
store_stage() {
	if ((CAP > 0 && (lowest_cap == 0 || CAP < lowest_cap))); then lowest_cap=$CAP; fi
	echo "$STAGE $CAP $LINK $LAST $lowest_cap" >"$state/mtu-stage.new"
	mv "$state/mtu-stage.new" "$state/mtu-stage"
}

# read_ports asks Open vSwitch for the pods. Ports of other networks name their attachment definition.
read_ports() {
	local rows port request ids
	rows=$(ovs-vsctl --db=$database --timeout=20 --format=csv --data=bare --no-headings \
		--columns=name,mtu_request,external_ids list Interface) || fail "Open vSwitch does not list its ports"
	pod_name=() mtu_request=()
	while IFS=, read -r port request ids; do
		ids=" ${ids//\"/} "
		[[ $ids == *' sandbox='* && $ids != *' k8s.ovn.org/nad='* ]] || continue
		pod_name[$port]=$port mtu_request[$port]=$request
		if [[ $ids =~ \ iface-id=([^ _]+)_([^ ]+) ]]; then pod_name[$port]=${BASH_REMATCH[1]}/${BASH_REMATCH[2]}; fi
	done <<<"$rows"
}

# note_host_links TEXT finds where each link in a listing leads. ip names a namespace by its file in /run/netns.
note_host_links() {
	local name mtu rest
	while read -r _ name _ _ mtu rest; do
		name=${name%:}
		host_mtu[${name%@*}]=$mtu
		[[ $name == *@if* && $rest == *' link-netns '* ]] || continue
		rest=${rest#* link-netns }
		namespace[${name%@*}]=${rest%%[ \\]*} peer_index[${name%@*}]=${name##*@if}
	done <<<"$1"
}

# read_host_links asks again for each port that the listing lacks, since the kernel may skip a link while others
# come and go. A pod would otherwise be taken for gone.
read_host_links() {
	local links port
	links=$(ip -o link show) || fail "the host's links cannot be listed"
	host_mtu=() namespace=() peer_index=()
	note_host_links "$links"
	for port in "${!pod_name[@]}" $management_port; do
		if [[ ! -v host_mtu[$port] ]] && links=$(ip -o link show dev "$port" 2>/dev/null); then note_host_links "$links"; fi
	done
}

# parse_route LINE sets destination, route_mtu, is_locked and route_key. It also sets route, which is the line
# without its MTU. A full node has thousands of lines, so this uses neither a loop nor a regular expression.
parse_route() {
	local rest=$1 table=main metric=0
	case $1 in broadcast\ * | multicast\ * | blackhole\ * | unreachable\ * | prohibit\ * | throw\ *) rest=${1#* } ;; esac
	route="$1 " destination=${rest%% *} route_mtu=0 is_locked=false
	if [[ $destination == default ]]; then
		if [[ $route == *' pref '* ]]; then destination=::/0; else destination=0.0.0.0/0; fi
		route=${route/default/$destination}
	fi
	if [[ $route == *' mtu '* ]]; then
		rest=${route#* mtu }
		[[ $rest != lock\ * ]] || is_locked=true rest=${rest#lock }
		route_mtu=${rest%% *} route="${route%% mtu *} ${rest#* }"
	fi
	[[ $route != *' table '* ]] || rest=${route#* table } table=${rest%% *}
	[[ $route != *' metric '* ]] || rest=${route#* metric } metric=${rest%% *}
	route_key="$table $destination $metric"
}

# plan_route adds to commands what gives the parsed route the stage's cap.
plan_route() {
	local setting="mtu $cap " hops=''
	if ((route_mtu > 0 && route_mtu < lowest_cap)); then
		return
	elif ((cap == 0)); then
		((route_mtu > 0)) || return 0
		setting=''
	elif [[ $destination == *:* ]]; then
		# When a link's MTU rises, the kernel raises that of its IPv6 routes too, unless it is locked.
		# A lock on an IPv4 route would turn off path MTU discovery.
		if ((route_mtu == cap)) && $is_locked; then return; fi
		setting="mtu lock $cap "
	elif ((route_mtu == cap)); then
		return
	fi
	# ip does not take back all that it prints.
	route=${route// linkdown / }
	[[ $route != *' expires '* ]] || route=${route/sec / }
	[[ $route != *\\* ]] || hops=${route#*\\} route="${route%%\\*} "
	commands+="route change $route$setting${hops//\\/ }"$'\n'
	: "${why:=has a route to $destination of MTU $((route_mtu > 0 ? route_mtu : device_mtu))}"
}

# read_gateway_route is for the routes that ovnkube keeps on the management port. Their MTU shows its config,
# so they are never changed. It names no protocol for them, as others mostly do.
read_gateway_route() {
	: "${routable_mtu:=$device_mtu}"
	if ((route_mtu == 0)) || [[ $route == *' proto '* ]]; then
		return
	elif ((route_mtu < routable_mtu)); then
		routable_mtu=$route_mtu
	elif ((route_mtu == device_mtu)); then
		routable_at_mtu=true
	fi
}

# plan_routes TEXT plans for each route in a listing that leaves by device.
plan_routes() {
	local line route destination route_mtu route_key is_locked is_first IFS=$'\n'
	local -A listed=()
	for line in $1; do
		case $line in [0-9]*': '* | local\ * | anycast\ *) continue ;; esac
		parse_route "$line"
		# Of several routes with one key, the kernel changes the first, whichever was meant.
		is_first=${listed[$route_key]:-true}
		listed[$route_key]=false
		if [[ "$line " != *" dev $device "* ]]; then
			continue
		elif [[ $device == "$management_port" && $route == *' via '* ]]; then
			# ovnkube writes those of its other table afresh every 30 seconds, so no cap would last.
			[[ $route_key != main\ * ]] || read_gateway_route
		elif $is_first; then
			plan_route
		elif [[ $destination != fe80::/64 && $destination != ff00::/8 ]] && ((cap > 0 && (route_mtu == 0 || route_mtu > cap))); then
			: "${why:=has a second route to $destination with the same metric, which cannot be capped}"
		fi
	done
}

# in_pod PORT COMMANDS runs commands of ip's in a pod, and sets listing to its links and routes afterwards.
# A command that fails shows there, as does a pod that has gone.
in_pod() {
	listing=$(exec nsenter --net="/run/netns/${namespace[$1]}" ip -o -force -batch - <<<"${2}link show
route show table all") || true
}

# plan_pod PORT sets commands to what the listed pod needs, and why to the first thing that is wrong with it.
plan_pod() {
	local device device_mtu pattern=$'\n'"${peer_index[$1]}: ([^ @]+)@if[0-9]+: [^ ]+ mtu ([0-9]+) "
	commands='' why=''
	if ! [[ $'\n'$listing =~ $pattern ]]; then
		why="has a network namespace that cannot be read"
		return
	fi
	device=${BASH_REMATCH[1]} device_mtu=${BASH_REMATCH[2]}
	plan_routes "$listing"
	if ((link > 0 && device_mtu != link)); then
		# A cap comes before the link, and its lifting afterwards.
		local set_link="link set dev $device mtu $link"$'\n'
		if ((cap > 0)); then commands+=$set_link; else commands=$set_link$commands; fi
		: "${why:=has a link of MTU $device_mtu}"
	fi
}

# settle_pod PORT prints the port, whether its pod had to be changed, and what is still wrong.
settle_pod() {
	local listing commands why had_to_change=false
	in_pod "$1" ''
	plan_pod "$1"
	if [[ -n $commands ]]; then
		had_to_change=true
		in_pod "$1" "$commands"
		plan_pod "$1"
	fi
	echo "$1 $had_to_change $why"
}

# settle_side_by_side PORT... shares the pods among the workers.
settle_side_by_side() {
	local worker i ports=("$@")
	for ((worker = 0; worker < workers && worker < $#; worker++)); do
		for ((i = worker; i < $#; i += workers)); do settle_pod "${ports[i]}"; done &
	done
	wait
}

# settle_host_ends PORT... sets the other end of each veth. Open vSwitch would undo an MTU other than a port's mtu_request.
settle_host_ends() {
	local port commands='' requests=()
	((link > 0)) || return 0
	for port; do
		if [[ ${mtu_request[$port]:-$link} != "$link" ]]; then
			changed[$port]=1 requests+=(-- --if-exists set Interface "$port" "mtu_request=$link")
		fi
		if ((host_mtu[$port] != link)); then changed[$port]=1 commands+="link set dev $port mtu $link"$'\n'; fi
	done
	((${#requests[@]} == 0)) || ovs-vsctl --db=$database --timeout=20 --no-wait "${requests[@]}" || true
	[[ -z $commands ]] || ip -force -batch - <<<"$commands" || true
}

# settle_pods PORT... passes over a port whose link has gone, which Open vSwitch may list for a while.
settle_pods() {
	local port had_to_change why joined=()
	for port; do
		if [[ -v namespace[$port] ]]; then
			joined+=("$port") fault[$port]="was not reached, since a worker of the agent's failed"
		elif [[ -v host_mtu[$port] ]]; then
			fault[$port]="is not joined by a veth to a namespace in /run/netns"
		fi
	done
	((cap > 0)) || settle_host_ends "${joined[@]}"
	while read -r port had_to_change why; do
		if $had_to_change; then changed[$port]=1; fi
		if [[ -n $why ]]; then fault[$port]=$why; else unset "fault[$port]"; fi
	done < <(settle_side_by_side "${joined[@]}")
	((cap == 0)) || settle_host_ends "${joined[@]}"
}

plan_management_port() {
	local routes device=$management_port device_mtu=${host_mtu[$management_port]}
	commands='' why='' routable_mtu='' routable_at_mtu=false
	# A host may have very many routes, so those of other devices are left out. That would hide whose link-local
	# and multicast routes come first, and nothing large is sent by them.
	routes=$(ip -o route show table all dev $device) || fail "the routes of $device cannot be listed"
	local line listing=''
	while read -r line; do
		case $line in '' | fe80::/64\ * | *ff00::/8\ *) ;; *) listing+="$line dev $device"$'\n' ;; esac
	done <<<"$routes"
	plan_routes "$listing"
}

settle_management_port() {
	local commands why
	[[ -v host_mtu[$management_port] ]] || return 0
	plan_management_port
	if [[ -n $commands ]]; then
		changed[$management_port]=1
		ip -force -batch - <<<"$commands" || true
		plan_management_port
	fi
	[[ -z $why ]] || fault[$management_port]=$why
}

# check_host_ends PORT... reads the host again. It drops the faults of pods that have gone meanwhile.
check_host_ends() {
	local port
	read_ports
	read_host_links
	for port; do
		if ! [[ -v pod_name[$port] && -v host_mtu[$port] ]]; then
			unset "fault[$port]"
			continue
		fi
		pods=$((pods + 1))
		if ((link > 0 && (host_mtu[$port] != link || ${mtu_request[$port]:-$link} != link))); then
			: "${fault[$port]:=has a port on the host of MTU ${host_mtu[$port]}${mtu_request[$port]:+, with mtu_request ${mtu_request[$port]}}}"
		fi
	done
}

report() {
	local port line faults='' left_out=0
	for port in "${!fault[@]}"; do
		line="wrong ${pod_name[$port]:-$port} ${fault[$port]}"$'\n'
		if ((${#faults} + ${#line} <= room_for_faults)); then faults+=$line; else left_out=$((left_out + 1)); fi
	done
	echo "pods $pods"
	echo "changed ${#changed[@]}"
	# Until ovnkube has given the port its routes, it shows no config.
	[[ -z $routable_mtu ]] || echo "plugin $plugin_mtu $routable_mtu"
	if $routable_at_mtu; then echo routable-at-mtu; fi
	echo -n "$faults"
	((left_out == 0)) || echo "wrong $left_out more pods are not in the stage's state"
}

sweep() {
	local ports pods=0 plugin_mtu=0 routable_mtu='' routable_at_mtu=false figure='^(0|[1-9][0-9]{1,4})$'
	[[ ${STAGE:-} =~ ^[A-Za-z0-9._:-]{1,100}$ && ${CAP:-} =~ $figure && ${LINK:-} =~ $figure && ${LAST:=0} == [01] ]] ||
		fail "STAGE, CAP, LINK and LAST do not describe a stage"
	lock --exclusive
	load_stage
	[[ $STAGE < $stage ]] || store_stage
	lock --shared
	load_stage
	if [[ $stage == "$STAGE" ]]; then
		read_ports
		read_host_links
		ports=("${!pod_name[@]}")
		plugin_mtu=${host_mtu[$management_port]:-0}
		settle_management_port
		settle_pods "${ports[@]}"
		check_host_ends "${ports[@]}"
	else
		fault[node]="has already been swept for the later stage $stage"
	fi
	report >"$REPORT"
}

# settle_new_pods is one turn of the watcher. It leaves to the next sweep what it cannot mend in a few turns.
settle_new_pods() {
	local port new=() routable_mtu
	read_ports
	for port in "${!turns_left[@]}"; do [[ -v pod_name[$port] ]] || unset "turns_left[$port]"; done
	for port in "${!pod_name[@]}"; do ((${turns_left[$port]:=5} == 0)) || new+=("$port"); done
	((${#new[@]} > 0)) || return 0
	changed=() fault=()
	read_host_links
	settle_pods "${new[@]}"
	for port in "${new[@]}"; do
		turns_left[$port]=$((turns_left[$port] - 1))
		if [[ -v fault[$port] ]]; then
			echo "${pod_name[$port]} ${fault[$port]}"
		elif [[ -v host_mtu[$port] ]]; then
			turns_left[$port]=0
		fi
	done
	# On a node that has just booted, the first sweep may have come before this port.
	settle_management_port
}

# await_ports returns when a port comes or goes, or after a second.
await_ports() {
	local status=0
	[[ -n $events ]] || exec {events}< <(exec ovsdb-client monitor $database Open_vSwitch Interface name {lock_file}>&-)
	read -r -t 1 -u "$events" _ || status=$?
	if ((status == 1)); then
		# Open vSwitch has restarted.
		exec {events}<&-
		events=''
		sleep 0.2
	fi
	while ((status == 0)) && read -r -t 0 -u "$events"; do read -r -u "$events" _ || break; done
}

watch() {
	local events=''
	local -A turns_left=()
	while true; do
		await_ports
		lock --shared
		load_stage
		((last)) || settle_new_pods
		lock --unlock
	done
}

for program in ip nsenter flock ovs-vsctl ovsdb-client; do
	command -v $program >/dev/null || fail "the image has no $program"
done
exec {lock_file}>>"$state/mtu.lock"
case ${ROLE:-} in
sweep) sweep ;;
watch) watch ;;
*) fail "ROLE is neither sweep nor watch" ;;
esac
